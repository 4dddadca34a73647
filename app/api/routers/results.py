"""The results of a detect job."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from app.api.dependencies import DatasetsDep, JobsDep
from app.api.downloads import FileChoicesDep, result_name, table_response
from app.api.routers.datasets_images import Limit, Offset
from app.api.routers.tracks import tracks_response
from app.api.transfers import EXPORTS
from runtime.errors import Invalid
from store.datasets.tally import MOST_LISTED
from store.exports.formats import ExportFormat
from store.jobs.chunks import ImageResult, Order
from store.results.batches import open_batch

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


class ResultPage(BaseModel):
    total: int
    failed: int
    dataset: str
    model: str
    version: int | None
    landmarks: list[str]
    landmark_ids: list[str]
    unseen: int = Field(description="With `current`: how many of the set's images have no result.")
    unseen_images: list[str] = Field(description=f"The first {MOST_LISTED} of them.")
    items: list[ImageResult]


class CocoFile(BaseModel):
    images: list[dict[str, Any]]
    annotations: list[dict[str, Any]]
    categories: list[dict[str, Any]]


@router.get("/{job_id}/results", response_model=ResultPage | CocoFile, responses=EXPORTS)
def get_results(
    job_id: str,
    request: Request,
    jobs: JobsDep,
    datasets: DatasetsDep,
    choices: FileChoicesDep,
    format: Literal["json", "mp4", ExportFormat] = "json",
    order: Annotated[
        Order, Query(description="For JSON. `confidence` is least confident first.")
    ] = "confidence",
    offset: Offset = 0,
    limit: Limit = 100,
    current: Annotated[
        bool,
        Query(
            description="Follow the data set as it is now: its images, and its landmarks' names and order."
        ),
    ] = False,
    corrected: Annotated[
        bool, Query(description="As `current`. In a file, images that have labels give those instead.")
    ] = False,
    all_points: Annotated[
        bool, Query(description="In a file, also write points that are hidden or outside the image.")
    ] = False,
) -> Response | ResultPage:
    """A page of JSON, or every image as a file in an annotation format."""
    job = jobs.get(job_id)
    if job.videos:
        return tracks_response(job, request)
    if format == "mp4":
        raise Invalid(f"Job {job_id} ran on no video, so it has none to draw on.", code="wrong_kind")
    batch = open_batch(
        jobs, datasets, job, current=current or corrected, corrected=corrected and format != "json"
    )
    if format != "json":
        return table_response(
            result_name(job), format, choices.applied_to(batch.table(all_points=all_points))
        )
    unseen, columns = batch.unseen, batch.resolution.columns
    return ResultPage(
        total=batch.total,
        failed=batch.failed,
        dataset=job.dataset,
        model=job.model,
        version=job.version,
        landmarks=[each.name for each in columns],
        landmark_ids=[each.id for each in columns],
        unseen=len(unseen),
        unseen_images=unseen[:MOST_LISTED],
        items=batch.page(order, offset, limit),
    )
