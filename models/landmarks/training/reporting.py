"""Writing the training report from what validation saw."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np

from models.accuracy.agreement import Measuring
from models.accuracy.comparison import CAP, Comparison, Pair
from models.accuracy.errors import capped_mean, landmark_errors
from models.accuracy.intervals import mean_interval, share_interval
from models.accuracy.scores import add_repeats, score
from models.arrays import Floats, Mask
from models.examples import Example, Progress
from models.geometry.transforms import is_marked, span_of
from models.landmarks.model import LandmarkModel
from models.landmarks.report import AlignedExample, CanonicalSpace, HeldOutPart, LandmarkReport
from models.landmarks.training.advice import advise_on_labels
from models.landmarks.training.diagnosis import beats_guess, guess_error, likely_cause, verdict
from models.landmarks.training.fitting import Fit
from models.landmarks.training.screening import LISTED, Screened
from models.landmarks.training.suspects import find_suspects, find_upside_down
from models.learning.specimens import Specimen
from models.learning.training_set import GROUPS_TO_VALIDATE
from models.shapes.curves import Curve, with_even_curves
from models.shapes.fidelity import LEAST_OBJECTS

EXAMPLES_SHOWN = 200
POINTS_SHOWN = 20_000
SUSPECTS_SHOWN = 500
_FEW = " So few give only rough figures: before you publish any, evaluate on further marked images."


def write_report(
    fit: Fit, model: LandmarkModel, data: Screened, measuring: Measuring, progress: Progress
) -> LandmarkReport:
    """Counts come from the training data, and errors from the objects that were held out of it."""
    report = LandmarkReport(
        **_counts([specimen.example for specimen in data.specimens]).model_dump(),
        features=model.features,
        handed=fit.handed,
        twins=_twin_names(fit, model.names),
        validated=fit.training_set.fold_count > 0 and len(fit.held_out) > 0,
        error=None,
        found=None,
        landmarks=[],
        suspects=list(data.suspects),
        canonical=_canonical_space(fit, len(data.specimens)),
        notes=list(data.notes),
    )
    if report.validated:
        report = _with_validation(report, fit, model.names, data, measuring)
    else:
        add_repeats(report, _repeats(data), None, model.names, measuring)
        report.notes.insert(
            0, f"Not validated: that takes marked images of {GROUPS_TO_VALIDATE} groups or more."
        )
    if report.usable:
        # Advice on features would mislead where the data is at fault.
        cause = likely_cause(data.specimens, report)
        report.notes += [cause] if cause else fit.notes
        if report.twins:
            listed = ", ".join(" and ".join(pair) for pair in report.twins[:3])
            more = f", and {len(report.twins) - 3} more pairs" * (len(report.twins) > 3)
            report.notes.append(f"Learned as twins, which change names in a mirror: {listed}{more}.")
        report.more_labels = advise_on_labels(model, data.examples, report, progress)
        report.summary.append(report.more_labels.detail)
    if len(report.suspects) > SUSPECTS_SHOWN:
        report.notes.append(
            f"{len(report.suspects)} labels look wrong. The first {SUSPECTS_SHOWN} are listed."
        )
        del report.suspects[SUSPECTS_SHOWN:]
    return report


def _with_validation(
    report: LandmarkReport, fit: Fit, names: Sequence[str], data: Screened, measuring: Measuring
) -> LandmarkReport:
    unseen = _marked_in_one_group(data.specimens)
    comparison = _comparison(fit, unseen, names, measuring.curves)
    report = report.model_copy(update=dict(score(comparison, names, measuring)))
    report.held_out = part = _counts([held.example for held in fit.held_out])
    report.error = capped_mean(comparison.distances, comparison.spans[:, None])
    report.found, report.landmarks = comparison.found, landmark_errors(comparison, names)
    group_of = {held.example.name: held.example.group for held in fit.held_out}
    errors = 100 * np.minimum(comparison.shares, CAP)
    report.found_interval = share_interval(comparison.found, len(errors))
    by_group = part.groups >= GROUPS_TO_VALIDATE  # else only the images can show how errors vary
    samples = [group_of[image] if by_group else image for image in comparison.images]
    if interval := mean_interval(errors, samples):
        report.error_interval = low, high = interval[0], min(interval[1], 100 * CAP)
        report.summary.append(
            f"On further images like those held out, the capped mean error of "
            f"{report.error.percent_of_span:.2f}% of the span may be from {low:.2f}% to {high:.2f}% "
            "(95% interval)." + " Other groups may differ by more." * (not by_group)
        )
    add_repeats(report, _repeats(data), comparison, names, measuring)
    report.guess = guess_error(fit.held_out, data.specimens)
    if once := list(compress(names, unseen)):
        report.notes.append(
            f"No error is given for {', '.join(once[:LISTED])}: a landmark that is marked in only one image "
            "or group cannot be held out. Mark it in more images."
        )
    which = (
        f"all {part.images:,}"
        if part.images == report.images
        else f"{part.images:,} of the {report.images:,}"
    )
    report.summary.insert(
        0,
        f"Measured on {which} marked images ({part.groups:,} group{'s' * (part.groups != 1)}), "
        "each by a model that had not seen "
        + ("its group." if fit.by_group else "it, but had seen others of its group, which flatters.")
        + _FEW * (part.objects < LEAST_OBJECTS),
    )
    report.usable = beats_guess(report.error, report.guess)
    report.suspects += find_upside_down(fit, data.specimens, names) or (
        find_suspects(fit, names) if report.usable else []
    )
    if not report.usable:
        report.problem = verdict(report.error, report.guess, likely_cause(data.specimens, report))
        report.notes.insert(0, report.problem)
    return report


def _repeats(data: Screened) -> dict[str, tuple[Floats, ...]]:
    return {example.name: example.repeats for example in data.examples}


def _twin_names(fit: Fit, names: Sequence[str]) -> list[tuple[str, str]]:
    twins = [] if fit.training_set.twins is None else fit.training_set.twins.tolist()
    return [(names[own], names[twin]) for own, twin in enumerate(twins) if own < twin]


def _marked_in_one_group(specimens: Sequence[Specimen]) -> Mask:
    """(landmarks,): all that a model knows of these comes from the labels that would be held out."""
    by_group: dict[str, Mask] = defaultdict(lambda: np.zeros(len(specimens[0].points), bool))
    for specimen in specimens:
        by_group[specimen.example.group] |= is_marked(specimen.points)
    return np.asarray(np.sum(list(by_group.values()), axis=0) < 2)


def _comparison(fit: Fit, left_out: Mask, names: Sequence[str], curves: Sequence[Curve]) -> Comparison:
    pairs = []
    for held in fit.held_out:
        found = fit.detector.detection_of(held.proposal, held.points, held.cues, held.image_size)
        pairs.append(
            Pair(
                held.example.name,
                held.image_size,
                span_of(held.truth),
                np.where(left_out[:, None], np.nan, held.truth),
                with_even_curves(held.points, found.visible, names, curves),
                found.visible,
                found.confidence,
            )
        )
    return Comparison.of((pair for pair in pairs if is_marked(pair.truth).any()), names, curves)


def _counts(examples: Sequence[Example]) -> HeldOutPart:
    """Of each object's example."""
    images, groups = {example.name for example in examples}, {example.group for example in examples}
    return HeldOutPart(images=len(images), objects=len(examples), groups=len(groups))


def _canonical_space(fit: Fit, objects: int) -> CanonicalSpace:
    frame = fit.training_set.frame
    # Reflected copies follow the real specimens, so they are never reached.
    shown = fit.training_set.specimens[: min(objects, EXAMPLES_SHOWN, POINTS_SHOWN // len(frame.shape))]
    examples = []
    for specimen in shown:
        points = frame.align(specimen.points)[1].round(4)
        placed = [
            (x, y) if marked else None for (x, y), marked in zip(points, is_marked(points), strict=True)
        ]
        examples.append(AlignedExample(image=specimen.example.name, points=placed))
    return CanonicalSpace(mean=frame.shape.round(4).tolist(), examples=examples)
