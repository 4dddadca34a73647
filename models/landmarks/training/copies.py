"""Marked images that are copies of one picture: cropped, resized, turned, flipped or compressed again.

A model that trained on one copy has seen the others, so they belong on one side of a validation split.
The labels and thumbnails nominate a few likely originals for each object, and the pixels round it decide.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from operator import lt

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from models.arrays import Floats, Image, Indices
from models.examples import Example
from models.geometry.transforms import (
    FLIP,
    apply,
    estimate,
    is_inside,
    is_marked,
    scale_of,
    similarity,
    span_of,
)
from models.learning.specimens import Specimen
from models.learning.training_set import GROUPS_TO_VALIDATE

SPAN = 64  # pixels across an object, at most, at which two are compared
TRIALS = 200  # nominees of each kind in a small set. A large one has one for each object.
IDENTICAL, COPIED = 0.002, 0.14  # mismatches that always and never make a copy


def group_copies(specimens: Sequence[Specimen]) -> tuple[dict[str, str], int]:
    """The group of each marked image, and how many of the images are copies of another.

    Groups that share a picture become one. If that leaves too few, a picture's images go to its first part of
    a video instead, or to its first group.
    """
    examples = {each.example.name: each.example for each in specimens}
    pictures, groups = DisjointSet(examples), DisjointSet(each.group for each in examples.values())
    for copy, original in _Search(specimens).copies() if len(examples) > 1 else ():
        pictures.merge(original.name, copy.name)
        groups.merge(original.group, copy.group)
    joined = {name: groups[each.group] for name, each in examples.items()}
    if groups.n_subsets < GROUPS_TO_VALIDATE:
        sizes = Counter(each.group for each in examples.values())
        first: dict[str, str] = {}
        for each in sorted(examples.values(), key=lambda each: (not each.part, -sizes[each.group])):
            first.setdefault(pictures[each.name], each.part or each.group)
        joined = {name: first[pictures[name]] for name in examples}
    return joined, len(examples) - pictures.n_subsets


class _Search:
    """Objects are known by their rank: the most complete first, so that an original precedes its crops."""

    def __init__(self, specimens: Sequence[Specimen]) -> None:
        ranked = sorted(
            specimens, key=lambda each: (-is_marked(each.points).sum(), -np.prod(each.image_size))
        )
        points = np.array([apply(each.to_image, each.points) for each in ranked])
        shares = points / np.array([each.image_size for each in ranked])[:, None]  # which no resizing changes
        self._ranked, self._points = ranked, points
        self._nominators = _ByShape(ranked, points), _ByShape(ranked, shares), _ByLooks(ranked)
        self._limits = _limits(ranked, self._nominators[0])
        self._in_image = defaultdict(list)
        for index, each in enumerate(ranked):
            self._in_image[each.example.name].append(index)

    def copies(self) -> Iterator[tuple[Example, Example]]:
        """Each with its original. That is never a copy itself, so a slow video does not become a chain."""
        ranked, count = self._ranked, max(1, TRIALS // len(self._ranked))
        origins = [(index, np.eye(3)) for index in range(len(ranked))]  # with the transform from each
        for index, copy in enumerate(ranked):
            nominees = ((n, each) for each in self._nominators for n in each.nearest(index)[:count].tolist())
            tried = set()
            for other, nominator in nominees:
                original, to_other = origins[other]
                if (key := (original, type(nominator))) in tried or original in self._in_image[
                    copy.example.name
                ]:
                    continue
                tried.add(key)
                to_copy = nominator.transform(other, index) @ to_other
                if self._repeats(original, index, to_copy) and self._others_repeat(original, index, to_copy):
                    origins[index] = original, to_copy
                    yield copy.example, ranked[original].example
                    break

    def _repeats(self, original: int, copy: int, to_copy: Floats) -> bool:
        ours, theirs = self._ranked[original], self._ranked[copy]
        turned = abs(to_copy[0, 1]) + abs(to_copy[1, 0]) > 0.01 * scale_of(to_copy)
        limits = self._limits[[int(turned), 2]]
        moves = self._points[copy] - self._points[original]
        moves = moves[is_marked(moves)]
        if ours.image_size == theirs.image_size and len(moves) and np.ptp(moves, axis=0).max() > 0.15:
            # Marked afresh in the same place: far more often an animal at rest than a copy.
            at_rest = np.median(np.linalg.norm(moves, axis=1)) < 0.05 * span_of(self._points[original])
            limits = np.minimum(limits, COPIED / 5) if at_rest else limits
        return any(map(lt, _mismatches(ours, theirs, to_copy), limits))

    def _others_repeat(self, original: int, copy: int, to_copy: Floats) -> bool:
        """One animal that sits still does not make two frames one picture. A few of the others are asked."""
        ours, theirs = self._ranked[original], self._ranked[copy]
        back = ours.to_image @ np.linalg.inv(theirs.to_image @ to_copy)
        known = self._in_image[ours.example.name]
        centres = np.nanmean(self._points[known], axis=1)
        for other in [each for each in self._in_image[theirs.example.name] if each != copy][:4]:
            centre = apply(back, np.nanmean(self._points[other], axis=0))
            nearest = known[np.linalg.norm(centres - centre, axis=1).argmin()]
            transforms = (each.transform(nearest, other) for each in self._nominators[1:])
            repeated = any(self._repeats(nearest, other, each) for each in transforms)
            if not repeated and is_inside(centre, *ours.image_size):
                return False
        return True


class _ByShape:
    """By the landmarks that both have, so it finds a crop that has lost some."""

    def __init__(self, specimens: Sequence[Specimen], points: Floats) -> None:
        self._specimens = specimens
        points = points[:, :: 1 + points.shape[1] // 24] @ np.array([1, 1j])
        self._marked, self._points = np.isfinite(points).astype(float), np.nan_to_num(points)
        self._squares = np.abs(self._points) ** 2

    def nearest(self, index: int) -> Indices:
        """Of the earlier ones, by what is left after the best similarity, with or without a reflection."""
        ours, marked = self._points[index], self._marked[index]
        shared, sum_x, sum_y, squares = np.array([marked, ours.real, ours.imag, self._squares[index]]) @ (
            self._marked[:index].T
        )
        count, our_sum = np.maximum(shared, 1), sum_x + 1j * sum_y
        their_sum, direct, mirrored = np.array([marked, ours.conj(), ours]) @ self._points[:index].T
        our_spread = np.maximum(squares - np.abs(our_sum) ** 2 / count, 1e-9)
        their_spread = np.maximum(self._squares[:index] @ marked - np.abs(their_sum) ** 2 / count, 1e-9)
        direct, mirrored = direct - their_sum * our_sum.conj() / count, mirrored - their_sum * our_sum / count
        left = 1 - np.maximum(np.abs(direct), np.abs(mirrored)) ** 2 / (our_spread * their_spread)
        shifted = 1 + (their_spread - 2 * direct.real) / our_spread  # two points fit any similarity
        return np.argsort(
            np.select([shared > 2, shared == 2], [left / np.maximum(shared - 2, 1), shifted], 9)
        )

    def transform(self, source: int, target: int) -> Floats:
        """From one's crop to the other's. It may stretch, as resizing to a square does."""
        ours, theirs = self._specimens[source].points, self._specimens[target].points
        both = is_marked(ours) & is_marked(theirs)
        ours, theirs = ours[both], theirs[both]
        if not (span_of(ours) and span_of(theirs)):
            return np.zeros((3, 3))
        fits = [estimate(apply(hand, ours), theirs) @ hand for hand in (np.eye(3), FLIP)]
        fit = min(fits, key=lambda each: round(np.linalg.norm(apply(each, ours) - theirs), 3))
        centre = ours.mean(axis=0)
        stretch = np.linalg.lstsq(ours - centre, theirs - apply(fit, ours), rcond=0.1)[0].T
        fit[:2] += np.column_stack([stretch, -stretch @ centre])
        return fit


class _ByLooks:
    """By thumbnails that ignore the landmarks' names, so it finds a flip that exchanged left and right."""

    def __init__(self, specimens: Sequence[Specimen]) -> None:
        self._poses = [self._pose(each.points) for each in specimens]
        window = similarity(1 / 8, 0, (-15 / 16, -15 / 16))
        views = [s.crop.view(pose @ window, (16, 16)) for s, pose in zip(specimens, self._poses, strict=True)]
        looks = np.array([views, np.flip(views, axis=1)], np.float32).reshape(2, len(views), -1)
        looks -= looks.mean(axis=2, keepdims=True)
        self._looks = looks / (np.linalg.norm(looks, axis=2, keepdims=True) + 1e-6)

    @staticmethod
    def _pose(points: Floats) -> Floats:
        """Takes (0, 0) to the centre, and (1, 0) to the point that is farthest from it."""
        centre = np.nanmean(points, axis=0)
        x, y = points[np.nanargmax(np.linalg.norm(points - centre, axis=1))] - centre
        return np.array([[x, -y, centre[0]], [y, x, centre[1]], [0, 0, 1]])

    def nearest(self, index: int) -> Indices:
        return np.argsort(-(self._looks[:, index] @ self._looks[0, :index].T).max(axis=0))

    def transform(self, source: int, target: int) -> Floats:
        hand = (1, -1)[(self._looks[:, target] @ self._looks[0, source]).argmax()]
        return np.asarray(self._poses[target] @ np.diag([1, hand, 1]) @ np.linalg.inv(self._poses[source]))


def _limits(specimens: Sequence[Specimen], by_shape: _ByShape) -> Floats:
    """For a copy that is unturned, turned, or marked afresh. It must be far closer than is usual in the set.

    Parts from one mould all look alike but for their pose, so the last two must beat even the close pairs.
    """
    pairs = list(pairwise(np.random.default_rng(0).permutation(len(specimens))[:21]))
    found = [list(_mismatches(specimens[a], specimens[b], by_shape.transform(a, b))) for a, b in pairs]
    usual = np.minimum([[*each, 1][:2] for each in found], 1)
    close, (far, shifted) = np.percentile(usual[:, 0], 25), np.percentile(usual, 75, axis=0)
    return np.clip(np.array([far, close, min(close, shifted)]) / 4, IDENTICAL, COPIED)


def _mismatches(original: Specimen, copy: Specimen, to_copy: Floats) -> Iterator[float]:
    """As the labels align the two. Then, for a crop or resized copy that was marked afresh, as pixels do."""
    yield _mismatch(original, copy, to_copy)
    between_images = copy.to_image @ to_copy @ np.linalg.inv(original.to_image)
    exact = [np.eye(2), np.diag(np.divide(copy.image_size, original.image_size))]
    gaps = [np.abs(between_images[:2, :2] / each.max() - each / each.max()).max() for each in exact]
    if min(gaps) < 0.08:
        centre = apply(original.to_image, np.nanmean(original.points, axis=0))
        linear = exact[np.argmin(gaps)]
        between_images[:2] = np.column_stack([linear, apply(between_images, centre) - linear @ centre])
        to_copy = np.linalg.inv(copy.to_image) @ between_images @ original.to_image
        yield _mismatch(original, copy, to_copy, shift=True)


def _mismatch(original: Specimen, copy: Specimen, to_copy: Floats, shift: bool = False) -> float:
    """Infinite if too little is seen in both. With `shift`, the copy is first moved to where it fits best."""
    if scale_of(to_copy) < 1e-3:
        return np.inf
    span = span_of(original.points)
    step = max(1, 1 / scale_of(to_copy), span / SPAN)
    low, high = np.nanmin(original.points, axis=0) - span / 2, np.nanmax(original.points, axis=0) + span / 2
    window, size = similarity(step, 0, low), np.ceil((high - low) / step).astype(int)
    (ours, we_have), (theirs, they_have) = _seen(original, window, size), _seen(copy, to_copy @ window, size)
    both = cv2.erode(cv2.bitwise_and(we_have, they_have), np.ones((5, 5), np.uint8))
    if cv2.countNonZero(both) < 0.15 * cv2.countNonZero(we_have) + 1:
        return np.inf
    if shift:
        start, criteria = np.eye(2, 3, dtype=np.float32), (cv2.TERM_CRITERIA_COUNT, 6, 0)
        with suppress(cv2.error):  # it did not converge
            _, move = cv2.findTransformECC(ours, theirs, start, cv2.MOTION_TRANSLATION, criteria, both, 1)
            theirs, they_have = _seen(copy, to_copy @ window @ np.vstack([move, [0, 0, 1]]), size)
    return _worst_difference(ours, theirs, both & they_have)


def _seen(specimen: Specimen, window: Floats, size: Indices) -> tuple[Floats, Image]:
    """A smoothed view of the crop, and where in it there is any picture."""
    crop, (width, height) = specimen.crop, size.tolist()
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * [crop.width - 1, crop.height - 1]
    outline = apply(np.linalg.inv(window), corners).clip(-1e5, 1e5).round().astype(np.int32)
    inside = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), outline, 1)
    return cv2.GaussianBlur(crop.view(window, (width, height)).astype(np.float32), (0, 0), 1), inside


def _worst_difference(ours: Floats, theirs: Floats, where: Image) -> float:
    """As a share of their contrast. The worst place counts, since two frames may differ in only a paw.

    Edges count for less, as resampling alone changes them.
    """
    (our_mean, our_spread), (mean, spread) = (np.ravel(cv2.meanStdDev(v, mask=where)) for v in (ours, theirs))
    if min(our_spread, spread) < 1e-3:
        return np.inf
    ours, theirs = (ours - float(our_mean)) / float(our_spread), (theirs - float(mean)) / float(spread)
    difference, squares, means = (cv2.blur(v, (7, 7)) for v in ((ours - theirs) ** 2 * where, ours**2, ours))
    return float(np.sqrt((difference / (1 + 8 * (squares - means**2))).max()))
