"""Which locator a model uses: the one asked for, or the quickest that validation shows to be good."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from models.examples import Example, Progress, no_progress, part_of
from models.features.backbones import BackboneMissingError
from models.geometry.hands import Hands
from models.landmarks.locators import METHODS
from models.landmarks.options import Features
from models.landmarks.training.fitting import Fit, fit_detector
from models.landmarks.training.mirroring import gather_training_set
from models.learning.specimens import Specimen
from models.learning.training_set import FOLDS, TrainingSet

NEGLIGIBLE = 1.0  # held-out error, in percent of the span, that leaves too little to gain
STEADY = 3.5  # and up to which it may be the labels' own noise
POOR = 4.0  # from which objects may differ so much in looks that DINOv2 does best
MISS = 4.0  # times a landmark's median error
MOST_MISSED = 0.06  # share of the points that may be so far off
# A locator's error over that of the best so far, below which it takes over. The network is validated before
# its last steps, so a tie with gradients goes to it. DINOv2 knows more looks than a few images can test.
TO_BEAT: dict[Features, float] = {"gradient": 1.1, "dinov2": 0.85}
LEAST_IMAGES = 6  # to choose by, where they come from too few groups to validate on


def fit_chosen(
    specimens: Sequence[Specimen],
    features: Features | None,
    rng: np.random.Generator,
    progress: Progress = no_progress,
    hands: Hands | None = None,
    upright: bool | None = None,
    empty: Sequence[Example] = (),
) -> Fit:
    """Fit with `features`, or choose them and say why in the notes. `empty` images hold no object."""
    progress(0.0, "aligning")
    given = replace(gather_training_set(specimens, rng, hands, upright), empty=empty)
    training_set = _with_folds(given)
    if features:
        fit = fit_detector(METHODS[features], training_set, rng, progress)
        if features == "gradient" and training_set.fold_count and fit.error > POOR:
            fit = _noted(
                fit, f"{_result(fit)} To try the network and DINOv2, train without the option `features`."
            )
    else:
        fit = _choose(training_set, rng, progress)
    return replace(fit, training_set=given)


def _with_folds(training_set: TrainingSet) -> TrainingSet:
    """One group's images are too alike for an honest report, but runs of them serve to choose by."""
    names, images = np.unique(
        [specimen.example.name for specimen in training_set.specimens], return_inverse=True
    )
    if training_set.fold_count or len(names) < LEAST_IMAGES:
        return training_set
    return replace(training_set, folds=images * FOLDS // len(names), fold_count=FOLDS)


def _choose(training_set: TrainingSet, rng: np.random.Generator, progress: Progress) -> Fit:
    # How long the whole takes is not known yet. Mostly it is this alone, or ten times as long.
    best = first = fit_detector(METHODS["gradient"], training_set, rng, part_of(progress, 0.0, 0.2))
    if not training_set.fold_count:
        return _noted(best, "Without validation to choose by, gradient features were used.")
    if _is_steady(best):
        return _noted(best, f"{_result(best)} They were kept, and the network and DINOv2 not tried.")
    alone = all(specimen.index == 0 for specimen in training_set.specimens)
    rivals: list[Features] = ["dinov2", "network"] if alone and best.error > POOR else ["network"]
    notes, ends = [_result(best)], np.cumsum([0, *(METHODS[features].effort for features in rivals)])
    for features, (start, end) in zip(rivals, pairwise(0.2 + 0.8 * ends / ends[-1]), strict=True):
        try:
            fit = fit_detector(METHODS[features], training_set, rng, part_of(progress, start, end))
        except BackboneMissingError as missing:
            notes.append(
                f"Training could not try {METHODS[features].name}, which may do much better. {missing}"
            )
            continue
        notes.append(_result(fit))
        best = fit if _beats(fit, best) else best
        if _is_steady(best):
            break
    best = best if best is first else replace(best, rival=first)
    return _noted(best, " ".join([*notes, f"The model uses {METHODS[best.detector.features].name}."]))


def _is_steady(fit: Fit) -> bool:
    """Whether its errors are like the noise of labels: small, and with few gross misses."""
    errors = 100 * np.ma.masked_invalid([held.errors for held in fit.held_out])
    missed = (errors > np.maximum(MISS * np.ma.median(errors, axis=0), 2 * NEGLIGIBLE)).mean()
    return bool(fit.error < NEGLIGIBLE or (fit.error < STEADY and missed < MOST_MISSED))


def _beats(fit: Fit, other: Fit) -> bool:
    """On the images that both held out. As a few may hide the other's misses, its others count too."""
    images = {held.example.name for held in fit.held_out}
    same = replace(other, held_out=[held for held in other.held_out if held.example.name in images])
    return fit.error < TO_BEAT[other.detector.features] * max(same.error, (same.error + other.error) / 2)


def _result(fit: Fit) -> str:
    return f"With {METHODS[fit.detector.features].name} the held-out error is {fit.error:.1f}% of the span."


def _noted(fit: Fit, note: str) -> Fit:
    return replace(fit, notes=(*fit.notes, note))
