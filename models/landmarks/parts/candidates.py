"""Likelihood maps over rotations and scales, and the best places for each landmark.

Likelihoods are ratios to a background density. A linear template scans every place, rotation and scale;
the landmark's mixture then ranks the places around the template's peaks.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numba import njit
from scipy import fft

from models.arrays import Complexes, Floats, Indices, require_range, require_shape
from models.features.gabor import IMAGE_SAMPLES, GaborBank, Responses, reflect, rotate
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.sizes import SizeRange
from models.geometry.transforms import similarity
from models.landmarks.parts.mixtures import Mixture

SCAN_SAMPLES = 2.5  # places scanned to a wavelength of the finest filter
NUDGES = (-1 / 3, 0, 1 / 3)  # of a scan step, tried around each peak
SHORTLIST = 10  # peaks ranked beyond three for each candidate wanted
APART = 0.04  # of the span; nearer candidates are one
MARGIN = 0.12  # of the image's shorter side, keeping opposite borders out of each other's responses
MOST_ACROSS = 16  # objects along the image's side, which bounds the work
MOST_COMPONENTS = 4
BAND = 2048  # places described at once, which stay in the processor's cache
BATCH = 64  # landmarks scanned at once


@dataclass(frozen=True)
class Candidate:
    x: float
    y: float
    rotation: float  # degrees counter-clockwise from the canonical pose
    scale: float  # 1 is the typical span in training, in pixels
    log_likelihood: float  # over that of the background
    mirrored: bool  # before the rotation


class Scene:
    """An image's Gabor features, at every size at which the object is looked for."""

    def __init__(self, image: Pyramid, bank: GaborBank, sizes: SizeRange, least_span: float = 0) -> None:
        self.bank, self.width, self.height = bank, image.width, image.height
        spans = sizes.spans(image.width, image.height, 1 / math.log2(bank.scale_step), MOST_ACROSS)
        spans = [span for span in spans if span >= least_span] or [max(spans)]
        self.spans = {round(math.log(span / min(spans), bank.scale_step)): span for span in sorted(spans)}
        self._step = min(spans) / bank.finest / IMAGE_SAMPLES
        inside = np.array([image.width, image.height]) / self._step
        width, height = (
            fft.next_fast_len(math.ceil(side + 2 * MARGIN * inside.min()), True) for side in inside
        )
        self._margins = (np.array([width, height]) - inside) / 2
        to_image = similarity(self._step, 0, -self._margins * self._step)
        view = to_grey(image.view(to_image, (width, height), cubic=True))
        self._responses = Responses(view, bank.finest * IMAGE_SAMPLES, bank, self.spans)

    def pitch(self, shift: int) -> float:
        """Pixels between scanned places."""
        return self.spans[shift] / self.bank.finest / SCAN_SAMPLES

    def lines(self, shift: int) -> tuple[Floats, Floats]:
        """The x and y of the scanned places."""
        pitch = self.pitch(shift)
        return np.arange(0, self.width, pitch), np.arange(0, self.height, pitch)

    def at(self, xs: Floats, ys: Floats, shift: int) -> Complexes:
        return self._responses.at(
            xs / self._step + self._margins[0], ys / self._step + self._margins[1], shift
        )

    def bands(self, shift: int) -> Iterator[Complexes]:
        """(places, m, n) features of the scanned places in reading order, a few lines at a time."""
        xs, ys = self.lines(shift)
        for band in np.array_split(ys, min(len(ys), math.ceil(len(xs) * len(ys) / BAND))):
            features = self.at(xs[None], band[None], shift)
            yield features.reshape(-1, *features.shape[3:])


@dataclass(frozen=True)
class PartDetector:
    bank: GaborBank
    sizes: SizeRange
    background: Mixture
    components: Mixture  # of every landmark in turn
    counts: Indices  # (landmarks,) components of each
    templates: Complexes  # (landmarks, m, n); the real part of conj(template) . feature is a quick score
    distinctness: Floats  # (landmarks,) the higher, the less a landmark resembles other places
    faintest: Floats  # (landmarks,) a low squared length among its features; 1 is full contrast

    def __post_init__(self) -> None:
        require_shape("component counts", self.counts, None)
        landmarks, bank = len(self.counts), self.bank
        if self.counts.dtype.kind not in "iu":
            raise ValueError("component counts are not integers")
        require_range("component counts", self.counts, 1, MOST_COMPONENTS)
        require_shape("component means", self.components.means, int(self.counts.sum()), bank.size)
        require_shape("background means", self.background.means, 1, bank.size)
        require_shape("templates", self.templates, landmarks, bank.frequencies, bank.orientations)
        require_range("templates", np.abs(self.templates), 0, 1e9)
        require_shape("distinctness", self.distinctness, landmarks)
        require_shape("faintest", self.faintest, landmarks)

    @cached_property
    def mixtures(self) -> list[Mixture]:
        arrays = self.components.weights, self.components.means, self.components.whiteners
        parts = (np.split(array, np.cumsum(self.counts)[:-1]) for array in arrays)
        return [Mixture(*part) for part in zip(*parts, strict=True)]

    def candidates(
        self,
        image: Pyramid,
        count: int,
        landmarks: Sequence[int] | None = None,
        mirrors: bool = False,
        least_span: float = 0,
    ) -> list[list[Candidate]]:
        """Up to `count` separate places for each landmark, or for those listed, likeliest first."""
        scene = Scene(image, self.bank, self.sizes, least_span)
        wanted = np.arange(len(self.counts)) if landmarks is None else np.array(landmarks)
        found = []
        for start in range(0, len(wanted), BATCH):
            batch = wanted[start : start + BATCH]
            templates = self._posed_templates(batch, mirrors)
            found += self._rank(
                scene, batch, templates, _scan(scene, templates, SHORTLIST + 3 * count), count
            )
        return found

    def likelihood_map(self, image: Pyramid, landmark: int, mirrors: bool = False) -> Floats:
        """The best log-likelihood over rotations and scales, on a grid that covers the image."""
        scene = Scene(image, self.bank, self.sizes)
        size = tuple(math.ceil(side / scene.pitch(0)) for side in (image.width, image.height))
        cell = np.array([image.width, image.height]) / size
        poses = range(self._pose_count(mirrors))
        maps = []
        for shift in scene.spans:
            best = [
                np.max(
                    [self.log_likelihood(landmark, _unposed(band, np.array(pose))) for pose in poses], axis=0
                )
                for band in scene.bands(shift)
            ]
            scanned = np.concatenate(best).astype(np.float32).reshape(-1, len(scene.lines(shift)[0]))
            to_scan = np.column_stack([np.diag(cell), (cell - 1) / 2]) / scene.pitch(shift)
            flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
            maps.append(cv2.warpAffine(scanned, to_scan, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))
        return np.max(maps, axis=0)

    def log_likelihood(self, landmark: int, features: Complexes) -> Floats:
        """Of (..., m, n) features in the canonical pose, over that of the background."""
        flat = features.reshape(-1, self.bank.size)
        own, background = self.mixtures[landmark], self.background
        ratio = own.log_density(flat) - background.log_density(flat)
        # A flat region gives a short feature, which lies near every mean. Count what it lacks as noise.
        lack = np.maximum(self.faintest[landmark] - np.vecdot(flat, flat).real, 0)
        ratio -= lack * max(own.precision - background.precision, 0)
        return ratio.reshape(features.shape[:-2])

    def _pose_count(self, mirrors: bool) -> int:
        return 2 * self.bank.orientations * (1 + mirrors)

    def _posed_templates(self, landmarks: Indices, mirrors: bool) -> Complexes:
        """(landmarks, poses, m * n): the object at each rotation, and then its mirror image at each."""
        plain = self.templates[landmarks].astype(np.complex64)[:, None]
        turns = np.arange(2 * self.bank.orientations)[None]
        posed = np.hstack([rotate(plain, turns), rotate(reflect(plain), turns)])[
            :, : self._pose_count(mirrors)
        ]
        return np.ascontiguousarray(posed.reshape(*posed.shape[:2], -1))

    def _rank(
        self, scene: Scene, landmarks: Indices, templates: Complexes, peaks: Floats, count: int
    ) -> list[list[Candidate]]:
        """Move each peak to the likeliest place near it, and keep the likeliest peaks."""
        bank, nudges = self.bank, len(NUDGES)
        xs, ys = np.empty((2, *peaks.shape[:2], nudges))
        spans = np.empty(peaks.shape[:2])
        features = np.empty((*spans.shape, nudges, nudges, bank.frequencies, bank.orientations), np.complex64)
        for shift, span in scene.spans.items():
            here, offsets = peaks[..., 3] == shift, scene.pitch(shift) * np.array(NUDGES)
            xs[here] = np.clip(peaks[here, 1:2] + offsets, 0, scene.width - 1)
            ys[here] = np.clip(peaks[here, 2:3] + offsets, 0, scene.height - 1)
            features[here], spans[here] = scene.at(xs[here], ys[here], shift), span
        centres = features[:, :, nudges // 2, nudges // 2].reshape(*spans.shape, -1)
        poses = (centres @ templates.conj().mT).real.argmax(axis=2)
        features = _unposed(features, poses[..., None, None])
        rotations, mirrored = 180 - (180 - poses * bank.rotation_step) % 360, poses >= 2 * bank.orientations
        ranked = []
        for index, landmark in enumerate(landmarks):
            logs = self.log_likelihood(landmark, features[index]).reshape(-1, nudges**2)
            down, across = np.divmod(logs.argmax(axis=1), nudges)
            each = np.arange(len(logs))
            places = xs[index, each, across], ys[index, each, down]
            table = np.column_stack(
                [*places, rotations[index], spans[index], logs.max(axis=1), mirrored[index]]
            )
            table = table[np.isfinite(peaks[index, :, 0])]
            table = _separate(table[np.argsort(-table[:, 4], kind="stable")], count)
            table[:, 3] /= self.sizes.pixels[1]
            ranked.append([Candidate(x, y, r, s, log, bool(m)) for x, y, r, s, log, m in table.tolist()])
        return ranked


def _unposed(features: Complexes, poses: Indices) -> Complexes:
    """(..., m, n) features seen in (...) poses, as they would be in the canonical one."""
    upright = rotate(features, -poses)
    mirrored = poses >= 2 * features.shape[-1]
    return np.where(mirrored[..., None, None], reflect(upright), upright) if mirrored.any() else upright


def _scan(scene: Scene, templates: Complexes, count: int) -> Floats:
    """The templates' `count` highest peaks: (landmarks, count, 4) of score, x, y and scale shift."""
    rows = templates.view(np.float32).reshape(-1, 2 * scene.bank.size)
    peaks = np.zeros((len(templates), count, 4))
    peaks[..., 0] = -np.inf
    for shift in scene.spans:
        best = []
        for band in scene.bands(shift):
            scores = rows @ band.reshape(len(band), -1).view(np.float32).T
            best.append(scores.reshape(len(templates), -1, len(band)).max(axis=1))
        xs, ys = scene.lines(shift)
        _keep_peaks(np.hstack(best).reshape(-1, len(ys), len(xs)), xs, ys, shift, peaks)
    return peaks


@njit("void(f4[:, :, ::1], f8[::1], f8[::1], i8, f8[:, :, ::1])", cache=True, nogil=True)
def _keep_peaks(scores: Floats, xs: Floats, ys: Floats, shift: int, peaks: Floats) -> None:
    """Let each local maximum of (landmarks, down, across) scores replace a lower one of `peaks`."""
    for landmark in range(len(scores)):
        plane, kept = scores[landmark], peaks[landmark]
        lowest = kept[:, 0].argmin()
        bar = kept[lowest, 0]
        for j in range(len(ys)):
            for i in range(len(xs)):
                score = plane[j, i]
                if score > bar and score >= plane[max(j - 1, 0) : j + 2, max(i - 1, 0) : i + 2].max():
                    kept[lowest] = float(np.float64(score)), xs[i], ys[j], float(shift)
                    lowest = kept[:, 0].argmin()
                    bar = kept[lowest, 0]


@njit("f8[:, ::1](f8[:, ::1], i8)", cache=True, nogil=True)
def _separate(table: Floats, count: int) -> Floats:
    """The first `count` rows of (x, y, rotation, span, ...) that are not beside an earlier one."""
    kept, taken = np.empty_like(table[:count]), 0
    for row in table:
        if taken == len(kept):
            break
        for other in kept[:taken]:
            if math.hypot(row[0] - other[0], row[1] - other[1]) < APART * min(row[3], other[3]):
                break
        else:
            kept[taken] = row
            taken += 1
    return kept[:taken]
