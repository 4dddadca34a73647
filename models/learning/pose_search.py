"""The whole-object search: one whitened template for each rotation, slid over the image."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import scipy.linalg
from numpy.lib.stride_tricks import sliding_window_view

from models.arrays import Floats, Image, Mask, require_range, require_shape
from models.features.correlation import Correlator
from models.features.gradients import CHANNELS, gradient_cells
from models.geometry.hands import PosePrior
from models.geometry.pyramid import Pyramid
from models.geometry.tiles import tiles_of
from models.geometry.transforms import FLIP, apply, similarity
from models.learning.augmentation import random_pose
from models.learning.training_set import TrainingSet

ROTATIONS = 24
SPAN = 32  # pixels, of the object as the templates see it
CELL = 4
ACROSS = 11  # cells in a window
VIEWS = 60  # averaged in each template
BACKGROUND_WINDOWS = 3000
SHRINKAGE = 0.6
REVERSED = 0.15  # share of each edge that is expected the other way round, as on another background
FRINGE = 0.3  # spans
RIVAL_GAP = 0.2  # share by which a pose's score may lag the best one's and still be followed
MOST_RIVALS = 3
TILE = 186  # cells along a side


@dataclass(frozen=True)
class Peak:
    score: float  # standard deviations above a random window
    pose: Floats  # from the frame to the image
    mirrored: bool


@dataclass(frozen=True)
class Place:
    """Where the best template's score is higher than anywhere near."""

    score: float
    centre: Floats  # (2,) in the image
    span: float
    scores: Floats  # (hands, rotations)

    def rivals(self, prior: PosePrior) -> list[Peak]:
        """The best pose, then others nearly as good: many objects look alike end for end."""
        turns = np.arange(self.scores.shape[1])
        tops = (self.scores >= self.scores[:, turns - 1]) & (
            self.scores >= self.scores[:, turns + 1 - len(turns)]
        )
        peaks = []
        for hand, turn in zip(
            *np.nonzero(tops & self._is_near_best(self.scores, 2 * RIVAL_GAP)), strict=True
        ):
            pose = similarity(self.span, turn * 360 / len(turns), self.centre)
            peaks.append(Peak(float(self.scores[hand, turn]), pose @ FLIP if hand else pose, bool(hand)))
        best, *others = sorted(peaks, key=lambda peak: -peak.score)
        # A pose that is more usual than the best one may lag further.
        gains = [max(1.0, prior.weight(peak.pose) / prior.weight(best.pose)) for peak in others]
        scored = sorted(zip(others, gains, strict=True), key=lambda pair: -pair[0].score * pair[1])
        return [best, *(peak for peak, gain in scored if self._is_near_best(peak.score * gain, RIVAL_GAP))][
            :MOST_RIVALS
        ]

    def _is_near_best(self, scores: Floats | float, gap: float) -> Mask:
        return np.greater_equal(scores, self.score - gap * abs(self.score))


@dataclass(frozen=True)
class PoseSearch:
    templates: Floats  # (hands, rotations, across, across, channels); a second hand is the mirror image
    biases: Floats  # (hands, rotations)
    span: float
    cell: int

    def __post_init__(self) -> None:
        require_shape("biases", self.biases, None, None)
        require_shape("templates", self.templates, *self.biases.shape, None, None, CHANNELS)
        require_range("templates' shape", np.array(self.templates.shape[:4]), 1, np.array([2, 72, 24, 24]))
        require_range(
            "template's width", self.templates.shape[3], self.templates.shape[2], self.templates.shape[2]
        )
        require_range("span", self.span, 8, 64)
        require_range("cell", self.cell, self.span / 16, 16)

    @cached_property
    def _correlator(self) -> Correlator:
        return Correlator(self.templates.reshape(-1, *self.templates.shape[2:]))

    def one_handed(self) -> "PoseSearch":
        """The same, without looking for mirror images."""
        return replace(self, templates=self.templates[:1], biases=self.biases[:1])

    def peaks(self, image: Pyramid, span: float, count: int) -> list[Peak]:
        """The poses at the `count` best places for an object of `span` pixels, best first."""
        peaks = [peak for place in self.places(image, span, count) for peak in place.rivals(PosePrior())]
        return sorted(peaks, key=lambda peak: -peak.score)

    def places(self, image: Pyramid, span: float, count: int) -> list[Place]:
        """The `count` best places for an object of `span` pixels, best first. The search goes by tiles."""
        across, step = self.templates.shape[2], span / self.span
        # A window may be centred on the image's very edge.
        margin = (across - 1) * self.cell // 2
        columns, rows = (
            math.ceil((math.ceil(side / step) + 2 * margin) / self.cell)
            for side in (image.width, image.height)
        )
        places = []
        for corner, (width, height) in tiles_of((columns, rows), TILE, across + 1):
            to_image = similarity(step, 0, (np.array(corner) * self.cell - margin) * step)
            view = image.view(to_image, (width * self.cell, height * self.cell))
            places += self._places_in(view, to_image, count)
        return sorted(places, key=lambda place: -place.score)[:count]

    def scores_around(self, image: Pyramid, pose: Floats) -> Floats:
        """(places, hands, rotations) scores, half a cell apart, about an object that is turned upright."""
        shifts = [similarity(1, 0, np.array([x, y]) * CELL / SPAN) for x in (0, 0.5) for y in (0, 0.5)]
        scores = [self._scores(_cells_around(image, pose @ shift, 2 * ACROSS + 1)) for shift in shifts]
        return np.reshape(scores, (-1, *self.biases.shape))

    def _places_in(self, view: Image, to_image: Floats, count: int) -> list[Place]:
        scores = self._scores(gradient_cells(view, self.cell, self.cell))
        best = scores.max(axis=2)
        rows, columns = np.nonzero(best == cv2.dilate(best, np.ones((3, 3), np.uint8)))
        chosen = np.argsort(-best[rows, columns])[:count]
        rows, columns = rows[chosen], columns[chosen]
        near_rows = np.add.outer(rows, np.arange(-1, 2)).clip(0, best.shape[0] - 1)
        near_columns = np.add.outer(columns, np.arange(-1, 2)).clip(0, best.shape[1] - 1)
        around = scores[near_rows[:, :, None], near_columns[:, None]].max(axis=(1, 2))
        centres = np.column_stack([columns, rows]) * self.cell + (self.templates.shape[2] * self.cell - 1) / 2
        span = self.span * to_image[0, 0]
        return [
            Place(float(score), centre, span, views.reshape(self.biases.shape))
            for score, centre, views in zip(
                best[rows, columns], apply(to_image, centres), around, strict=True
            )
        ]

    def _scores(self, cells: Floats) -> Floats:
        """(rows, columns, hands * rotations)."""
        return self._correlator.correlate(cells) + self.biases.astype(np.float32).ravel()


def fit_pose_searches(training_set: TrainingSet, rng: np.random.Generator) -> list[PoseSearch]:
    """Linear discriminants between the object at each rotation, in both hands, and random windows."""
    shown = training_set.draw(max(VIEWS, min(len(training_set), 4 * VIEWS)), rng)
    quarter = np.array(
        [[_window(training_set, index, turn, rng) for index in shown] for turn in range(ROTATIONS // 4)]
    )
    taking_part = training_set.subsets[:, shown].astype(np.float32)
    means = np.einsum(
        "fs,rsyxc->fryxc",
        taking_part / np.maximum(taking_part.sum(1, keepdims=True), 1),
        quarter,
        optimize=True,
    )
    means += REVERSED * (np.roll(means, CHANNELS // 2, axis=-1) - means)
    centre, covariance = _background(training_set, rng)
    means = (means - centre[0]) * [
        _on_object(training_set.frame.shape, turn) for turn in range(ROTATIONS // 4)
    ]
    means = np.concatenate([_turned(means, quarters) for quarters in range(4)], axis=1)
    means = np.stack([means, _flipped(means)[:, -np.arange(ROTATIONS)]], axis=1)

    contrasts = means.reshape(-1, len(centre)).astype(np.float32)
    templates = scipy.linalg.cho_solve(scipy.linalg.cho_factor(covariance), contrasts.T).T
    templates /= np.sqrt((templates * contrasts).sum(axis=1, keepdims=True)) + 1e-6
    biases = (-templates @ centre).reshape(means.shape[:3])
    return [PoseSearch(*fit, SPAN, CELL) for fit in zip(templates.reshape(means.shape), biases, strict=True)]


def _window(training_set: TrainingSet, index: int, turn: int, rng: np.random.Generator) -> Floats:
    pose = (
        training_set.poses[index] @ random_pose(rng, 0.04, 3, 0.015) @ similarity(1, -turn * 360 / ROTATIONS)
    )
    return _cells_around(training_set.specimens[index].crop, pose, ACROSS)


def _on_object(shape: Floats, turn: int) -> Floats:
    """(across, across, 1) weights that fade beyond the landmarks, where the next background may differ."""
    hull = cv2.convexHull(apply(similarity(1, turn * 360 / ROTATIONS), shape).astype(np.float32))
    line = (np.arange(ACROSS) - (ACROSS - 1) / 2) * CELL / SPAN
    inside = np.array([[[cv2.pointPolygonTest(hull, (x, y), True)] for x in line] for y in line])
    return np.exp(-((np.minimum(inside, 0) / FRINGE) ** 2) / 2)


def _cells_around(image: Pyramid, pose: Floats, across: int) -> Floats:
    size = (across + 4) * CELL
    corner = -(size - 1) / 2 / SPAN
    view = image.view(pose @ similarity(1 / SPAN, 0, (corner, corner)), (size, size))
    return gradient_cells(view, CELL, CELL)[2:-2, 2:-2]


def _turned(cells: Floats, quarters: int) -> Floats:
    """What (..., y, x, channel) cells become when the image is turned counter-clockwise by right angles."""
    return np.roll(np.rot90(cells, quarters, axes=(-3, -2)), -2 * quarters, axis=-1)


def _flipped(cells: Floats) -> Floats:
    return cells[..., ::-1, (4 - np.arange(CHANNELS)) % CHANNELS]


def _background(training_set: TrainingSet, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The mean and shrunk covariance of windows near the objects, at any rotation and size."""
    windows = []
    for index in training_set.draw(BACKGROUND_WINDOWS // 9, rng):
        pose = training_set.poses[index] @ random_pose(rng, 0.4, 360, 0.3)
        cells = _cells_around(training_set.specimens[index].crop, pose, ACROSS + 6)
        windows.append(sliding_window_view(cells, (ACROSS, ACROSS, CHANNELS))[::3, ::3].reshape(9, -1))
    samples = np.concatenate(windows)
    centre = np.full(samples.shape[1], samples.mean(), np.float32)
    samples -= centre
    covariance = samples.T @ samples / len(samples)
    covariance.flat[:: len(centre) + 1] += SHRINKAGE * covariance.diagonal().mean() + 1e-5
    return centre, covariance
