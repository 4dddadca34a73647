"""The scales that images state, and those of the objects in an export."""

import math
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from models.shapes.measurer import Measurer
from models.shapes.scales import Scale
from store.formats.records import Specimen
from store.results.table import Row, Table

HAND_SCALE = "hand_scale"  # among an image's facts


def image_scale(facts: Mapping[str, Any]) -> Scale | None:
    """The one set by hand, or else the one in the image's file."""
    if HAND_SCALE in facts:
        return Scale(facts[HAND_SCALE], "", "hand")
    return Scale(facts["scale"], facts.get("unit", ""), "image") if "scale" in facts else None


def stated_scale(of_image: Scale | None, specimens: Iterable[Specimen]) -> Scale | None:
    """The first that a label file gives, unless one was set by hand; without any, the image's."""
    if of_image and of_image.source == "hand":
        return of_image
    return next(filter(None, map(_labelled, specimens)), of_image)


def row_scales(table: Table, row: Row) -> list[Scale | None]:
    """One for each object of `row.or_blank()`. None where it is not known."""
    measurer = Measurer(table.plan, table.landmarks)
    scales = (measuring_scale(measurer, row, index) for index in range(len(row.objects) or 1))
    return [scale if scale and math.isfinite(scale.per_pixel) else None for scale in scales]


def measuring_scale(measurer: Measurer, row: Row, index: int) -> Scale | None:
    """That of one object. It is NaN where a ruler's point is missing, so that lengths come out empty."""
    stated = stated_scale(row.scale, chain(row.specimens[index : index + 1], row.specimens))
    return measurer.scale(row.or_blank()[index], (row.width, row.height), stated)


def _labelled(specimen: Specimen) -> Scale | None:
    try:
        per_pixel = float(specimen.scale)
    except ValueError:
        return None
    return Scale(per_pixel, specimen.unit, "labels") if 0 < per_pixel < math.inf else None
