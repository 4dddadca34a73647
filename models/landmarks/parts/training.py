"""Which features a model's candidates use."""

import numpy as np

from models.examples import Progress, no_progress
from models.landmarks.locator import Locator
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts.dense_detector import DenseMixtures
from models.landmarks.parts.dense_training import fit_dense_mixtures
from models.landmarks.parts.gabor_detector import GaborPartDetector
from models.landmarks.parts.gabor_training import fit_gabor_parts
from models.learning.training_set import TrainingSet

Parts = GaborPartDetector | DenseMixtures  # as stored; `using` makes a PartDetector of either


def fit_parts(
    training_set: TrainingSet,
    locator: Locator,
    options: LandmarkOptions,
    rng: np.random.Generator,
    progress: Progress = no_progress,
) -> Parts:
    """On the locator's own features if it has dense ones, unless an option asks for the Gabor method."""
    usual = LandmarkOptions()
    if locator.dense_features and (options.gabor, options.transform) == (usual.gabor, usual.transform):
        return fit_dense_mixtures(training_set, locator.dense_features, locator.sizes, rng, progress)
    shape = training_set.frame.shape
    return fit_gabor_parts(training_set.specimens, shape, locator.sizes, options, rng, progress)
