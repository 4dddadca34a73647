"""From a training set to a detector, with what validation saw on the way."""

from dataclasses import dataclass

import numpy as np

from models.examples import Progress, no_progress, part_of
from models.landmarks.detector import LandmarkDetector
from models.landmarks.locators import Method
from models.landmarks.refine.refiner import fit_refiners
from models.landmarks.training.calibration import fit_calibration, learn_visibility
from models.landmarks.training.validation import HeldOut, choose_pull, hold_out, weigh_refinement
from models.learning.training_set import TrainingSet


@dataclass(frozen=True)
class Fit:
    detector: LandmarkDetector
    training_set: TrainingSet  # of one hand, and with reflected copies if the object is symmetric
    held_out: list[HeldOut]  # not truly held out where `training_set.fold_count` is 0
    notes: tuple[str, ...] = ()
    rival: "Fit | None" = None  # another that was tried, and that held out every image
    by_group: bool = True  # false if the model that validated saw other images of the held-out groups

    @property
    def handed(self) -> bool:
        """Whether mirror images are searched for."""
        return self.training_set.prior.handed

    @property
    def error(self) -> float:
        """The held-out error, capped, in percent of the span."""
        return 100 * float(np.nanmean([held.errors for held in self.held_out]))


def fit_detector(
    method: Method, training_set: TrainingSet, rng: np.random.Generator, progress: Progress = no_progress
) -> Fit:
    """Fit a locator and its refiner, validate them, and calibrate on what that showed."""
    if method.backbone:
        method.backbone.weights(part_of(progress, 0.0, 0.01))
    located = method.effort / (method.effort + 1.5)
    locators, errors = method.fit(training_set, rng, part_of(progress, 0.01, located))
    progress = part_of(progress, located, 1.0)

    progress(0.0, "learning the refiner")
    refiners = fit_refiners(training_set, errors, method.is_rough, rng)
    if training_set.fold_count and method.is_rough:
        refiners = choose_pull(training_set, locators, refiners, rng)
    held_out = hold_out(training_set, locators, refiners, part_of(progress, 0.5, 0.85))
    if not method.is_rough:
        refiners, held_out = weigh_refinement(refiners, held_out)

    progress(0.85, "calibrating")
    calibration = fit_calibration(training_set, locators, refiners, held_out, method, rng)
    visibility = learn_visibility(training_set, held_out, calibration)
    return Fit(LandmarkDetector(locators[0], refiners[0], calibration, visibility), training_set, held_out)
