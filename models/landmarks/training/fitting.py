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
from models.landmarks.training.mirroring import is_handed, same_handed, twin_copies
from models.landmarks.training.validation import (
    HeldOut,
    choose_pull,
    fit_calibration,
    hold_out,
    weigh_refinement,
)
from models.learning.specimens import Specimen
from models.learning.training_set import TrainingSet

COVERS, DEEP_COVERS = 96, 24  # partly covered objects that calibration looks at; deep ones take longer


@dataclass(frozen=True)
class Fit:
    detector: LandmarkDetector
    training_set: TrainingSet  # of one hand, and with reflected copies if the object is symmetric
    handed: bool
    held_out: list[HeldOut]  # not truly held out where `training_set.fold_count` is 0
    notes: tuple[str, ...] = ()

    @property
    def error(self) -> float:
        """The held-out error, in percent of the span."""
        return 100 * float(np.nanmean([held.errors for held in self.held_out]))


def gather_training_set(
    specimens: Sequence[Specimen], rng: np.random.Generator, handed: bool | None = None
) -> tuple[TrainingSet, bool | None]:
    """The training set, and whether the object is handed, if that is known yet.

    A caller who knows gives specimens of one hand. Otherwise a symmetric object gains reflected copies.
    """
    if handed is not None:
        return TrainingSet.of(specimens, rng), handed
    training_set = TrainingSet.of(same_handed(specimens), rng)
    if copies := twin_copies(training_set, rng):
        training_set = TrainingSet.of(training_set.specimens, rng, copies)
    return training_set, False if copies else None


def fit_gradient_detector(
    specimens: Sequence[Specimen],
    rng: np.random.Generator,
    progress: Progress = no_progress,
    handed: bool | None = None,
) -> Fit:
    progress(0.0, "aligning")
    training_set, handed = gather_training_set(specimens, rng, handed)

    progress(0.05, "learning the pose search")
    locators, errors = fit_gradient_locators(training_set, rng)
    if handed is None:
        handed = is_handed(training_set, locators, rng)
    if not handed:
        locators = [locator.one_handed() for locator in locators]
    return _complete(training_set, locators, errors, handed, rng, part_of(progress, 0.4, 1.0))


def fit_dinov2_detector(
    training_set: TrainingSet, handed: bool | None, rng: np.random.Generator, progress: Progress
) -> Fit:
    locators, errors = fit_dinov2_locators(training_set, handed, rng, part_of(progress, 0.0, 0.7))
    return _complete(training_set, locators, errors, locators[0].handed, rng, part_of(progress, 0.7, 1.0))


def _complete(
    training_set: TrainingSet,
    locators: Sequence[Locator],
    errors: Floats,
    handed: bool,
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
    return Fit(LandmarkDetector(locators[0], refiners[0], calibration), training_set, handed, held_out)
