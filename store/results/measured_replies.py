"""Adds measurements to the objects of a reply."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from models.shapes.measured import FoundRuler, FoundScale, Measured
from models.shapes.measurements import MeasurementPlan
from models.shapes.measurer import Measurer, rounded, unit_of
from models.shapes.scales import Scale
from store.datasets.footage import HAND_SCALE
from store.media.metadata import image_facts
from store.models.store import ModelFile
from store.replies import FoundObject
from store.results.plans import plan_of_model
from store.results.scales import FOUND_RULER, object_scales
from store.results.table import Row


def measure_reply(
    objects: Sequence[FoundObject],
    model: ModelFile,
    size: tuple[int, int],
    content: bytes = b"",
    scale: float | None = None,
    ruler: FoundRuler | None = None,
) -> None:
    """By the model's plan, for an image of `size` whose file is `content`. `scale` is in units to a pixel."""
    plan = _plan_of(model, model.stat().st_mtime_ns)
    if objects and plan.measurements:
        measurer = Measurer(plan, tuple(point.name for point in objects[0].landmarks))
        facts = (
            image_facts(content)
            | {FOUND_RULER: ruler}
            | ({HAND_SCALE: (scale, plan.unit or "")} if scale else {})
        )
        points = np.array(
            [
                [(p.x, p.y) if p.visible else (math.nan, math.nan) for p in found.landmarks]
                for found in objects
            ]
        )
        add_measurements(
            objects, measurer, Row("", *size, points, object_scales(measurer, points, size, facts))
        )


def add_measurements(objects: Sequence[FoundObject], measurer: Measurer, row: Row) -> None:
    """`row` holds the same objects."""
    for found, values, scale in zip(objects, measured(measurer, row), row.scales, strict=False):
        found.measurements, found.scale = values, found_scale(scale)


def measured(measurer: Measurer, row: Row) -> list[list[Measured]]:
    """Of each of the row's objects."""
    scales = row.scales[: len(row.objects)]
    return [
        [
            Measured(name=each.name, value=rounded(value), unit=unit_of(each.kind, scale))
            for each, value in zip(measurer.plan.measurements, values, strict=True)
        ]
        for values, scale in zip(measurer.measure(row.objects, scales).tolist(), scales, strict=True)
    ]


def found_scale(scale: Scale | None) -> FoundScale | None:
    return FoundScale(**scale._asdict()) if scale and scale.is_known else None


@lru_cache(maxsize=256)
def _plan_of(model: ModelFile, modified: int) -> MeasurementPlan:
    return plan_of_model(model.describe())
