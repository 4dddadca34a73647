"""Meshes laid by gradient features, and the search for them at any rotation and size and in both hands."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from models.arrays import Floats
from models.context.alignment.fits import CROSS, is_same_pose
from models.context.alignment.mesh import (
    BOUNDS,
    NODES,
    PATCH,
    Describer,
    Mesh,
    MeshAligner,
    Search,
    Window,
    whitening_of,
)
from models.examples import Example
from models.geometry.frame import Frame
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import FLIP, apply, scale_of, similarity
from models.landmarks.options import Features
from models.learning.augmentation import random_pose
from models.learning.pose_search import PoseSearch, fit_pose_searches
from models.learning.specimens import Specimen
from models.learning.training_set import TrainingSet

SPAN = 0.75  # of the window; the pose search also sees a margin about its span
SAME_POSE = 0.15  # of the window, between two poses' edges
TRIED = 4  # poses for each hand


@dataclass(frozen=True)
class GradientAligner(MeshAligner):
    features: ClassVar[Features] = "gradient"
    # A small window follows a part that moves on its own, and a larger one steadies one whose looks change.
    narrowing: ClassVar[tuple[float, ...]] = (9.0, 5.0, 3.0, 2.1)
    averaged: ClassVar[int] = 3

    whitening: Floats  # (patch length, dimensions)

    @classmethod
    def near(cls, windows: Sequence[Window], rng: np.random.Generator) -> Self:
        chosen = [windows[index % len(windows)] for index in range(24)]
        patches = np.concatenate(
            [PATCH.describe(image, pose @ random_pose(rng, 0.3, 360, 0.1), NODES) for image, pose in chosen]
        )
        whitening = whitening_of(patches - patches.mean(axis=1, keepdims=True))
        return cls(whitening - whitening.mean(axis=0))  # a blank patch becomes zero

    def describer(self, image: Pyramid, pose: Floats) -> Describer:
        cells = PATCH.around(image, pose, BOUNDS)
        return lambda places: cells.describe(places) @ self.whitening

    def search(self, meshes: Sequence[Mesh], rng: np.random.Generator) -> Search:
        return SurroundSearch.of(meshes, rng).poses


@dataclass(frozen=True)
class SurroundSearch:
    search: PoseSearch
    sizes: SizeRange

    @classmethod
    def of(cls, meshes: Sequence[Mesh], rng: np.random.Generator) -> "SurroundSearch":
        """A search for the mean of what lies under the meshes."""
        poses, count = np.array([mesh.pose @ similarity(SPAN) for mesh in meshes]), len(meshes)
        specimens = [_specimen(mesh.image, pose) for mesh, pose in zip(meshes, poses, strict=True)]
        frame, truths = Frame(CROSS, np.full(4, 0.25)), np.tile(CROSS, (count, 1, 1))
        training_set = TrainingSet(
            specimens, frame, poses, truths, np.ones((count, 4), bool), np.full(count, -1), 0
        )
        # The first image may be among the smallest or the largest.
        spans = scale_of(poses[0]) * np.array([0.6, 1, 1.6])
        sizes = SizeRange.of(spans, np.full(3, meshes[0].image.width * meshes[0].image.height))
        return cls(fit_pose_searches(training_set, rng)[0], sizes)

    def poses(self, image: Pyramid) -> list[Floats]:
        """The best few poses of the window in each hand."""
        spans = self.sizes.spans(image.width, image.height, per_octave=3, most_across=20)
        peaks = [peak for span in spans for peak in self.search.peaks(image, span, TRIED)]
        peaks.sort(key=lambda peak: -peak.score)
        hands: tuple[list[Floats], list[Floats]] = [], []
        for peak in peaks:
            pose, kept = peak.pose @ similarity(1 / SPAN), hands[peak.mirrored]
            if len(kept) < TRIED and not any(is_same_pose(pose, other, SAME_POSE) for other in kept):
                kept.append(pose)
        # A hand may have had no peak, and a symmetric surround is its own reflection.
        return [*hands[0], *hands[1], peaks[0].pose @ similarity(1 / SPAN) @ FLIP]


def _specimen(image: Pyramid, pose: Floats) -> Specimen:
    points = apply(pose, CROSS)
    example = Example("", "", points[None], lambda: image.image)
    return Specimen(example, 0, image, points, np.eye(3), (image.width, image.height))
