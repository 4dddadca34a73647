"""The whole-object search: one whitened template for each rotation, slid over the image."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
import scipy.linalg
from numpy.lib.stride_tricks import sliding_window_view

from models.arrays import Floats, require_range, require_shape
from models.features.gradients import CHANNELS, gradient_cells
from models.geometry.pyramid import Pyramid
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
RIVAL_GAP = 0.2


@dataclass(frozen=True)
class Peak:
    score: float  # standard deviations above a random window
    pose: Floats  # from the frame to the image
    mirrored: bool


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
    def _rows(self) -> Floats:
        """(across, across * channels, views): what each row of a window is multiplied by."""
        across = self.templates.shape[2]
        rows = self.templates.reshape(self.biases.size, across, -1).transpose(1, 2, 0)
        return np.ascontiguousarray(rows, np.float32)

    def one_handed(self) -> "PoseSearch":
        """The same, without looking for mirror images."""
        return replace(self, templates=self.templates[:1], biases=self.biases[:1])

    def peaks(self, image: Pyramid, span: float, count: int) -> list[Peak]:
        """The best places for an object of `span` pixels, best first."""
        across, rotations = len(self._rows), self.biases.shape[1]
        margin = (across - 1) * self.cell // 2
        small, to_image = image.shrunk(span / self.span, margin)
        small = np.pad(small, ((0, self.cell - 1), (0, self.cell - 1)), "edge")
        scores = self._scores(gradient_cells(small, self.cell, self.cell))
        best = scores.max(axis=2)
        rows, columns = np.nonzero(best == cv2.dilate(best, np.ones((3, 3), np.uint8)))
        peaks = []
        for index in np.argsort(-best[rows, columns])[:count]:
            row, column = rows[index], columns[index]
            centre = np.array([column, row]) * self.cell + (across * self.cell - 1) / 2
            views = scores[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2].max(axis=(0, 1))
            for hand, turn, score in _rivals(views.reshape(self.biases.shape)):
                pose = to_image @ similarity(self.span, turn * 360 / rotations, centre)
                peaks.append(Peak(score, pose @ FLIP if hand else pose, bool(hand)))
        return sorted(peaks, key=lambda peak: -peak.score)

    def scores_around(self, image: Pyramid, pose: Floats) -> Floats:
        """(places, hands, rotations) scores, half a cell apart, about an object that is turned upright."""
        shifts = [similarity(1, 0, np.array([x, y]) * CELL / SPAN) for x in (0, 0.5) for y in (0, 0.5)]
        scores = [self._scores(_cells_around(image, pose @ shift, 2 * ACROSS + 1)) for shift in shifts]
        return np.reshape(scores, (-1, *self.biases.shape))

    def _scores(self, cells: Floats) -> Floats:
        """(rows, columns, views). Only windows' rows are copied out; BLAS adds up their products."""
        across = len(self._rows)
        strips = sliding_window_view(cells.reshape(len(cells), -1), across * CHANNELS, axis=1)[:, ::CHANNELS]
        height, width = len(cells) - across + 1, strips.shape[1]
        strips = strips.reshape(-1, across * CHANNELS)
        scores = np.tile(self.biases.astype(np.float32).ravel(), (height * width, 1))
        for row, weights in enumerate(self._rows):
            scores += strips[row * width : (row + height) * width] @ weights
        return scores.reshape(height, width, -1)


def _rivals(views: Floats) -> list[tuple[int, int, float]]:
    """The best (hand, turn, score), and others nearly as good: many objects look alike end for end."""
    turns, best = np.arange(views.shape[1]), views.max()
    tops = (views >= views[:, turns - 1]) & (views >= views[:, turns + 1 - len(turns)])
    rivals = zip(*np.nonzero(tops & (views >= best - RIVAL_GAP * abs(best))), strict=True)
    return sorted(((int(h), int(t), float(views[h, t])) for h, t in rivals), key=lambda view: -view[2])[:3]


def fit_pose_searches(training_set: TrainingSet, rng: np.random.Generator) -> list[PoseSearch]:
    """Linear discriminants between the object at each rotation, in both hands, and random windows."""
    drawn = training_set.draw(max(VIEWS, min(len(training_set), 4 * VIEWS)), rng)
    quarter = np.array(
        [[_window(training_set, index, turn, rng) for index in drawn] for turn in range(ROTATIONS // 4)]
    )
    taking_part = training_set.subsets[:, drawn].astype(np.float32)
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
