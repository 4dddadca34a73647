"""A step for parts that move on their own: each jumps to the best place on its response map."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Indices, require_range, require_shape
from models.features.gradients import Patch, Surroundings
from models.geometry.pyramid import Pyramid
from models.learning.local_regression import draw_views, fit_locally, predict_locally
from models.learning.training_set import TrainingSet

PATCH = Patch(90, 2, 4, 6)
LOOSE = 0.07  # spans of error, along one axis, above which small steps often lose a landmark
MOST_LOOSE = 24
NEAR_STARTS, FAR_STARTS = 3, 20  # in each view
RESPONSE_WEIGHT = 6.0  # what a full response is worth against the log of the prior

_LINE = np.linspace(-2.5, 2.5, 15)
_GRID = np.array([(x, y) for x in _LINE for y in _LINE if x**2 + y**2 < 6.5])  # in standard deviations


@dataclass(frozen=True)
class ResponseMapStep:
    patch: Patch
    loose: Indices
    scatter: Floats  # (loose, 2), standard deviations of the start from the truth
    weights: Floats  # (loose, patch length + 1, 1); about 1 on the landmark and 0 elsewhere

    def check(self, landmarks: int) -> None:
        """Refuse stored arrays that are malformed, or are not for this many landmarks."""
        require_shape("loose", self.loose, None)
        require_range("loose", self.loose, 0, landmarks - 1)
        require_shape("scatter", self.scatter, len(self.loose), 2)
        require_shape("weights", self.weights, len(self.loose), self.patch.length + 1, 1)

    def surroundings(self, image: Pyramid, pose: Floats, points: Floats) -> Surroundings:
        """What the step needs to see about (landmarks, 2) points of the frame, at a 3x3 pose."""
        return self.patch.around(image, pose, self._places(points))

    def move(self, surroundings: Surroundings, points: Floats, pull: float) -> Floats:
        """The new (landmarks, 2) points of the frame. It takes no pull: the next step steadies the shape."""
        places = self._places(points)
        responses = predict_locally(self.weights, surroundings.describe(places))[..., 0]
        best = (RESPONSE_WEIGHT * responses - (_GRID**2).sum(axis=1) / 2).argmax(axis=1)
        moved = points.copy()
        moved[self.loose] = places[np.arange(len(best)), best]
        return moved

    def _places(self, points: Floats) -> Floats:
        return points[self.loose, None] + self.scatter[:, None] * _GRID


def fit_response_steps(
    training_set: TrainingSet, errors: Floats, rng: np.random.Generator
) -> list[ResponseMapStep]:
    """Steps for the landmarks whose (n, landmarks, 2) `errors` are wide. None if there are no such."""
    scatter = np.sqrt((errors**2).mean(axis=0))
    widest = np.argsort(-scatter.max(axis=1))[:MOST_LOOSE]
    loose = widest[scatter[widest].max(axis=1) > LOOSE]
    if not len(loose):
        return []
    scatter, cell = scatter[loose] + 0.01, PATCH.cell / PATCH.span
    shown = draw_views(training_set, (NEAR_STARTS + FAR_STARTS) * len(loose), rng)
    offsets = rng.normal(size=(len(shown), NEAR_STARTS + FAR_STARTS, len(loose), 2))
    offsets[:, :NEAR_STARTS] *= 0.25 * cell
    offsets[:, NEAR_STARTS:] *= 1.5 * scatter
    targets = np.exp(-(offsets**2).sum(axis=-1, keepdims=True) / (2 * (0.6 * cell) ** 2))
    fits, _ = fit_locally(training_set, PATCH, loose, shown, offsets, targets, rng)
    return [ResponseMapStep(PATCH, loose, scatter, weights) for weights in fits]
