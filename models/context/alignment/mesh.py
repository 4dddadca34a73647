"""Bending a mesh of patches over an image until each patch finds its like.

The mesh covers a square window, from -0.5 to 0.5 in its own coordinates. A pose leads from there to an image.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Self

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial.distance import cdist

from models.arrays import Floats
from models.features.gradients import Patch
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import FLIP, apply, estimate, is_mirroring
from models.kernels import kernel
from models.landmarks.options import Features
from models.learning.whitening import main_axes

ACROSS = 13  # nodes
SPACING = 4  # steps between nodes
REACH = 6  # steps that a node may move
STEPS = SPACING * (ACROSS - 1)  # across the window
PATCH = Patch(2 * STEPS, 2, 4, 4)
SHARPNESS = 10.0  # log-likelihood for each unit of likeness
BLURS = np.geomspace(3.0, 0.7, 16)  # steps


def _grid(count: int, step: float) -> Floats:
    line = (np.arange(count) - (count - 1) / 2) * step
    return np.stack(np.meshgrid(line, line), axis=-1)


NODES = _grid(ACROSS, 1 / (ACROSS - 1)).reshape(-1, 2)
_FIELD = _grid(STEPS + 1 + 2 * REACH, 1 / STEPS)
BOUNDS = _FIELD[[0, -1], [0, -1]]  # the corners of what the nodes can reach

Window = tuple[Pyramid, Floats]  # an image, and the window's pose in it
Search = Callable[[Pyramid], list[Floats]]  # an image's best few poses of the window in each hand
Describer = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Mesh:
    """The mesh as it lies on one image."""

    image: Pyramid
    nodes: Floats  # (nodes, 2) in the image
    mirrored: bool
    descriptors: Floats  # (nodes, dimensions), of length at most 1

    @property
    def pose(self) -> Floats:
        """The 3x3 similarity that fits the nodes best."""
        return pose_of(NODES, self.nodes, self.mirrored)

    def carry(self, places: Floats) -> Floats:
        """Where (n, 2) places of the window lie in the image."""
        indices = ((places + 0.5) * (ACROSS - 1)).T[::-1]
        planes = self.nodes.T.reshape(2, ACROSS, ACROSS)
        return np.column_stack([map_coordinates(plane, indices, order=1, mode="nearest") for plane in planes])

    def place_of(self, point: Floats) -> Floats:
        """The (2,) place of the window that is carried to the (2,) `point`."""
        place, to_window = np.zeros(2), np.linalg.inv(self.pose)[:2, :2]
        for _ in range(20):
            place += 0.5 * to_window @ (point - self.carry(place[None])[0])
        return place

    def likeness(self, template: Floats) -> float:
        """The cosine between all the descriptors and a (nodes, dimensions) template of them."""
        lengths = np.linalg.norm(self.descriptors) * np.linalg.norm(template)
        return float(np.vdot(self.descriptors, template) / (lengths + 1e-6))


def pose_of(source: Floats, target: Floats, mirrored: bool) -> Floats:
    """The 3x3 similarity of the given hand that best takes (n, 2) `source` to `target`."""
    hand = FLIP if mirrored else np.eye(3)
    return estimate(apply(hand, source), target) @ hand


class MeshAligner(ABC):
    """Lays meshes by some kind of feature, in a space where random patches are white."""

    features: ClassVar[Features]
    narrowing: ClassVar[tuple[float, ...]]  # units, the sides of ever smaller windows about the root
    averaged: ClassVar[int]  # how many of the last windows place the root

    @property
    def trust(self) -> float:
        """What a margin over chance is multiplied by, to compare it with that of other features."""
        return 1.0

    @abstractmethod
    def search(self, meshes: Sequence[Mesh], rng: np.random.Generator) -> Search:
        """A search for the mean of what lies under the meshes."""

    @abstractmethod
    def describer(self, image: Pyramid, pose: Floats) -> Describer:
        """What gives the (n, dimensions) features at (n, 2) places of that window, out to BOUNDS."""

    @classmethod
    @abstractmethod
    def near(cls, windows: Sequence[Window], rng: np.random.Generator) -> Self:
        """An aligner for these windows."""

    def lay(self, image: Pyramid, pose: Floats) -> Mesh:
        """The mesh unbent."""
        return _mesh(image, pose, self.describer(image, pose), NODES)

    def bend(self, image: Pyramid, pose: Floats, template: Floats) -> Mesh:
        """The smooth bend under which the nodes look most like the (nodes, dimensions) template."""
        describe = self.describer(image, pose)
        likelihoods = np.exp(SHARPNESS * _likenesses(_descriptors(describe, _FIELD), template))
        moves, (variances, modes) = np.zeros(NODES.shape), _bends()
        # Expectation and maximisation, with likelihoods that are blurred less and less
        for blur in BLURS:
            peaks = _local_means(likelihoods, moves, blur)
            moves = modes @ ((variances / (variances + blur**2))[:, None] * (modes.T @ peaks))
        return _mesh(image, pose, describe, NODES + moves / STEPS)


def whitening_of(samples: Floats, dimensions: int = 48) -> Floats:
    """(length, dimensions): takes (n, length) samples to their main axes and a length of about 1."""
    variances, axes = main_axes(samples, dimensions)
    return axes / np.sqrt(dimensions * variances)


def _mesh(image: Pyramid, pose: Floats, describe: Describer, places: Floats) -> Mesh:
    nodes = apply(pose, places)
    inside = ((nodes >= 0) & (nodes < (image.width, image.height))).all(axis=1, keepdims=True)
    return Mesh(image, nodes, is_mirroring(pose), _descriptors(describe, places) * inside)


def _descriptors(
    describe: Describer,
    places: Floats,
    *,
    faint: float = 0.6,  # of a usual description's length; fainter ones are not raised to length 1
) -> Floats:
    descriptors = describe(places.reshape(-1, 2))
    descriptors /= np.sqrt(np.einsum("nd,nd->n", descriptors, descriptors) + faint**2)[:, None]
    return descriptors.reshape(*places.shape[:-1], -1)


@cache
def _bends(
    shift: float = 3.0,
    stretch: float = 4.0,
    bends: tuple[tuple[float, float], ...] = ((2.1, 0.25), (0.9, 0.1)),
    count: int = 80,
) -> tuple[Floats, Floats]:
    """The variances, in steps, and the modes of a Gaussian prior: a shift, a linear map and smooth bends.

    Each is given as a standard deviation in steps. A bend also has its reach, as a share of the window.
    """
    squared = cdist(NODES, NODES, "sqeuclidean")
    covariance = shift**2 + stretch**2 * NODES @ NODES.T
    for amount, reach in bends:
        covariance += amount**2 * np.exp(-squared / (2 * reach**2))
    variances, modes = np.linalg.eigh(covariance)
    return variances[-count:], np.ascontiguousarray(modes[:, -count:])


@kernel("f4[:, :, ::1](f4[:, :, ::1], f4[:, ::1])", fastmath=True)
def _likenesses(field: Floats, template: Floats) -> Floats:
    """(nodes, moves down, moves across): each node's template against the field within its reach."""
    side = 2 * REACH + 1
    scores = np.empty((len(template), side, side), np.float32)
    for node in range(len(template)):
        top, left, wanted = SPACING * (node // ACROSS), SPACING * (node % ACROSS), template[node]
        for i in range(side):
            for j in range(side):
                seen, total = field[top + i, left + j], np.float32(0)
                for dimension in range(len(wanted)):
                    total += seen[dimension] * wanted[dimension]
                scores[node, i, j] = total
    return scores


@kernel("f8[:, ::1](f4[:, :, ::1], f8[:, ::1], f8)", fastmath=True)
def _local_means(likelihoods: Floats, moves: Floats, blur: float) -> Floats:
    """One step of mean shift for each node, on its own likelihoods."""
    side = 2 * REACH + 1
    means, kernel = np.empty_like(moves), np.empty((2, side))
    for node in range(len(moves)):
        for axis in range(2):
            # A Gaussian by its constant second difference, which saves the exponentials
            first = -REACH - min(max(moves[node, axis], -REACH), REACH)
            value, ratio, decay = 1.0, np.exp(-(first + 0.5) / blur**2), np.exp(-1 / blur**2)
            for i in range(side):
                kernel[axis, i] = value
                value, ratio = value * ratio, ratio * decay
        total = across = down = 0.0
        for i in range(side):
            row = moment = 0.0
            for j in range(side):
                weight = likelihoods[node, i, j] * kernel[0, j]
                row, moment = row + weight, moment + weight * j
            total, across, down = (
                total + kernel[1, i] * row,
                across + kernel[1, i] * moment,
                down + kernel[1, i] * row * i,
            )
        means[node, 0], means[node, 1] = across / total - REACH, down / total - REACH
    return means
