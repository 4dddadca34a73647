"""A job is some chunks, which run side by side, and then one step that concludes it.

`steps/<index>` in the job's folder names the worker that has begun a step and not left it. So what was
under way is known even if Redis is lost, and a name that the next worker finds there is of one that died.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from store.jobs.chunks import finished_chunks
from store.jobs.records import JobRecord
from store.jobs.store import RESULTS, STEPS


class CutOff(ConnectionError):
    """The service cannot be reached. That is no fault of the job."""


class Step(BaseModel, frozen=True):
    """As one worker runs it."""

    job_id: str
    index: int
    worker: str


class Limits(BaseModel):
    """The service's settings that a step obeys, on whichever machine it runs."""

    max_pixels: int
    max_objects: int
    max_job_seconds: float


class Assignment(BaseModel):
    job: JobRecord
    limits: Limits


class Done(BaseModel):
    """What a step hands back beside its files."""

    device: str
    summary: dict[str, Any] = {}


def ready_steps(job: JobRecord, folder: Path) -> list[int]:
    if job.ended:
        return []
    finished = finished_chunks(folder / RESULTS) if job.chunks else set()
    return [index for index in range(job.chunks) if index not in finished] or [job.chunks]


def chunk_mark(index: int) -> str:
    """The file among the results that says that a chunk is done."""
    return f"{index}.json"


def signature(folder: Path, index: int) -> str:
    with suppress(FileNotFoundError):
        return (folder / STEPS / str(index)).read_text("utf-8", "replace")
    return ""


def sign(folder: Path, step: Step) -> None:
    (folder / STEPS / str(step.index)).write_text(step.worker, "utf-8")


def erase(folder: Path, step: Step) -> None:
    if signature(folder, step.index) == step.worker:
        (folder / STEPS / str(step.index)).unlink(missing_ok=True)
