"""The figures that training and evaluation reports share, and their wording."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from pydantic import BaseModel, Field

from models.accuracy.agreement import Agreement, Measuring, agreements
from models.accuracy.comparison import Comparison
from models.accuracy.errors import Error, ErrorFigures, error_figures
from models.accuracy.repeats import Repeats, compare_repeats
from models.arrays import Floats
from models.shapes.fidelity import ShapeFidelity, shape_fidelity
from models.shapes.measurer import Measurer

SHRUNK = 0.9  # a slope below which the report warns
_ON_CURVES = "A point on a curve is measured to the labelled curve, and not along it."


class Scores(BaseModel):
    errors: ErrorFigures | None = None
    shape: ShapeFidelity | None = None
    measurements: list[Agreement] = []
    repeats: Repeats | None = None
    summary: list[str] = Field(default=[], description="The main figures, as sentences to print.")


def score(comparison: Comparison, names: Sequence[str], measuring: Measuring) -> Scores:
    """Shape is compared on the objects that were not lost, since a wild answer would pass for variation."""
    body, placed = Measurer(measuring.plan, tuple(names)).body, comparison.placed
    scores = Scores(
        errors=(errors := error_figures(comparison.distances, comparison.spans[:, None])),
        shape=shape_fidelity(comparison.truths[placed][:, body], comparison.points[placed][:, body]),
        measurements=agreements(comparison, names, measuring),
    )
    scores.summary = [
        *_error_lines(errors, comparison.found),
        *[_ON_CURVES] * bool(measuring.curves),
        *([_shape_line(scores.shape)] if scores.shape else []),
        *map(_agreement_line, scores.measurements),
    ]
    return scores


def add_repeats(
    scores: Scores,
    repeats: Mapping[str, Sequence[Floats]],
    comparison: Comparison | None,
    names: Sequence[str],
    measuring: Measuring,
) -> None:
    """What the specimens that were marked several times show, if there are any."""
    scores.repeats = compare_repeats(repeats, comparison, names, measuring)
    scores.summary += _repeat_lines(scores.repeats) if scores.repeats else []


def _repeat_lines(repeats: Repeats) -> Iterator[str]:
    person, model = repeats.person.mean, repeats.model and repeats.model.mean
    yield (
        f"Repeats: {repeats.markings:,} markings of {repeats.specimens:,} specimens count as their means."
        + (
            f" One marking lies {_distance(person, ' of the span')} from another on average."
            if person
            else ""
        )
        + (
            f" The model lies {_distance(model)} from one ({repeats.model_specimens:,} specimens)."
            if model
            else ""
        )
    )
    if anova := repeats.anova:
        yield (
            f"Repeatability of shape: {anova.repeatability:.3f} (Procrustes ANOVA of {anova.specimens:,} "
            f"specimens, F = {anova.f:.1f} on {anova.among.df:,} and {anova.within.df:,} degrees of freedom)."
        )
    if repeats.at_odds:
        yield f"Check the markings of {', '.join(repeats.at_odds[:10])}: they disagree widely."


def _error_lines(errors: ErrorFigures, found: float) -> Iterator[str]:
    if errors.median and errors.mean and errors.p95:
        yield (
            f"Error: median {_distance(errors.median, ' of the span')}, mean {_distance(errors.mean)}, "
            f"95th percentile {_distance(errors.p95)}."
        )
    unanswered = f" {errors.unanswered:,} points got no answer, and are not in the error." * bool(
        errors.unanswered
    )
    yield (
        f"Found: {_percent(found)} of the objects. Lost: {_percent(errors.lost)} of the points are over a "
        f"quarter of the span off.{unanswered}"
    )


def _shape_line(shape: ShapeFidelity) -> str:
    slopes = ", ".join(f"{component.slope:.2f}" for component in shape.components)
    warning = " Differences in shape will come out too small, unless the labels are noisy."
    return (
        f"Shape: predictions have {shape.variance_kept:.0%} of the labels' variance. The slope of "
        f"predicted on labelled shape is {shape.slope:.2f} (first components: "
        f"{slopes}).{warning * (shape.slope < SHRUNK)}"
    )


def _agreement_line(each: Agreement) -> str:
    empty = f", and {each.empty:,} left empty" * bool(each.empty)
    if each.bias is None or each.lower is None or each.upper is None:
        return f"{each.name}: too few objects to compare ({each.objects}{empty})."
    decimals = int(np.clip(1 - np.floor(np.log10((each.upper - each.lower) / 2 or 1)), 0, 12))
    bias, lower, upper = (f"{value:+z.{decimals}f}" for value in (each.bias, each.lower, each.upper))
    unit = f" {each.unit}".rstrip()
    return (
        f"{each.name}: bias {bias}{unit}, 95% limits of agreement {lower} to {upper}{unit} "
        f"({each.objects:,} objects{empty})."
    )


def _distance(error: Error, of: str = "") -> str:
    return f"{error.pixels:.2f} px ({error.percent_of_span:.2f}%{of})"


def _percent(share: float) -> str:
    """Never rounded to all or none."""
    return (
        f"{share:.0%}" if share in (0, 1) or 0.01 <= share <= 0.99 else f"{np.clip(share, 0.001, 0.999):.1%}"
    )
