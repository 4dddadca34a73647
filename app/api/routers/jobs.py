"""Submitting, following and cancelling jobs."""

import asyncio
import itertools
from collections.abc import AsyncIterable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body, Depends, Query, Response
from fastapi.sse import EventSourceResponse

from app.api.dependencies import DatasetsDep, DispatcherDep, JobsDep, SettingsDep
from runtime.errors import NotFound, Refusal
from store.jobs.records import Job, JobRecord, Status
from store.jobs.requests import JobKind, JobRequest
from worker.submission import submit

_POLL_SECONDS = 0.1

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


def _job(job_id: str, jobs: JobsDep) -> JobRecord:
    return jobs.get_with_report(job_id)


JobDep = Annotated[JobRecord, Depends(_job)]


@router.post("", status_code=202)
def submit_job(
    request: Annotated[JobRequest, Body()],
    response: Response,
    settings: SettingsDep,
    dispatcher: DispatcherDep,
) -> Job:
    """The job's data and model version are fixed now. It is accepted even while Redis is down."""
    job = submit(settings, request)
    dispatcher.dispatch(job.id)
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return job


@router.get("")
def list_jobs(
    jobs: JobsDep,
    datasets: DatasetsDep,
    kind: JobKind | None = None,
    status: Status | None = None,
    dataset: str | None = None,
    model: str | None = None,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> list[Job]:
    """Newest first, without their reports. A `dataset` does not inherit the jobs of a deleted namesake."""
    wanted = {"kind": kind, "status": status, "dataset": dataset, "model": model}
    with suppress(Refusal):
        wanted["dataset_id"] = datasets.open(dataset or "").identity()
    matching = (
        job
        for job in jobs.newest_first()
        if all(value in (None, getattr(job, name)) for name, value in wanted.items())
    )
    return list(itertools.islice(matching, offset, offset + limit))


@router.get("/{job_id}")
async def get_job(job: JobDep) -> Job:
    return job


@router.get("/{job_id}/events", response_class=EventSourceResponse)
async def follow_job(job: JobDep, jobs: JobsDep) -> AsyncIterable[Job]:
    """The job as it is now and after each change, until it ends."""
    yield job
    with suppress(NotFound):
        while not job.ended:
            await asyncio.sleep(_POLL_SECONDS)
            before, job = job, await asyncio.to_thread(jobs.get_with_report, job.id)
            if job != before:
                yield job


@router.post("/{job_id}/cancel")
def cancel_job(job_id: str, jobs: JobsDep) -> Job:
    """A cancelled job publishes nothing."""
    return jobs.cancel(job_id)


@router.delete("/{job_id}", status_code=204)
def delete_job(job_id: str, jobs: JobsDep) -> None:
    """Forget a job that has ended, with its results. A model that it trained stays."""
    jobs.delete(job_id)
