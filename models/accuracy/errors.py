"""Distances between predictions and labels, summed up."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from models.accuracy.comparison import CAP, Comparison
from models.arrays import Floats


class Error(BaseModel):
    """A distance from the labels."""

    pixels: float
    percent_of_span: float


class ErrorFigures(BaseModel):
    """Nothing here is capped. The distances are null if the model answered for no point."""

    points: int
    median: Error | None
    mean: Error | None
    p95: Error | None
    lost: float = Field(description="The share of points over a quarter of the span off, or unanswered.")
    unanswered: int = Field(description="Points without any answer, which the distances leave out.")


class LandmarkError(Error):
    """`pixels` and `percent_of_span` are means in which a point counts a quarter of the span at most."""

    name: str
    errors: ErrorFigures | None = None


def capped_mean(distances: Floats, spans: Floats) -> Error:
    """Of distances in pixels, with the (objects, 1) or equally shaped spans of their objects."""
    capped = np.minimum(distances, CAP * spans)
    return Error(pixels=np.nanmean(capped), percent_of_span=np.nanmean(100 * capped / spans))


def error_figures(distances: Floats, spans: Floats) -> ErrorFigures:
    """Of distances and spans as for `capped_mean`. NaN is no label, and infinity no answer."""
    shares, labelled, answered = distances / spans, ~np.isnan(distances), np.isfinite(distances)
    both = np.array([distances[answered], 100 * shares[answered]])
    figures: list[Error | None] = [None] * 3
    if answered.any():
        columns = np.median(both, axis=1), both.mean(axis=1), np.percentile(both, 95, axis=1)
        figures = [Error(pixels=pixels, percent_of_span=percent) for pixels, percent in columns]
    return ErrorFigures(
        points=labelled.sum(),
        median=figures[0],
        mean=figures[1],
        p95=figures[2],
        lost=np.mean(shares[labelled] > CAP),
        unanswered=np.isinf(distances).sum(),
    )


def landmark_errors(comparison: Comparison, names: Sequence[str]) -> list[LandmarkError]:
    """For each landmark that has a label."""
    return [
        LandmarkError(
            name=name,
            **capped_mean(distances, comparison.spans).model_dump(),
            errors=error_figures(distances, comparison.spans),
        )
        for name, distances in zip(names, comparison.distances.T, strict=True)
        if not np.isnan(distances).all()
    ]
