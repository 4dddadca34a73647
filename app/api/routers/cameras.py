"""Jobs on several cameras: calibrating, triangulating, and their results."""

import csv
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import anyio.to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field, ValidationError

from app.api.dependencies import DispatcherDep, JobsDep, SettingsDep
from app.api.routers.rigs import TOML, calibration_response
from app.api.transfers import Parts, export_response
from models.shapes.measurements import MeasurementPlan
from runtime.errors import Invalid
from runtime.settings import Settings
from store.cameras.disagreements import disagreements
from store.cameras.point_replies import PlacedFrame, placed_frames
from store.cameras.points import CALIBRATION, Disagreement, open_points, results_of
from store.cameras.writers import write_anipose, write_measurements, write_native
from store.files import scratch_folder
from store.jobs.camera_requests import Calibrating, Triangulating
from store.jobs.records import Job, JobRecord
from store.jobs.store import JobStore
from worker.camera_submission import Sent, submit_calibration, submit_triangulation

router = APIRouter(prefix="/v1", tags=["cameras"])

Asked = TypeVar("Asked", bound=BaseModel)
_MOST_POINTS = 200_000  # in a page of JSON


class PointsQuery(BaseModel):
    format: Literal["json", "csv", "anipose", "measurements"] = "json"
    smooth: int = Field(default=1, ge=1, le=301, description="Smooth the points over this many frames.")
    steady: bool = Field(default=False, description="Keep each line of the skeleton at one length.")
    limb: list[str] = Field(default=[], max_length=1000, description="Or keep these, each as `hip,knee`.")
    track: int | None = Field(default=None, description="For Anipose's CSV, which holds one animal.")
    plan: str | None = Field(
        default=None, description="JSON with `measurements`, to add to those of the job."
    )
    offset: int = Field(default=0, ge=0, le=10**9, description="For JSON: frames to skip.")
    limit: int = Field(default=100, ge=1, le=5000)


class PointsPage(BaseModel):
    total: int = Field(description="Frames.")
    items: list[PlacedFrame]


def _form(toml: str, request: str) -> dict[str, Any]:
    file = {"type": "string", "format": "binary"}
    fields = {
        "request": {"type": "string", "description": request},
        toml: file,
        "files": {"type": "array", "items": file},
    }
    schema = {"type": "object", "properties": fields}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


@router.post(
    "/calibrate",
    status_code=202,
    openapi_extra=_form("board", 'JSON, such as {"rig": "arena", "unit": "mm"}'),
)
async def calibrate(
    request: Request, response: Response, settings: SettingsDep, dispatcher: DispatcherDep
) -> Job:
    """Start a job on a board.toml and pictures or videos of it, named `CAMERA/1.jpg` or `CAMERA.mp4`."""
    return await _submit(request, response, settings, dispatcher, Calibrating, "board", submit_calibration)


@router.post(
    "/triangulate",
    status_code=202,
    openapi_extra=_form(
        "calibration", 'JSON, such as {"views": {"top": {"file": "top.csv"}, "side": {"job": "ID"}}}'
    ),
)
async def triangulate(
    request: Request, response: Response, settings: SettingsDep, dispatcher: DispatcherDep
) -> Job:
    """Start a job on each camera's tracks, with a calibration.toml or a stored `rig`."""
    return await _submit(
        request, response, settings, dispatcher, Triangulating, "calibration", submit_triangulation
    )


@router.get("/jobs/{job_id}/calibration", response_class=Response, responses={200: {"content": {TOML: {}}}})
def get_calibration(job_id: str, jobs: JobsDep) -> Response:
    """The calibration.toml that a job made, or triangulated with."""
    return calibration_response(
        (results_of(jobs, job_id, "calibrate", "triangulate") / CALIBRATION).read_bytes()
    )


@router.get(
    "/jobs/{job_id}/points", response_model=PointsPage, responses={200: {"content": {"text/csv": {}}}}
)
def get_points(job_id: str, query: Annotated[PointsQuery, Query()], jobs: JobsDep) -> Response:
    """A page of a triangulate job's frames as JSON, or all as a file."""
    points = open_points(jobs, job_id, query.smooth, query.steady, tuple(map(_limb, query.limb)))
    about = points.about
    if query.format == "csv":
        return export_response("points", "csv", partial(write_native, points))
    if query.format == "anipose":
        return export_response("points-anipose", "csv", partial(write_anipose, points, track=query.track))
    if query.format == "measurements":
        plan = _parsed(MeasurementPlan, query.plan or "{}").over(
            MeasurementPlan(measurements=tuple(about.measurements))
        )
        return export_response(
            "measurements-3d", "csv", partial(write_measurements, points, measurements=plan.measurements)
        )
    fitting = max(1, _MOST_POINTS // (len(about.cameras) * len(about.tracks) * len(about.landmarks)))
    start = about.first_frame + query.offset
    page = PointsPage(
        total=about.frames, items=placed_frames(points, start, start + min(query.limit, fitting))
    )
    return Response(page.model_dump_json(), media_type="application/json")


@router.get("/jobs/{job_id}/disagreements")
def get_disagreements(job_id: str, settings: SettingsDep) -> list[Disagreement]:
    """Worst first: of a triangulate job, or of the views that a detect job gave to any."""
    return disagreements(settings, job_id)


async def _submit(
    request: Request,
    response: Response,
    settings: Settings,
    dispatcher: DispatcherDep,
    kind: type[Asked],
    toml: str,
    submit: Callable[[Settings, Asked, Sent, Sent, Path], JobRecord],
) -> Job:
    def accept() -> JobRecord:
        if settings.redis_url is None:  # there may be no worker to do it
            JobStore(settings).tidy()
        JobStore(settings).check_room()
        with scratch_folder(settings.data_dir) as scratch, scratch_folder(settings.data_dir) as folder:
            asked, sent = b"{}", {toml: dict[str, Path](), "files": dict[str, Path]()}
            for number, (field, name, content) in enumerate(Parts(request, scratch, settings.max_images)):
                if field == "request":
                    asked = content.read(settings.max_json_bytes)
                    continue
                if field not in sent or not name or name in sent[field]:
                    detail = f"Send `request`, `{toml}`, and `files` that each have a name of their own."
                    raise Invalid(
                        f"The part {(name or field)[:80]!r} is not understood. {detail}", code="bad_multipart"
                    )
                sent[field][name] = scratch / str(number)
                with sent[field][name].open("wb") as file:
                    shutil.copyfileobj(content, file)
            job = submit(settings, _parsed(kind, asked), sent[toml], sent["files"], folder)
        dispatcher.dispatch(job.id)
        return job

    job = await anyio.to_thread.run_sync(accept, limiter=request.app.state.upload_slots)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


def _parsed(kind: type[Asked], text: str | bytes) -> Asked:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise RequestValidationError(
            [each | {"loc": ("body", *each["loc"])} for each in error.errors()]
        ) from error


def _limb(text: str) -> tuple[str, str]:
    names = [name.strip() for row in csv.reader(text.splitlines(), skipinitialspace=True) for name in row]
    if len(names) != 2:
        raise Invalid(f"{text[:200]!r} is no limb. Name its two ends, as in hip,knee.", code="bad_option")
    return names[0], names[1]
