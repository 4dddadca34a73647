"""One small regression for each landmark, on the patches seen at offsets from its label."""

from functools import partial

import numpy as np

from models.arrays import Floats, Indices
from models.features.gradients import CHANNELS, Patch
from models.geometry.transforms import apply
from models.learning.augmentation import random_pose, random_stretch, relit
from models.learning.ridge import fit_ridge, predict_held_out
from models.learning.training_set import TrainingSet

VIEWS = (160, 2000)  # the fewest and the most
MOST_PATCHES = 300_000  # in memory at once
PENALTY = 0.003


def draw_views(training_set: TrainingSet, patches_each: int, rng: np.random.Generator) -> Indices:
    """(views,) specimens to show. Larger sets get more views, as far as memory allows."""
    wanted = np.clip(12 * len(training_set), *VIEWS)
    return training_set.draw(min(wanted, max(VIEWS[0] // 4, MOST_PATCHES // patches_each)), rng)


def fit_locally(
    training_set: TrainingSet,
    patch: Patch,
    landmarks: Indices,
    shown: Indices,
    offsets: Floats,
    targets: Floats,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Regress (views, starts, landmarks, k) targets on the patches at (views, starts, landmarks, 2) offsets.

    Gives (fits, landmarks, patch length + 1, k) weights, and the held-out residuals of the targets.
    """
    starts = offsets.shape[1]
    features = np.empty((len(landmarks), len(shown), starts, patch.length), np.float32)
    for view, index in enumerate(shown):
        change = random_pose(rng, 0.12, 8) @ random_stretch(rng, 0.1)
        points = (apply(change, training_set.truths[index, landmarks]) + offsets[view]).swapaxes(0, 1)
        pose = training_set.poses[index] @ np.linalg.inv(change)
        seen = patch.around(training_set.specimens[index].crop, pose, points, partial(relit, rng))
        features[:, view] = seen.describe(points)

    window, fits, residuals = _window(patch), [], np.zeros_like(targets)
    for column, landmark in enumerate(landmarks):
        marked = training_set.marked[shown, landmark]
        # A landmark that no shown view has marked learns from where the mean shape puts it.
        marked = marked if marked.any() else ~marked
        rows = features[column, marked].reshape(-1, patch.length) * window
        wanted = targets[marked, :, column].reshape(len(rows), -1)
        folds = np.repeat(training_set.folds[shown[marked]], starts)
        weights = fit_ridge(rows, wanted, folds, training_set.fold_count, PENALTY)
        misses = predict_held_out(weights, rows, folds) - wanted
        residuals[marked, :, column] = misses.reshape(-1, starts, wanted.shape[1])
        weights[:, :-1] *= window[:, None]
        fits.append(weights)
    return np.stack(fits, axis=1), residuals


def predict_locally(weights: Floats, descriptions: Floats) -> Floats:
    """(landmarks, n, k) from one fit's weights and (landmarks, n, patch length) descriptions."""
    return descriptions @ weights[:, :-1] + weights[:, -1:]


def _window(patch: Patch) -> Floats:
    """Scaling the outer cells down penalises them more: they vary more between objects."""
    line = np.linspace(-1, 1, patch.across) ** 2
    return np.repeat(np.exp(-(line[:, None] + line)), CHANNELS).astype(np.float32)
