"""Laying a stretch of ruler over a photo: roughly by SIFT features, then exactly by its ticks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import cv2
import numpy as np

from models.arrays import Complexes, Floats, Image, Mask

_BLURS = (4, 2, 1)  # pixels, from coarse to fine


class Features(NamedTuple):
    places: Complexes
    axes: Complexes  # each one's size and direction
    descriptors: Floats

    @classmethod
    def of(
        cls,
        grey: Image,
        mask: Mask | None = None,
        *,
        searched_side: int = 1600,  # pixels of a photo's long side in which features are looked for
    ) -> "Features":
        zoom = min(1.0, searched_side / max(grey.shape))
        small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) if zoom < 1 else grey
        sift = cv2.SIFT.create(
            nfeatures=8000, contrastThreshold=0.02, edgeThreshold=20, enable_precise_upscale=True
        )
        points, descriptors = sift.detectAndCompute(small, None if mask is None else mask.astype(np.uint8))
        places = np.array([complex(*each.pt) for each in points], complex)
        axes = np.array([each.size * np.exp(1j * np.radians(each.angle)) for each in points], complex)
        return cls((places + 0.5 + 0.5j) / zoom - 0.5 - 0.5j, axes / zoom, descriptors)


class Fit(NamedTuple):
    likeness: float  # the correlation of the fine detail
    warp: Floats  # (2, 3), from the stretch to the photo

    @property
    def zoom(self) -> float:
        """Along the ruler."""
        return float(np.hypot(*self.warp[:, 0]))


@dataclass(frozen=True)
class Stretch:
    """A piece of ruler, lying along x."""

    picture: Image
    mask: Mask  # its marks, without what it lies on

    def find(
        self,
        grey: Image,
        guesses: Iterable[Floats] = (),
        *,
        beyond_doubt: float = 0.92,  # a likeness
    ) -> Fit | None:
        """The first placement that is beyond doubt, or else the best."""
        best = None
        for warp in chain(guesses, self._placements(grey)):
            if (fit := self._refined(grey, warp)) and (best is None or fit.likeness > best.likeness):
                best = fit
            if best and best.likeness > beyond_doubt:
                break
        return best

    @cached_property
    def _features(self) -> Features:
        """Also blurred, as a small ruler is."""
        soft = cv2.GaussianBlur(self.picture, (0, 0), 1.5)
        found = [
            each
            for each in (Features.of(view, self.mask) for view in (self.picture, soft))
            if len(each.places)
        ]
        return (
            Features(*map(np.concatenate, zip(*found, strict=True)))
            if found
            else Features.of(self.picture[:1])
        )

    def _placements(
        self,
        grey: Image,
        *,
        neighbours: int = 4,  # ticks repeat, so a feature's nearest match is seldom the right one
        most: int = 12,  # placements
        leeway: float = 0.02,  # of the stretch's width, by which a feature may miss its place
    ) -> Iterator[Floats]:
        """Each match of two features is a guess at the place, size and turn. The best explain most others."""
        ours, theirs = self._features, Features.of(grey)
        if not len(ours.places) or len(theirs.places) < neighbours:
            return
        matches = cv2.BFMatcher().knnMatch(ours.descriptors, theirs.descriptors, neighbours)
        partners = np.array([[each.trainIdx for each in row] for row in matches])
        sources, targets = np.repeat(ours.places, neighbours), theirs.places[partners].ravel()
        turns = (theirs.axes[partners] / ours.axes[:, None]).ravel()
        (height, width), guessed = self.picture.shape, turns[:, None]
        shifts = (targets - guessed[:, 0] * sources)[:, None]
        alike = np.abs(turns / guessed - 1) < 0.4
        for slack in (4, 2, 1):
            misses = np.abs(guessed * sources + shifts - targets) / np.abs(guessed).clip(1e-9)
            agreeing = alike & (misses < slack * leeway * width)
            guessed, shifts = _similarities(sources, targets, agreeing, guessed)
        support = agreeing.reshape(len(turns), -1, neighbours).any(axis=2).sum(axis=1)
        ends = guessed * np.array([0, width]) + guessed * 0.5j * height + shifts
        for _ in range(most):
            if support[best := support.argmax()] < 3:
                return
            turn, shift = guessed[best, 0], shifts[best, 0]
            yield np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
            support[np.abs(ends - ends[best]).max(axis=1) <= leeway * width * abs(turn)] = 0

    def _slid(self, grey: Image, warp: Floats) -> Floats:
        """To the best place along the ruler, since features of one tick match those of any other."""
        (height, width), across = self.picture.shape, self.picture.shape[0] // 8
        around = straightened(grey, warp @ _shift(-width, -across), (height + 2 * across, 3 * width))
        ours = _detail(self.picture.astype(np.float32), _BLURS[1]) * self.mask
        scores = cv2.matchTemplate(_detail(around, _BLURS[1]), ours, cv2.TM_CCORR)
        x, y = cv2.minMaxLoc(scores)[3]
        return warp @ _shift(x - width, y - across)

    def _refined(self, grey: Image, warp: Floats) -> Fit | None:
        rough, picture = Fit(0, warp), self.picture.astype(np.float32)
        if not 0.2 < rough.zoom < 100:
            return None
        warp = self._slid(grey, warp)
        seen, mask = straightened(grey, warp, self.picture.shape), self.mask.astype(np.uint8)
        step: Any = np.eye(2, 3, dtype=np.float32)
        softness = 0.5 / min(rough.zoom, 1)  # a small ruler is that much less sharp
        try:
            for blur in _BLURS:
                views = _detail(picture, np.hypot(blur, softness)), _detail(seen, blur)
                criteria = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4
                likeness, step = cv2.findTransformECC(*views, step, cv2.MOTION_AFFINE, criteria, mask, 1)
        except cv2.error:  # it does not converge
            return None
        fit = Fit(float(likeness), warp @ np.vstack([step, (0, 0, 1)]))
        is_rigid = np.allclose(np.linalg.svd(fit.warp[:, :2] / fit.zoom, compute_uv=False), 1, atol=0.1)
        return fit if is_rigid else None


def straightened(grey: Image, warp: Floats, shape: tuple[int, ...]) -> Floats:
    """What `warp` covers of a photo, in the pixels of the stretch."""
    finer = int(np.ceil(Fit(0, warp).zoom))  # sampled that much finer and averaged, or thin ticks would alias
    fine = warp @ [[1 / finer, 0, 0.5 / finer - 0.5], [0, 1 / finer, 0.5 / finer - 0.5], [0, 0, 1]]
    size, flags = (shape[1] * finer, shape[0] * finer), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    seen = cv2.warpAffine(grey, fine, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(seen, shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)


def _shift(x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def _detail(picture: Floats, blur: float) -> Floats:
    """That along the ruler alone. Its long edges fit at any scale, and depend on what it lies on."""
    smooth = cv2.GaussianBlur(picture, (0, 0), blur, sigmaY=1)
    return smooth - cv2.GaussianBlur(smooth, (0, 1), 4 * blur)


def _similarities(
    sources: Complexes,
    targets: Complexes,
    agreeing: Mask,
    former: Complexes,
    *,
    inertia: int = 50,  # square pixels of spread that a guessed turn weighs as much as
) -> tuple[Complexes, Complexes]:
    """The least-squares turn and shift of each row of `agreeing`. With few points, the `former` holds."""
    weights = agreeing.astype(float)
    count = weights.sum(axis=1, keepdims=True).clip(1)
    source, target = weights @ sources[:, None] / count, weights @ targets[:, None] / count
    spread = weights @ np.abs(sources[:, None]) ** 2 - count * np.abs(source) ** 2
    product = weights @ (targets * sources.conj())[:, None] - count * target * source.conj()
    turns = (product + inertia * former) / (spread + inertia)
    return turns, target - turns * source
