"""From specimens to a finder, with what validation saw on the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.examples import Progress, no_progress, part_of
from models.landmarks.cohort import Cohort
from models.landmarks.finder import Finder
from models.landmarks.locator import fit_gradient_locators
from models.landmarks.mirroring import is_handed, same_handed, twin_copies
from models.landmarks.polisher import fit_polishers
from models.landmarks.specimens import Specimen
from models.landmarks.validation import HeldOut, fit_calibration, hold_out


@dataclass(frozen=True)
class Fit:
    finder: Finder
    cohort: Cohort  # of one hand, and with reflected copies if the object is symmetric
    handed: bool
    held_out: list[HeldOut]  # not truly held out where `cohort.fold_count` is 0


def fit_finder(
    specimens: Sequence[Specimen], rng: np.random.Generator, progress: Progress = no_progress
) -> Fit:
    progress(0.0, "aligning")
    cohort = Cohort.of(same_handed(specimens), rng)
    if copies := twin_copies(cohort, rng):
        cohort = Cohort.of([*cohort.specimens, *copies], rng)

    progress(0.05, "learning the pose search")
    locators, errors = fit_gradient_locators(cohort, rng)
    handed = not copies and is_handed(cohort, locators, rng)
    if not handed:
        locators = [locator.one_handed() for locator in locators]

    progress(0.4, "learning the refiner")
    polishers = fit_polishers(cohort, errors, rng)
    held_out = hold_out(cohort, locators, polishers, part_of(progress, 0.7, 0.9))

    progress(0.9, "calibrating")
    calibration = fit_calibration(cohort, locators, polishers, held_out, rng)
    return Fit(Finder(locators[0], polishers[0], calibration), cohort, handed, held_out)
