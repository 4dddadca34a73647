"""The last pixels: one small regression for each landmark, at a high resolution."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.features.gradients import Patch
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply
from models.landmarks.appearance import Appearance, fit_appearances
from models.landmarks.cohort import Cohort
from models.landmarks.frame import Frame
from models.landmarks.jitter import random_pose, random_stretch, relit
from models.landmarks.ridge import fit_ridge

PATCHES = (Patch(192, 3, 6, 6), Patch(320, 3, 6, 6))
VIEWS = 160
STARTS_PER_VIEW = 4
PENALTY = 0.003


@dataclass(frozen=True)
class PointStep:
    patch: Patch
    weights: Floats  # (landmarks, patch length + 1, 2)


@dataclass(frozen=True)
class Polisher:
    frame: Frame
    steps: tuple[PointStep, ...]
    appearance: Appearance

    def __post_init__(self) -> None:
        require_range("number of steps", len(self.steps), 0, 8)
        self.appearance.check(len(self.frame.shape))
        for step in self.steps:
            require_shape("weights", step.weights, len(self.frame.shape), step.patch.length + 1, 2)

    def polish(self, image: Pyramid, points: Floats, mirrored: bool) -> tuple[Floats, Floats, Floats]:
        """The finished points, how much the image there looks like each, and how much texture it has."""
        for step in self.steps:
            pose, current = self.frame.align(points, mirrored)
            features = step.patch.describe(image, pose, current)
            points = apply(
                pose, current + (features[:, None] @ step.weights[:, :-1])[:, 0] + step.weights[:, -1]
            )
        seen = self.appearance.patch.describe(image, *self.frame.align(points, mirrored))
        return points, self.appearance.likeness_of(seen), seen.mean(axis=1)


def fit_polishers(cohort: Cohort, errors: Floats, rng: np.random.Generator) -> list[Polisher]:
    """Polishers for starts that are off by (n, landmarks, 2) `errors`, in the frame."""
    steps = []
    for patch in PATCHES:
        steps.append(_fit_step(cohort, patch, errors, rng))
        errors = 0.8 * errors
    fits = zip(zip(*steps, strict=True), fit_appearances(cohort, Patch(160, 2, 4, 4), rng), strict=True)
    return [Polisher(cohort.frame, *fit) for fit in fits]


def _fit_step(cohort: Cohort, patch: Patch, errors: Floats, rng: np.random.Generator) -> list[PointStep]:
    drawn = cohort.draw(VIEWS, rng)
    cell, size = patch.cell / patch.span, (len(drawn), STARTS_PER_VIEW)
    offsets = errors[rng.integers(len(errors), size=size)] * rng.choice([-1, 1], (*size, 1, 1))
    offsets += 0.3 * cell * rng.normal(size=offsets.shape)
    offsets *= np.minimum(1, 1.5 * cell / np.linalg.norm(offsets, axis=-1, keepdims=True))
    features = np.empty((*offsets.shape[:-1], patch.length), np.float32)
    for row, index in enumerate(drawn):
        change = random_pose(rng, 0.06, 4) @ random_stretch(rng, 0.04)
        starts = apply(change, cohort.truths[index]) + offsets[row]
        view, origin = patch.view(
            cohort.specimens[index].crop, cohort.poses[index] @ np.linalg.inv(change), starts
        )
        features[row] = patch.describe_view(relit(rng, view), starts * patch.span + origin)
    weights = []
    for landmark, marked in enumerate(cohort.marked[drawn].T):
        seen = features[marked, :, landmark].reshape(-1, patch.length)
        moves = -offsets[marked, :, landmark].reshape(-1, 2)
        folds = np.repeat(cohort.folds[drawn[marked]], STARTS_PER_VIEW)
        weights.append(
            fit_ridge(seen, moves, folds, cohort.fold_count, PENALTY * seen.var(axis=0).sum() + 1e-6)
        )
    return [PointStep(patch, fit) for fit in np.stack(weights, axis=1)]
