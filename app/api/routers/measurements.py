"""What is measured on a data set, and the scales of its images and videos."""

from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from app.api.dependencies import DatasetsDep, JobsDep, SettingsDep
from app.api.routers.datasets_images import Objects, Point
from models.shapes.measured import FoundScale, Measured
from models.shapes.measurements import Length, MeasurementPlan, Unit
from models.shapes.measurer import Measurer
from models.shapes.scales import Scale
from runtime.errors import Invalid, NotFound
from store.datasets.dataset import find_image
from store.datasets.footage import video_facts
from store.datasets.frame_names import frame_number
from store.datasets.index import Index, open_index
from store.datasets.landmarks import landmark_names
from store.datasets.store import DatasetStore
from store.datasets.videos import find_video
from store.results.batches import open_batch
from store.results.labels import image_row, video_row
from store.results.measured_replies import found_scale, measured
from store.results.plans import read_plan, write_plan
from store.results.resolution import resolve
from store.results.scales import set_image_scale, set_video_scale
from store.results.table import Row
from store.results.tracked import open_tracks

router = APIRouter(prefix="/v1", tags=["measurements"])

VideoQuery = Annotated[str | None, Query(description="In place of `image`.")]


class ImageScale(BaseModel):
    model_config = ConfigDict(extra="forbid")

    per_pixel: Length
    unit: Unit | None = Field(default=None, description="Left out: the data set's.")
    ends: tuple[Point, Point] | None = Field(
        default=None,
        description="The two marks of a ruler that it was read between. Models learn the ruler from these.",
    )


class MeasuredImage(BaseModel):
    scale: FoundScale | None = Field(description="That of the first object, or of the image without one.")
    lacks_ruler: bool = Field(description="Its ruler was not found, so its lengths are empty.")
    pixel_aspect: float = Field(description="A pixel's width over its height.")
    objects: list[list[Measured]]
    landmarks: list[str]
    points: Objects = Field(description="Those that were measured.")
    origin: Literal["labels", "model"]
    change: int | None = Field(default=None, description="To undo a new scale, or its removal, by.")


class JobPlan(BaseModel):
    plan: MeasurementPlan
    landmarks: list[str]
    from_model: list[str] = Field(
        description="The measurements, `scale` or `ruler` that are not the set's own."
    )
    inherits: bool = Field(
        description="False if the model was trained on this set, whose plan then counts alone."
    )


@router.get("/datasets/{name}/measurements")
def get_measurements(name: str, datasets: DatasetsDep) -> MeasurementPlan:
    with open_index(datasets.open(name).folder) as index:
        return read_plan(index)


@router.put("/datasets/{name}/measurements")
def define_measurements(name: str, plan: MeasurementPlan, datasets: DatasetsDep) -> MeasurementPlan:
    """Replaces the whole plan, which can be undone. Models trained from now on carry it."""
    with datasets.editing(name) as (_, index):
        write_plan(index, plan)
        return read_plan(index)


@router.get("/datasets/{name}/measured")
def measure_image(
    name: str, datasets: DatasetsDep, image: str | None = None, video: VideoQuery = None
) -> MeasuredImage:
    """One image's scale and the measurements of its labels, or a video's scale."""
    dataset = datasets.open(name)
    with open_index(dataset.folder) as index:
        measurer = Measurer(read_plan(index), landmark_names(index))
        if video is None:
            return _measured(measurer, image_row(find_image(index, _needed(image)), measurer, dataset))
        record = find_video(dataset.folder, video).record
        return _measured(measurer, video_row(record, measurer, video_facts(index, record.digest)))


@router.put("/datasets/{name}/scale")
def set_scale(
    name: str, scale: ImageScale, datasets: DatasetsDep, image: str | None = None, video: VideoQuery = None
) -> MeasuredImage:
    """Give an image or a video a scale, which goes before any other. One given to a frame is its video's."""
    return _set_scale(datasets, name, image, video, scale)


@router.delete("/datasets/{name}/scale")
def remove_scale(
    name: str, datasets: DatasetsDep, image: str | None = None, video: VideoQuery = None
) -> MeasuredImage:
    """A scale from a file counts again."""
    return _set_scale(datasets, name, image, video, None)


@router.get("/jobs/{job_id}/measurements")
def get_job_plan(job_id: str, jobs: JobsDep, datasets: DatasetsDep) -> JobPlan:
    """The plan that a detect job's downloads use, under the data set's present landmarks."""
    resolution = resolve(jobs, datasets, jobs.get(job_id), "set", corrected=False)
    plan, own = resolution.measurer.plan, resolution.own_plan
    inherited = [each.name for each in plan.measurements if each not in own.measurements]
    inherited += [part for part in ("scale", "ruler") if getattr(plan, part) and not getattr(own, part)]
    return JobPlan(
        plan=plan.as_quantities(),
        landmarks=list(resolution.landmarks),
        from_model=inherited,
        inherits=not resolution.trained_here,
    )


@router.get("/jobs/{job_id}/measured")
def measure_result(
    job_id: str, image: str, jobs: JobsDep, datasets: DatasetsDep, settings: SettingsDep
) -> MeasuredImage:
    """One of the set's images, or frames, as a detect job's download with `corrected=true` has it."""
    if not (job := jobs.get(job_id)).videos:
        batch = open_batch(jobs, datasets, job, corrected=True)
        (row,) = batch.rows([batch.resolution.dataset.find_image(image).name])
        return _measured(batch.resolution.measurer, row)
    tracked = open_tracks(settings, job_id, corrected=True)
    record = tracked.resolution.dataset.find_image(image)
    if record.facts.get("video") not in job.video_digests:
        raise NotFound(
            f"{record.name} is no frame of a video that job {job_id} tracked.", code="unknown_video"
        )
    video, frame = tracked.video(record.facts["video"]), frame_number(record.name)
    for row in video.rows(video.frames(frame, frame + 1)):
        return _measured(tracked.resolution.measurer, row)
    raise NotFound(f"{video.record.name} has no frame {frame}.", code="unknown_frame")


def _set_scale(
    datasets: DatasetStore, name: str, image: str | None, video: str | None, given: ImageScale | None
) -> MeasuredImage:
    with datasets.editing(name) as (folder, index):
        scale = Scale(given.per_pixel, read_plan(index).stated_unit(given.unit)) if given else None
        if video is None:
            change = set_image_scale(index, _needed(image), scale, _ends(index, _needed(image), given))
        else:
            change = set_video_scale(index, find_video(folder, video).record, scale)
    return measure_image(name, datasets, image, video).model_copy(update={"change": change})


def _ends(index: Index, image: str, given: ImageScale | None) -> object:
    if not (given and given.ends):
        return None
    record, ends = find_image(index, image), np.array(given.ends)
    if (
        (ends < -1).any()
        or (ends > (record.width, record.height)).any()
        or np.linalg.norm(ends[1] - ends[0]) < 1
    ):
        raise Invalid(f"`ends` must be two different points of {record.name}.", code="invalid_request")
    return given.ends


def _needed(image: str | None) -> str:
    if image is None:
        raise Invalid("Name an `image` or a `video`.", code="invalid_request")
    return image


def _measured(measurer: Measurer, row: Row) -> MeasuredImage:
    return MeasuredImage(
        scale=found_scale(row.scales[0]),
        lacks_ruler=bool(row.scales[0] and np.isnan(row.scales[0].per_pixel)),
        pixel_aspect=row.pixel_aspect,
        objects=measured(measurer, row),
        landmarks=list(measurer.names),
        points=[[[x, y] if x == x else None for x, y in points] for points in row.objects.tolist()],
        origin="model" if row.confidences else "labels",
    )
