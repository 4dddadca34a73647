"""Adds measurements to the objects of a reply."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from models.arrays import Floats
from models.shapes.measured import FoundScale, Measured
from models.shapes.measurements import MeasurementPlan
from models.shapes.measurer import Measurer, rounded, unit_of
from models.shapes.scales import Scale
from store.datasets.dataset import Dataset, find_image
from store.datasets.index import open_index
from store.jobs.chunks import ImageResult
from store.media.metadata import image_facts
from store.models.store import ModelFile
from store.replies import FoundObject
from store.results.plans import plan_of_model
from store.results.scales import image_scale, stated_scale

Reading = tuple[list[Measured], FoundScale | None]


def measure_reply(
    objects: Sequence[FoundObject],
    model: ModelFile,
    size: tuple[int, int],
    content: bytes = b"",
    scale: float | None = None,
) -> None:
    """By the model's plan, for an image of `size` whose file is `content`. `scale` is in units to a pixel."""
    plan = _plan_of(model, model.stat().st_mtime_ns)
    if objects and plan.measurements:
        _measure(
            objects, plan, size, Scale(scale, "", "hand") if scale else image_scale(image_facts(content))
        )


def measure_results(results: Sequence[ImageResult], plan: MeasurementPlan, dataset: Dataset) -> None:
    """For a page of a batch on `dataset`."""
    with open_index(dataset.folder) as index:
        for result in results:
            if result.objects and plan.measurements:
                record = find_image(index, result.image)
                stated = stated_scale(image_scale(record.facts), record.specimens)
                _measure(result.objects, plan, (result.width, result.height), stated)


def readings(
    measurer: Measurer, objects: Floats, size: tuple[int, int], stated: Scale | None
) -> list[Reading]:
    """The measurements and the scale of each of (objects, landmarks, 2) in one image."""
    scales = [measurer.scale(points, size, stated) for points in objects]
    return [
        (
            [
                Measured(name=each.name, value=rounded(value), unit=unit_of(each.kind, scale))
                for each, value in zip(measurer.plan.measurements, values, strict=True)
            ],
            FoundScale(**scale._asdict()) if scale and math.isfinite(scale.per_pixel) else None,
        )
        for values, scale in zip(measurer.measure(objects, scales).tolist(), scales, strict=True)
    ]


def _measure(
    objects: Sequence[FoundObject], plan: MeasurementPlan, size: tuple[int, int], stated: Scale | None
) -> None:
    measurer = Measurer(plan, tuple(point.name for point in objects[0].landmarks))
    points = [
        [(p.x, p.y) if p.visible else (math.nan, math.nan) for p in found.landmarks] for found in objects
    ]
    for found, reading in zip(objects, readings(measurer, np.array(points), size, stated), strict=True):
        found.measurements, found.scale = reading


@lru_cache(maxsize=256)
def _plan_of(model: ModelFile, modified: int) -> MeasurementPlan:
    return plan_of_model(model.describe())
