"""The scales of the objects in an export."""

import math
from functools import lru_cache

from models.shapes.measurer import Measurer
from models.shapes.scales import Scale
from store.formats.records import Row, Specimen, Table


def row_scales(table: Table, row: Row) -> list[Scale | None]:
    """One for each object of `row.or_blank()`. None where it is not known."""
    scales = measuring_scales(Measurer(table.plan, table.landmarks), row)
    return [scale if scale and math.isfinite(scale.per_pixel) else None for scale in scales]


def measuring_scales(measurer: Measurer, row: Row) -> list[Scale | None]:
    """As `row_scales`, but NaN where a ruler's point is missing, so that lengths come out empty."""
    objects, size = row.or_blank(), (row.width, row.height)
    if row.scale and row.scale.source == "hand":
        return [measurer.scale(objects[0], size, row.scale)] * len(objects)
    stated = [_stated(specimen) for specimen in row.specimens[: len(objects)]]
    shared = next(filter(None, map(_stated, row.specimens)), row.scale)
    stated += [None] * (len(objects) - len(stated))
    return [measurer.scale(points, size, own or shared) for points, own in zip(objects, stated, strict=True)]


@lru_cache(maxsize=64)
def _stated(specimen: Specimen) -> Scale | None:
    try:
        per_pixel = float(specimen.scale)
    except ValueError:
        return None
    return Scale(per_pixel, specimen.unit, "labels") if 0 < per_pixel < math.inf else None
