"""What is measured on a data set, and the scales of its images."""

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from app.api.dependencies import DatasetsDep
from models.shapes.measured import FoundScale, Measured
from models.shapes.measurements import Length, MeasurementPlan
from models.shapes.measurer import Measurer
from store.datasets.dataset import find_image
from store.datasets.index import open_index
from store.datasets.landmarks import landmark_names
from store.results.measured_replies import readings
from store.results.plans import read_plan, write_plan
from store.results.scales import HAND_SCALE, image_scale, stated_scale

router = APIRouter(prefix="/v1/datasets/{name}", tags=["measurements"])


class ImageScale(BaseModel):
    model_config = ConfigDict(extra="forbid")

    per_pixel: Length = Field(description="In the data set's unit.")


class MeasuredImage(BaseModel):
    scale: FoundScale | None = Field(description="That of the first object, or of the image without one.")
    objects: list[list[Measured]]


@router.get("/measurements")
def get_measurements(name: str, datasets: DatasetsDep) -> MeasurementPlan:
    with open_index(datasets.open(name).folder) as index:
        return read_plan(index)


@router.put("/measurements")
def define_measurements(name: str, plan: MeasurementPlan, datasets: DatasetsDep) -> MeasurementPlan:
    """Replaces the whole plan. Models trained from now on carry it."""
    with datasets.editing(name) as (_, index):
        write_plan(index, plan)
        return read_plan(index)


@router.get("/measured")
def measure_image(name: str, image: str, datasets: DatasetsDep) -> MeasuredImage:
    """One image's scale, and the measurements of its labels."""
    with open_index(datasets.open(name).folder) as index:
        record, measurer = find_image(index, image), Measurer(read_plan(index), landmark_names(index))
    objects = record.objects if len(record.objects) else np.full((1, len(measurer.names), 2), np.nan)
    stated = stated_scale(image_scale(record.facts), record.specimens)
    measured, scales = zip(*readings(measurer, objects, (record.width, record.height), stated), strict=True)
    return MeasuredImage(scale=scales[0], objects=measured[: len(record.objects)])


@router.put("/scale")
def set_scale(name: str, image: str, scale: ImageScale, datasets: DatasetsDep) -> MeasuredImage:
    """Give one image a scale, which goes before any other that it has."""
    datasets.set_image_fact(name, image, HAND_SCALE, scale.per_pixel)
    return measure_image(name, image, datasets)


@router.delete("/scale")
def remove_scale(name: str, image: str, datasets: DatasetsDep) -> MeasuredImage:
    """Undo `PUT`. A scale from a file counts again."""
    datasets.set_image_fact(name, image, HAND_SCALE, None)
    return measure_image(name, image, datasets)
