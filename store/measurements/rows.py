"""The scales that images state, and those of the objects in an export."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from models.shapes.measurer import Measurer
from models.shapes.scales import Scale
from store.formats.records import Row, Specimen, Table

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
    scales = measuring_scales(Measurer(table.plan, table.landmarks), row)
    return [scale if scale and math.isfinite(scale.per_pixel) else None for scale in scales]


def measuring_scales(measurer: Measurer, row: Row) -> list[Scale | None]:
    """As `row_scales`, but NaN where a ruler's point is missing, so that lengths come out empty."""
    size, shared = (row.width, row.height), stated_scale(row.scale, row.specimens)
    return [
        measurer.scale(points, size, stated_scale(shared, row.specimens[index : index + 1]))
        for index, points in enumerate(row.or_blank())
    ]


def _labelled(specimen: Specimen) -> Scale | None:
    try:
        per_pixel = float(specimen.scale)
    except ValueError:
        return None
    return Scale(per_pixel, specimen.unit, "labels") if 0 < per_pixel < math.inf else None
