"""From specimens to a detector, with what validation saw on the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.examples import Progress, no_progress, part_of
from models.landmarks.detector import LandmarkDetector
from models.landmarks.dinov2.locator import Dinov2Locator, fit_dinov2_locators
from models.landmarks.gradient.locator import fit_gradient_locators
from models.landmarks.locator import Locator
from models.landmarks.refine.refiner import fit_refiners
from models.landmarks.training.validation import (
    HeldOut,
    choose_pull,
    fit_calibration,
    hold_out,
    weigh_refinement,
)
from models.learning.training_set import TrainingSet

COVERS, DEEP_COVERS = 96, 24  # partly covered objects that calibration looks at; deep ones take longer


@dataclass(frozen=True)
class Fit:
    detector: LandmarkDetector
    training_set: TrainingSet  # of one hand, and with reflected copies if the object is symmetric
    held_out: list[HeldOut]  # not truly held out where `training_set.fold_count` is 0
    notes: tuple[str, ...] = ()

    @property
    def handed(self) -> bool:
        """Whether mirror images are searched for."""
        return self.training_set.prior.handed

    @property
    def error(self) -> float:
        """The held-out error, in percent of the span."""
        return 100 * float(np.nanmean([held.errors for held in self.held_out]))


def fit_gradient_detector(
    training_set: TrainingSet, rng: np.random.Generator, progress: Progress = no_progress
) -> Fit:
    progress(0.0, "learning the pose search")
    locators, errors = fit_gradient_locators(training_set, rng)
    return _complete(training_set, locators, errors, rng, part_of(progress, 0.4, 1.0))


def fit_dinov2_detector(training_set: TrainingSet, rng: np.random.Generator, progress: Progress) -> Fit:
    locators, errors = fit_dinov2_locators(training_set, rng, part_of(progress, 0.0, 0.7))
    return _complete(training_set, locators, errors, rng, part_of(progress, 0.7, 1.0))


def _complete(
    training_set: TrainingSet,
    locators: Sequence[Locator],
    errors: Floats,
    rng: np.random.Generator,
    progress: Progress,
) -> Fit:
    """What follows the locators, whichever features they use."""
    progress(0.0, "learning the refiner")
    refiners = fit_refiners(training_set, errors, rng)
    deep = isinstance(locators[0], Dinov2Locator)
    if training_set.fold_count and not deep:
        refiners = choose_pull(training_set, locators, refiners, rng)
    held_out = hold_out(training_set, locators, refiners, part_of(progress, 0.5, 0.85))
    # The cascade is always refined: its folds share a mean shape, so on a few images it seems too good.
    if training_set.fold_count and deep:
        refiners, held_out = weigh_refinement(refiners, held_out)

    progress(0.85, "calibrating")
    calibration = fit_calibration(
        training_set, locators, refiners, held_out, DEEP_COVERS if deep else COVERS, rng
    )
    return Fit(LandmarkDetector(locators[0], refiners[0], calibration), training_set, held_out)
