"""A step in which each landmark moves by its own patch, and the shape prior steadies the unsure ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.features.gradients import Patch, Surroundings
from models.geometry.pyramid import Pyramid
from models.geometry.shape_prior import ShapePrior, noise_covariance
from models.learning.local_regression import draw_views, fit_locally, predict_locally
from models.learning.training_set import TrainingSet

STARTS_PER_VIEW = 4
ROUNDS = 2
SCATTER = 0.3  # cells, added to the errors that the starts are drawn from


@dataclass(frozen=True)
class PointStep:
    patch: Patch
    rounds: int
    weights: Floats  # (landmarks, patch length + 1, 2)
    mean: Floats  # (landmarks, 2)
    correction: Floats  # (2 * landmarks, 2 * landmarks), see ShapePrior

    def check(self, landmarks: int) -> None:
        """Refuse stored arrays that are malformed, or are not for this many landmarks."""
        require_range("rounds", self.rounds, 1, 8)
        require_shape("weights", self.weights, landmarks, self.patch.length + 1, 2)
        require_shape("mean", self.mean, landmarks, 2)
        require_shape("correction", self.correction, 2 * landmarks, 2 * landmarks)

    def surroundings(self, image: Pyramid, pose: Floats, points: Floats) -> Surroundings:
        """What the step needs to see about (landmarks, 2) points of the frame, at a 3x3 pose."""
        return self.patch.around(image, pose, points)

    def move(self, surroundings: Surroundings, points: Floats, pull: float) -> Floats:
        """The new (landmarks, 2) points of the frame. `pull` is the share of the prior's correction made."""
        for _ in range(self.rounds):
            points = points + predict_locally(self.weights, surroundings.describe(points[:, None]))[:, 0]
            noise = self.correction @ (points - self.mean).astype(np.float32).ravel()
            points -= pull * noise.reshape(-1, 2)
        return points


def fit_point_steps(
    training_set: TrainingSet,
    patch: Patch,
    errors: Floats,
    priors: Sequence[ShapePrior],
    rng: np.random.Generator,
) -> list[PointStep]:
    """Steps for starts that are off by (n, landmarks, 2) `errors`."""
    landmarks = np.arange(len(training_set.frame.shape))
    shown = draw_views(training_set, STARTS_PER_VIEW * len(landmarks), rng)
    cell, size = patch.cell / patch.span, (len(shown), STARTS_PER_VIEW)
    offsets = errors[rng.integers(len(errors), size=size)] * rng.choice([-1, 1], (*size, 1, 1))
    offsets += SCATTER * cell * rng.normal(size=offsets.shape)
    # A linear map cannot see farther than this, and would only be blunted by trying.
    offsets *= np.minimum(1, 1.5 * cell / np.linalg.norm(offsets, axis=-1, keepdims=True))
    fits, residuals = fit_locally(training_set, patch, landmarks, shown, offsets, -offsets, rng)
    noise = noise_covariance(training_set.frame.shape, residuals)
    return [
        PointStep(patch, ROUNDS, weights, prior.mean, prior.correction(noise))
        for weights, prior in zip(fits, priors, strict=True)
    ]
