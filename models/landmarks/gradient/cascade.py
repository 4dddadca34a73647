"""From a rough pose to all landmarks: regressions that each see the whole object."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from models.arrays import Floats, Indices, require_range, require_shape
from models.features.gradients import Patch
from models.geometry.frame import Frame
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply
from models.learning.augmentation import occluded, random_bends, random_pose, random_stretch, relit
from models.learning.ridge import fit_ridge, predict, predict_held_out
from models.learning.training_set import TrainingSet

PATCHES = (Patch(48, 2, 4, 4), Patch(64, 2, 4, 4), Patch(128, 3, 6, 4))
ANCHORS = 24
STARTS = (800, 4000)  # the fewest and the most
COVERED = 0.15  # share of the views in which something hides a part of the object
PENALTY = 0.003
BENDS = 1.3  # of the usual error, added to the starts


@dataclass(frozen=True)
class ShapeStep:
    """One linear map from the patches at a few anchor landmarks to a move of every landmark."""

    patch: Patch
    anchors: Indices
    weights: Floats  # (anchors * patch length + 1, landmarks * 2)

    def check(self, landmarks: int) -> None:
        """Refuse stored arrays that are malformed, or are not for this many landmarks."""
        require_shape("anchors", self.anchors, None)
        require_range("anchors", self.anchors, 0, landmarks - 1)
        require_shape("weights", self.weights, len(self.anchors) * self.patch.length + 1, landmarks * 2)

    def move(self, frame: Frame, image: Pyramid, points: Floats, mirrored: bool) -> Floats:
        """The (landmarks, 2) points in the image, after this step."""
        pose, current = frame.align(points, mirrored)
        features = self.patch.describe(image, pose, current[self.anchors]).ravel()
        return apply(pose, current + predict(self.weights, features).reshape(-1, 2))


def spread_landmarks(shape: Floats, count: int) -> Indices:
    """Up to `count` indices into the (landmarks, 2) shape, each the farthest from those before it."""
    distances = cdist(shape, shape)
    chosen = [int(distances.sum(axis=1).argmin())]
    while len(chosen) < min(count, len(shape)):
        chosen.append(int(distances[chosen].min(axis=0).argmax()))
    return np.array(chosen)


def fit_cascades(
    training_set: TrainingSet, rng: np.random.Generator
) -> tuple[list[tuple[ShapeStep, ...]], Floats]:
    """The cascades, and a sample of the (n, landmarks, 2) errors that they leave on held-out objects."""
    shape = training_set.frame.shape
    anchors = spread_landmarks(shape, ANCHORS)
    shown = training_set.draw(np.clip(6 * len(training_set), *STARTS), rng)
    starts = np.array([apply(random_pose(rng, 0.09, 7, 0.04), shape) for _ in shown])
    steps = []
    for patch in PATCHES:
        views = [
            _training_view(training_set, patch, anchors, *pair, rng)
            for pair in zip(shown, starts, strict=True)
        ]
        features, moves = (np.array(column) for column in zip(*views, strict=True))
        folds = training_set.folds[shown]
        weights = fit_ridge(features, moves, folds, training_set.fold_count, PENALTY)
        steps.append([ShapeStep(patch, anchors, fit) for fit in weights])
        errors = (predict_held_out(weights, features, folds) - moves).reshape(len(shown), -1, 2)
        starts = training_set.truths[shown] + _varied(errors, folds, shape, rng)
    return list(zip(*steps, strict=True)), errors


def _training_view(
    training_set: TrainingSet,
    patch: Patch,
    anchors: Indices,
    index: int,
    start: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """What a step sees from `start`, and the move that it should make."""
    to_start, current = training_set.frame.align(start)
    to_start = random_stretch(rng, 0.04) @ to_start
    pose, retouch = (
        training_set.poses[index] @ to_start,
        partial(occluded if rng.random() < COVERED else relit, rng),
    )
    seen = patch.around(training_set.specimens[index].crop, pose, current[anchors], retouch)
    move = apply(np.linalg.inv(to_start), training_set.truths[index]) - current
    return seen.describe(current[anchors]).ravel(), move.ravel()


def _varied(errors: Floats, folds: Indices, shape: Floats, rng: np.random.Generator) -> Floats:
    """Half the errors change owners, or the next step would learn each image's own error by heart.

    They stay in their fold: a fit that had practised on a held-out image's error would flatter the report.
    """
    count = len(errors)
    borrowed = np.empty_like(errors)
    borrowed[np.argsort(folds)] = errors[np.lexsort([rng.random(count), folds])]
    borrowed *= rng.choice([-1, 1], (count, 1, 1))
    mixed = np.where(rng.random((count, 1, 1)) < 0.5, errors, borrowed)
    return mixed + BENDS * np.median(np.abs(errors)) * random_bends(rng, shape, count)
