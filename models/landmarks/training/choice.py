"""Which locator a model uses: the one asked for, or the quickest that validation shows to be good."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from models.examples import Progress, no_progress, part_of
from models.features.backbones import BackboneMissingError
from models.landmarks.locators import METHODS
from models.landmarks.options import Features
from models.landmarks.training.diagnosis import ACCURATE
from models.landmarks.training.fitting import Fit, fit_detector
from models.landmarks.training.retraining import Parent, fit_from
from models.learning.training_set import TrainingSet

NEGLIGIBLE = 1.0  # held-out error, in percent of the span, that leaves too little to gain
POOR = 3.5  # and from which it is more than the labels' own noise
WORTHWHILE = 0.15  # share of the error that a slower locator must be able to remove
UNFINISHED = 0.95  # the finished network's error over that which is validated, before its last steps


def fit_chosen(
    given: TrainingSet,
    features: Features | None,
    rng: np.random.Generator,
    progress: Progress = no_progress,
    parent: Parent | None = None,
    for_video: bool = False,
) -> Fit:
    """Fit as the `parent` was, or with `features`, or choose them. The notes say which, and why."""
    training_set = given.with_folds()
    fit = fit_from(parent, training_set, rng, progress) if parent else ""
    if isinstance(fit, str):
        notes = (f"Training started from nothing, as {fit}.",) if fit else ()
        if features:
            fit = fit_detector(METHODS[features], training_set, rng, progress)
        else:
            fit = _choose(training_set, for_video, rng, progress)
        fit = replace(fit, notes=notes + fit.notes)
    if features == "gradient" and training_set.fold_count and fit.error > POOR:
        fit = _noted(
            fit, f"{_result(fit)} To try the network and DINOv2, train without the option `features`."
        )
    return replace(fit, training_set=given)


def _choose(training_set: TrainingSet, for_video: bool, rng: np.random.Generator, progress: Progress) -> Fit:
    """The locators in the order of their speed in detection. A slower one must be clearly better."""
    # How long the whole takes is not known yet. Mostly it is this alone, or ten times as long.
    best = first = fit_detector(METHODS["gradient"], training_set, rng, part_of(progress, 0.0, 0.2))
    if not training_set.fold_count:
        return _noted(best, "Without validation to choose by, gradient features were used.")
    if _is_steady(best):
        return _noted(best, f"{_result(best)} They were kept, and the network and DINOv2 not tried.")
    notes, tried = [_result(best)], [first]
    rivals: dict[Features, Progress] = {"network": part_of(progress, 0.2, 0.85)}
    if not for_video and all(specimen.index == 0 for specimen in training_set.specimens):
        rivals["dinov2"] = part_of(progress, 0.85, 1.0)
    for features, own_progress in rivals.items():
        if features == "dinov2" and (first.error < POOR or _expected(best, tried) < ACCURATE):
            break
        try:
            tried.append(fit := fit_detector(METHODS[features], training_set, rng, own_progress))
        except BackboneMissingError as missing:
            notes.append(
                f"Training could not try {METHODS[features].name}, which may do much better. {missing}"
            )
            continue
        notes.append(_result(fit))
        best = _preferred(tried)
    notes += [*_reasons(best, tried), f"The model uses {METHODS[best.detector.features].name}."]
    return _noted(best if best is first else replace(best, rival=first), " ".join(notes))


def _preferred(tried: Sequence[Fit]) -> Fit:
    best, *slower = tried
    for fit in slower:
        if _expected(fit, tried) < (1 - WORTHWHILE / 2) * _expected(best, tried):
            best = fit
    return best


def _is_steady(fit: Fit) -> bool:
    """Whether its errors are like the noise of labels: small, and with little of them from gross misses."""
    errors = 100 * np.ma.masked_invalid([held.errors for held in fit.held_out])
    without_misses = np.minimum(errors, np.maximum(3 * np.ma.median(errors, axis=0), ACCURATE)).mean()
    return bool(
        fit.error < NEGLIGIBLE or (fit.error < POOR and without_misses > (1 - WORTHWHILE) * fit.error)
    )


def _expected(
    fit: Fit,
    tried: Sequence[Fit],
    *,
    between: float = 0.8,  # the network's usual error, over the geometric mean of the other two locators'
    doubt: float = 0.55,  # in the log of one image's error
) -> float:
    """The finished model's error on all the images.

    The network holds out a few, which may be easier or harder than the rest. Another locator shows which,
    and about half of that carries over. Within the doubt that remains, the other two together say more.
    """
    others = [each for each in tried if len(each.held_out) > len(fit.held_out)]
    if not others:
        return fit.error
    images, whole = {held.example.name for held in fit.held_out}, others[-1]
    same = replace(whole, held_out=[held for held in whole.held_out if held.example.name in images])
    error = UNFINISHED * fit.error * (whole.error / max(same.error, 1e-6)) ** 0.5
    if len(others) == 1:
        return float(error)
    usual, leeway = between * np.sqrt(others[0].error * whole.error), np.exp(doubt / np.sqrt(len(images)))
    return float(np.clip(usual, error / leeway, error * leeway))


def _reasons(best: Fit, tried: Sequence[Fit]) -> Iterator[str]:
    """Why `best` is kept, where another's held-out error is lower."""
    if all(best.error <= fit.error for fit in tried):
        return
    for fit in tried:
        if (expected := _expected(fit, tried)) != fit.error:
            yield (
                f"Only a few images were held out for {METHODS[fit.detector.features].name}. "
                f"On the whole set, about {expected:.1f}% is expected of it."
            )
    if any(_expected(fit, tried) < _expected(best, tried) for fit in tried):
        yield "Where errors are this close, the quicker one is kept."


def _result(fit: Fit) -> str:
    return f"With {METHODS[fit.detector.features].name} the held-out error is {fit.error:.1f}% of the span."


def _noted(fit: Fit, note: str) -> Fit:
    return replace(fit, notes=(*fit.notes, note))
