"""How much the image at each landmark looks like that landmark."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, require_shape
from models.features.gradients import Patch
from models.geometry.pyramid import Pyramid
from models.learning.augmentation import random_pose
from models.learning.training_set import TrainingSet
from models.learning.whitening import main_axes

VIEWS = 80
BACKGROUND_VIEWS = 40
DIMENSIONS = 96  # the directions in which random patches vary most


@dataclass(frozen=True)
class Appearance:
    """A mean patch for each landmark, compared by cosine in a space where random patches are white."""

    patch: Patch
    whitening: Floats  # (length, dimensions)
    templates: Floats  # (landmarks, dimensions), whitened unit vectors

    def check(self, landmarks: int) -> None:
        """Refuse stored arrays that are malformed, or are not for this many landmarks."""
        require_shape("whitening", self.whitening, self.patch.length, None)
        require_shape("templates", self.templates, landmarks, self.whitening.shape[1])

    def likeness(self, image: Pyramid, pose: Floats, points: Floats) -> Floats:
        """From -1 to 1 for each of the (landmarks, 2) points of the frame; about 0 on anything else."""
        return self.likeness_of(self.patch.describe(image, pose, points))

    def likeness_of(self, descriptions: Floats) -> Floats:
        """(..., landmarks) likeness of (..., landmarks, patch length) descriptions."""
        return np.einsum("...ld,ld->...l", _unit(descriptions @ self.whitening), self.templates)


def fit_appearances(training_set: TrainingSet, patch: Patch, rng: np.random.Generator) -> list[Appearance]:
    """The appearance of all the specimens, then without each fold."""
    background = np.concatenate(
        [
            patch.describe(
                training_set.specimens[index].crop,
                training_set.poses[index] @ random_pose(rng, 0.3, 360),
                rng.uniform(-0.5, 0.5, (64, 2)),
            )
            for index in training_set.draw(BACKGROUND_VIEWS, rng)
        ]
    )
    # Each patch loses its own mean, so that a blank one is like nothing, however plain the landmark.
    background -= background.mean(axis=1, keepdims=True)
    variances, axes = main_axes(background, DIMENSIONS)
    whitening = axes / np.sqrt(variances)
    whitening -= whitening.mean(axis=0)

    sums = np.zeros(
        (1 + training_set.fold_count, len(training_set.frame.shape), whitening.shape[1]), np.float32
    )
    subsets = training_set.subsets
    for index in training_set.draw(max(VIEWS, min(len(training_set), 4 * VIEWS)), rng):
        pose = training_set.poses[index] @ random_pose(rng, 0.01, 1, 0.004)
        seen = patch.describe(training_set.specimens[index].crop, pose, training_set.truths[index])
        sums[subsets[:, index]] += _unit(seen @ whitening) * training_set.marked[index, :, None]
    return [Appearance(patch, whitening, _unit(total)) for total in sums]


def _unit(vectors: Floats) -> Floats:
    return vectors / (np.sqrt(np.einsum("...d,...d->...", vectors, vectors))[..., None] + 1e-6)
