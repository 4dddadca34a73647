"""Labels that a model which never saw them disagrees with, in a way that points to a slip."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from models.arrays import Floats
from models.examples import Example, TrainingError
from models.features.gradients import Patch
from models.geometry.transforms import is_marked, span_of
from models.landmarks.confidence import Calibration
from models.landmarks.refine.appearance import fit_appearances
from models.landmarks.report import Point, Slip, Suspect
from models.landmarks.training.fitting import Fit
from models.landmarks.training.mirroring import same_handed
from models.landmarks.training.validation import FOUND, HeldOut, capped_errors
from models.learning.specimens import Specimen, cut_specimens
from models.learning.training_set import TrainingSet

UNUSUAL = 4.0  # times a landmark's usual error
LEAST_ERROR = 0.02  # spans; nearer than this is never a slip
SOUND = 0.5  # held-out error, in percent of the span, that upside-down labels do not reach
TRIALS = 12  # images that are tried upside down


def find_suspects(fit: Fit, names: Sequence[str]) -> list[Suspect]:
    """Slips in single objects. Of the images that `fit` did not hold out, its rival may have.

    The rival lost, so its mere disagreement with a label does not count.
    """
    judged = {held.example.name for held in fit.held_out}
    others = _suspects_of(fit.rival, names) if fit.rival else []
    plain = [each for each in others if each.image not in judged and each.kind != "misplaced"]
    return _suspects_of(fit, names) + plain


def _suspects_of(fit: Fit, names: Sequence[str]) -> list[Suspect]:
    held_out, calibration = fit.held_out, fit.detector.calibration
    errors = np.array([held.errors for held in held_out])
    errors[:, np.isnan(errors).all(axis=0)] = 0  # a rare landmark may be in no held-out image
    usual = np.nanpercentile(errors, 70, axis=0)
    limits = np.maximum(UNUSUAL * usual, LEAST_ERROR)
    believed = [held for held in held_out if calibration.of_object(held.proposal) > 0.5]
    return [suspect for held in believed for suspect in _slips(held, limits, calibration, names)]


def find_upside_down(fit: Fit, specimens: Sequence[Specimen], names: Sequence[str]) -> list[Suspect]:
    """Every object if all labels count y from the wrong edge, or else none."""
    if fit.error < SOUND or not _upside_down(specimens):
        return []
    detail = "All the labels fit their images once y is counted from the other edge."
    return [
        Suspect(
            image=each.example.name,
            object=each.index,
            kind="flipped_y",
            landmarks=[],
            witnesses=_witnesses(each.example.objects[each.index], names),
            detail=detail,
        )
        for each in specimens
    ]


def _upside_down(specimens: Sequence[Specimen]) -> bool:
    """No model of such labels can tell, so the images are asked: they look more alike around the labels
    once these are turned over."""
    heights = {each.example.name: (each.example, each.image_size[1]) for each in specimens}
    trials = list(heights.values())[:: max(1, len(heights) // TRIALS)]
    turned = [replace(e, objects=e.objects * [1, -1] + [0, height - 1]) for e, height in trials]
    try:
        given, other = _resemblance([example for example, _ in trials]), _resemblance(turned)
    except TrainingError:
        return False
    return other > max(1.3 * given, given + 0.1)


def _resemblance(examples: Sequence[Example]) -> float:
    """How much each object looks like those of the other folds, at its labels."""
    rng = np.random.default_rng(0)
    training_set = TrainingSet.of(same_handed(cut_specimens(examples)), rng)
    looks = fit_appearances(training_set, Patch(96, 2, 4, 5), rng)
    objects = zip(
        training_set.specimens, training_set.folds, training_set.poses, training_set.truths, strict=True
    )
    return float(np.mean([looks[1 + fold].likeness(s.crop, pose, at) for s, fold, pose, at in objects]))


def _suspect(
    held: HeldOut, names: Sequence[str], kind: Slip, landmarks: Sequence[int], detail: str
) -> Suspect:
    named, points = [names[landmark] for landmark in landmarks], held.truth[list(landmarks)].tolist()
    return Suspect(
        image=held.example.name,
        object=held.index,
        kind=kind,
        landmarks=named,
        points=points,
        witnesses={} if named else _witnesses(held.truth, names, held.errors),
        detail=detail,
    )


def _witnesses(points: Floats, names: Sequence[str], errors: Floats | None = None) -> dict[str, Point]:
    """Three labels, the worst if that is known, of which mending the object is sure to move one."""
    order = range(len(names)) if errors is None else np.argsort(-errors).tolist()
    marked = [index for index in order if is_marked(points[index])]
    return {names[index]: tuple(points[index].tolist()) for index in marked[:3]}


def _slips(
    held: HeldOut, limits: Floats, calibration: Calibration, names: Sequence[str]
) -> Iterator[Suspect]:
    suspect = partial(_suspect, held, names)
    flipped = held.truth * [1, -1] + [0, held.image_size[1] - 1]
    if np.nanmean(capped_errors(held.points, flipped)) < min(FOUND, 0.4 * np.nanmean(held.errors)):
        yield suspect("flipped_y", [], "The labels fit the image once y is counted from the other edge.")
        return
    distances = cdist(held.truth, held.points) / span_of(held.truth)
    errors = distances.diagonal()
    far = errors > limits
    if far.sum() > max(4, len(names) / 2):
        yield suspect("misplaced", [], "The object was found, but most labels lie elsewhere.")
        return
    for first in np.flatnonzero(far).tolist():
        second = int(distances[first].argmin())
        exchanged = distances[first, second] + distances[second, first] < 0.4 * (
            errors[first] + errors[second]
        )
        if far[first] and exchanged:
            far[[first, second]] = False
            yield suspect(
                "exchanged",
                sorted([first, second]),
                f"{names[first]} and {names[second]} lie at each other's place.",
            )
    far &= (errors > 2 * limits) & (errors > 3 * LEAST_ERROR) & (calibration.of_points(held.cues) > 0.8)
    if far.any():
        which = np.flatnonzero(far).tolist()
        named = ", ".join(names[landmark] for landmark in which)
        yield suspect("misplaced", which, f"{named}: far from where the other images have it.")
