"""The desk, for workers on other machines. `worker.remote` of the same release is the only caller."""

import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, ValidationError

from app.api.dependencies import JobsDep, SettingsDep
from app.api.transfers import Parts
from runtime.errors import Conflict, Invalid
from runtime.settings import MEGABYTE
from store.bucket.contents import FILES_AT_ONCE, fetch_now, local_path
from store.bucket.stand_ins import content_size
from store.files import scratch_folder
from store.jobs.records import Failure
from store.names import is_name
from worker.desk import Desk
from worker.inputs import Input, list_inputs
from worker.steps import Assignment, Done, Step

_RELEASE = version("landmarkd")
_MOST_OUTPUTS = 10**6


async def _same_release(release: str) -> None:
    if release != _RELEASE:
        detail = (
            f"The service is landmarkd {_RELEASE}, and the worker {release[:40]}. Install the same release."
        )
        raise Conflict(detail, code="other_release")


async def _step(job_id: str, index: int, worker: Annotated[str, Query(min_length=1, max_length=300)]) -> Step:
    return Step(job_id=job_id, index=index, worker=worker)


async def _desk(request: Request) -> Desk:
    return request.app.state.desk


StepDep = Annotated[Step, Depends(_step)]
DeskDep = Annotated[Desk, Depends(_desk)]

router = APIRouter(prefix="/v1/steps", dependencies=[Depends(_same_release)], include_in_schema=False)


class Report(BaseModel):
    share: float = Field(allow_inf_nan=False)
    stage: str = Field(max_length=200)


@router.get("")
async def check() -> None:
    """Shows a worker that its key and its release will do."""


@router.post("/{job_id}/{index}/begin")
def begin(step: StepDep, ending: Annotated[str, Body(embed=True)], desk: DeskDep) -> Assignment | None:
    return desk.begin(step, ending)


@router.post("/{job_id}/{index}/inputs")
def inputs(step: StepDep, jobs: JobsDep) -> list[Input]:
    job = jobs.get(step.job_id)
    if job.ended or not 0 <= step.index <= job.chunks:
        raise Conflict(f"Job {job.id} has no step {step.index} to run.", code="job_ended")
    return list_inputs(job, step.index, jobs.folder(job.id), jobs.dataset(job.id))


@router.post("/{job_id}/{index}/contents")
def contents(step: StepDep, wanted: list[Input], jobs: JobsDep) -> Response:
    """The files, end to end."""
    paths = [jobs.folder(step.job_id) / each.path for each in wanted]
    for path, each in zip(paths, wanted, strict=True):
        if not path.is_file() or content_size(path, each.checksum) != each.size:
            raise Conflict(f"The job's file {each.path} is gone, or has changed.", code="bad_job_record")
    with ThreadPoolExecutor(FILES_AT_ONCE) as threads:  # a bucket may be far away
        list(threads.map(fetch_now, paths, (each.checksum for each in wanted)))
    return StreamingResponse(_joined(paths, wanted), media_type="application/octet-stream")


@router.post("/{job_id}/{index}/report")
def report(step: StepDep, progress: Report, desk: DeskDep) -> bool:
    return desk.report(step, progress.share, progress.stage)


@router.post("/{job_id}/{index}/outputs")
def finish(step: StepDep, request: Request, desk: DeskDep, settings: SettingsDep) -> None:
    """The multipart `files`, and `done`."""
    with scratch_folder(settings.data_dir) as scratch:
        done = b""
        for field, name, content in Parts(request, scratch, _MOST_OUTPUTS):
            if field == "done":
                done = content.read()
            elif name and is_name(name):
                with (scratch / name).open("wb") as file:
                    shutil.copyfileobj(content, file)
            else:
                raise Invalid(f"{str(name)[:80]!r} cannot name a result.", code="bad_results")
        try:
            outcome = Done.model_validate_json(done)
        except ValidationError as error:
            raise Invalid("The part `done` is missing, or cannot be read.", code="bad_results") from error
        desk.finish(step, outcome, list(scratch.iterdir()))


@router.post("/{job_id}/{index}/fail")
def fail(step: StepDep, failure: Failure, desk: DeskDep) -> None:
    desk.fail(step, failure)


@router.post("/{job_id}/{index}/leave")
def leave(step: StepDep, desk: DeskDep) -> None:
    desk.leave(step)


def _joined(paths: Sequence[Path], wanted: Sequence[Input]) -> Iterator[bytes]:
    """In large blocks, since each one costs a trip to a thread."""
    block = b""
    for path, each in zip(paths, wanted, strict=True):
        with local_path(path, each.checksum) as local, local.open("rb") as file:
            while piece := file.read(MEGABYTE):
                if len(block := block + piece) >= MEGABYTE:
                    yield block
                    block = b""
    yield block
