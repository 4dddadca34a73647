"""From specimens to a finder, with what validation saw on the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.examples import Progress, no_progress, part_of
from models.landmarks.cohort import Cohort
from models.landmarks.deep_locator import DeepLocator, fit_deep_locators
from models.landmarks.finder import Finder, Locator
from models.landmarks.locator import fit_gradient_locators
from models.landmarks.mirroring import is_handed, same_handed, twin_copies
from models.landmarks.polisher import fit_polishers
from models.landmarks.specimens import Specimen
from models.landmarks.validation import HeldOut, choose_pull, fit_calibration, hold_out, weigh_polishing

COVERS, DEEP_COVERS = 96, 24  # partly covered objects that calibration looks at; deep ones take longer


@dataclass(frozen=True)
class Fit:
    finder: Finder
    cohort: Cohort  # of one hand, and with reflected copies if the object is symmetric
    handed: bool
    held_out: list[HeldOut]  # not truly held out where `cohort.fold_count` is 0
    notes: tuple[str, ...] = ()

    @property
    def error(self) -> float:
        """The held-out error, in percent of the span."""
        return 100 * float(np.nanmean([held.errors for held in self.held_out]))


def gather_cohort(
    specimens: Sequence[Specimen], rng: np.random.Generator, handed: bool | None = None
) -> tuple[Cohort, bool | None]:
    """The cohort, and whether the object is handed, if that is known yet.

    A caller who knows gives specimens of one hand. Otherwise a symmetric object gains reflected copies.
    """
    if handed is not None:
        return Cohort.of(specimens, rng), handed
    cohort = Cohort.of(same_handed(specimens), rng)
    if copies := twin_copies(cohort, rng):
        cohort = Cohort.of(cohort.specimens, rng, copies)
    return cohort, False if copies else None


def fit_finder(
    specimens: Sequence[Specimen],
    rng: np.random.Generator,
    progress: Progress = no_progress,
    handed: bool | None = None,
) -> Fit:
    progress(0.0, "aligning")
    cohort, handed = gather_cohort(specimens, rng, handed)

    progress(0.05, "learning the pose search")
    locators, errors = fit_gradient_locators(cohort, rng)
    if handed is None:
        handed = is_handed(cohort, locators, rng)
    if not handed:
        locators = [locator.one_handed() for locator in locators]
    return _complete(cohort, locators, errors, handed, rng, part_of(progress, 0.4, 1.0))


def fit_deep_finder(cohort: Cohort, handed: bool | None, rng: np.random.Generator, progress: Progress) -> Fit:
    locators, errors = fit_deep_locators(cohort, handed, rng, part_of(progress, 0.0, 0.7))
    return _complete(cohort, locators, errors, locators[0].handed, rng, part_of(progress, 0.7, 1.0))


def _complete(
    cohort: Cohort,
    locators: Sequence[Locator],
    errors: Floats,
    handed: bool,
    rng: np.random.Generator,
    progress: Progress,
) -> Fit:
    """What follows the locators, whichever features they use."""
    progress(0.0, "learning the refiner")
    polishers = fit_polishers(cohort, errors, rng)
    deep = isinstance(locators[0], DeepLocator)
    if cohort.fold_count and not deep:
        polishers = choose_pull(cohort, locators, polishers, rng)
    held_out = hold_out(cohort, locators, polishers, part_of(progress, 0.5, 0.85))
    # The cascade is always polished: its folds share a mean shape, so on a few images it seems too good.
    if cohort.fold_count and deep:
        polishers, held_out = weigh_polishing(polishers, held_out)

    progress(0.85, "calibrating")
    calibration = fit_calibration(cohort, locators, polishers, held_out, DEEP_COVERS if deep else COVERS, rng)
    return Fit(Finder(locators[0], polishers[0], calibration), cohort, handed, held_out)
