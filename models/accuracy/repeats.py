"""A person's own error, from specimens that were marked several times, and the model's beside it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice

import numpy as np
from pydantic import BaseModel, Field

from models.accuracy.agreement import Measuring
from models.accuracy.comparison import CAP, Comparison, Pair
from models.accuracy.errors import ErrorFigures, error_figures
from models.arrays import Floats
from models.geometry.transforms import is_marked, span_of
from models.shapes.measurer import Measurer
from models.shapes.repeatability import ProcrustesAnova, procrustes_anova

_MOST_PAIRS = 100  # of one specimen's markings
_LISTED = 200


class Repeats(BaseModel):
    specimens: int
    markings: int
    person: ErrorFigures = Field(description="From one marking to another of the same specimen.")
    model: ErrorFigures | None = Field(description="From the model's points to each single marking.")
    model_specimens: int = Field(description="Those of the specimens that the model was scored on.")
    anova: ProcrustesAnova | None
    at_odds: list[str] = Field(description="Images whose markings have a point a quarter of the span apart.")


def compare_repeats(
    repeats: Mapping[str, Sequence[Floats]],
    comparison: Comparison | None,
    names: Sequence[str],
    measuring: Measuring,
) -> Repeats | None:
    """`repeats` has each image's (markings, landmarks, 2). A mere copy of a marking is no second one."""
    specimens = [
        (image, distinct)
        for image, some in repeats.items()
        for each in some
        if len(distinct := _distinct(each)) > 1 and span_of(distinct[0]) > 0
    ]
    pairs = [
        _pair(image, ours, theirs, span_of(markings[0]))
        for image, markings in specimens
        for ours, theirs in islice(combinations(markings, 2), _MOST_PAIRS)
        if is_marked(ours + theirs).any()
    ]
    if not pairs:
        return None
    person = Comparison.of(pairs, names, measuring.curves)
    distances = np.where(is_marked(person.points), person.distances, np.nan)  # a skipped point is no error
    scored = list(_scored(specimens, comparison)) if comparison else []
    model = Comparison.of((p for each in scored for p in each), names, measuring.curves) if scored else None
    body = Measurer(measuring.plan, tuple(names)).body
    far = (distances > CAP * person.spans[:, None]).any(axis=1)
    return Repeats(
        specimens=len(specimens),
        markings=sum(len(markings) for _, markings in specimens),
        person=error_figures(distances, person.spans[:, None]),
        model=error_figures(model.distances, model.spans[:, None]) if model else None,
        model_specimens=len(scored),
        anova=procrustes_anova([markings[:, body] for _, markings in specimens]),
        at_odds=list(dict.fromkeys(np.array(person.images)[far].tolist()))[:_LISTED],
    )


def _distinct(markings: Floats) -> Floats:
    by_content = {each.tobytes(): each for each in markings if is_marked(each).any()}
    return np.array(list(by_content.values()))


def _pair(image: str, truth: Floats, points: Floats, span: float) -> Pair:
    return Pair(image, (0, 0), span, truth, points, is_marked(points), 1.0)


def _scored(specimens: Sequence[tuple[str, Floats]], comparison: Comparison) -> Iterator[list[Pair]]:
    """For each specimen whose mean the model was compared with, the same answer against each marking."""
    rows = defaultdict(list)
    for row, image in enumerate(comparison.images):
        rows[image].append(row)
    for image, markings in specimens:
        low, high = np.fmin.reduce(markings) - 1e-6, np.fmax.reduce(markings) + 1e-6
        for row in rows[image]:
            truth, points, span = comparison.truths[row], comparison.points[row], comparison.spans[row]
            if ((low <= truth) & (truth <= high))[is_marked(truth)].all():
                yield [
                    _pair(image, np.where(np.isnan(truth), truth, each), points, span) for each in markings
                ]
                break
