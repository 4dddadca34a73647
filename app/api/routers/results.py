"""The results of a detect job."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from app.api.dependencies import DatasetsDep, JobsDep
from app.api.routers.datasets_images import Limit, Offset
from app.api.transfers import EXPORTS, export_response
from runtime.errors import Conflict, Invalid
from store.formats.exports import export_results
from store.formats.writing import ExportFormat
from store.jobs.results import ImageResult, Order, Results
from store.jobs.store import RESULTS

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class ResultPage(BaseModel):
    total: int
    failed: int
    dataset: str
    model: str
    version: int | None
    landmarks: list[str]
    items: list[ImageResult]


class CocoFile(BaseModel):
    images: list[dict[str, Any]]
    annotations: list[dict[str, Any]]
    categories: list[dict[str, Any]]


@router.get("/{job_id}/results", response_model=ResultPage | CocoFile, responses=EXPORTS)
def get_results(
    job_id: str,
    jobs: JobsDep,
    datasets: DatasetsDep,
    format: Literal["json", ExportFormat] = "json",
    order: Annotated[
        Order, Query(description="For JSON. `confidence` is least confident first.")
    ] = "confidence",
    offset: Offset = 0,
    limit: Limit = 100,
    corrected: Annotated[
        bool, Query(description="For a file: images that now have labels in the data set give those instead.")
    ] = False,
) -> Response | ResultPage:
    """A page of JSON, or every image as a file in an annotation format."""
    job = jobs.get(job_id)
    if job.kind != "detect":
        raise Invalid(
            f"Job {job_id} is of the kind {job.kind!r}. Only detect jobs have results.", code="wrong_kind"
        )
    if job.status != "succeeded":
        raise Conflict(
            f"Job {job_id} is {job.status}. It has results once it has succeeded.", code="no_results"
        )
    results = Results.open(jobs.folder(job_id) / RESULTS)
    if format != "json":
        corrections = datasets.open(job.dataset) if corrected else None
        write = partial(export_results, results, jobs.dataset(job_id), format, corrections=corrections)
        return export_response(f"{job.dataset}-{job.model}", format, write)
    return ResultPage(
        total=results.total,
        failed=len(results.failures),
        dataset=job.dataset,
        model=job.model,
        version=job.version,
        landmarks=list(results.landmarks),
        items=results.page(order, offset, limit),
    )
