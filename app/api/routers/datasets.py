"""Data sets as wholes: files in, summaries, the landmarks' names, files out."""

from collections.abc import Iterator
from typing import IO, Annotated

import anyio.to_thread
from fastapi import APIRouter, Depends, Query, Request, Response

from app.api.dependencies import DatasetsDep, SettingsDep
from app.api.downloads import FileChoicesDep, table_response
from app.api.faults import describe_faults
from app.api.routers import datasets_history, datasets_landmarks
from app.api.transfers import EXPORTS, FILES_BODY, Parts
from runtime.errors import Invalid
from store.datasets.summary import Summary, UploadSummary
from store.exports.formats import ExportFormat
from store.files import scratch_folder
from store.formats.records import YAxis
from store.ingest.archives import most_files
from store.ingest.upload_commit import add_files
from store.ingest.upload_options import UploadOptions
from store.results.labels import labels_table

router = APIRouter(prefix="/v1", tags=["data sets"])
router.include_router(datasets_landmarks.router)
router.include_router(datasets_history.router)

_Y_AXES: dict[bytes, YAxis] = {b"up": "up", b"down": "down"}


@router.get("/datasets")
def list_datasets(datasets: DatasetsDep) -> list[Summary]:
    return list(datasets.summaries())


@router.get("/datasets/{name}")
def get_dataset(name: str, datasets: DatasetsDep) -> Summary:
    return datasets.summary(name)


@router.delete("/datasets/{name}", status_code=204)
def delete_dataset(name: str, datasets: DatasetsDep, forever: bool = False) -> None:
    """One with labels made by hand can be restored for 30 days, unless `forever`. Jobs and models stay."""
    datasets.delete(name, forever=forever)


async def _refuse_unknown_options(request: Request) -> None:
    """FastAPI's own refusal would not list the valid ones."""
    if unknown := [name for name in request.query_params if name not in UploadOptions.model_fields]:
        faults = [{"type": "extra_forbidden", "loc": [name]} for name in unknown]
        raise Invalid(describe_faults(faults, UploadOptions), code="invalid_request")


@router.post(
    "/datasets/{name}/files",
    openapi_extra=FILES_BODY,
    dependencies=[Depends(_refuse_unknown_options)],
    name="add_files",
)
async def upload_files(
    name: str,
    request: Request,
    datasets: DatasetsDep,
    settings: SettingsDep,
    options: Annotated[UploadOptions, Query()],
) -> UploadSummary:
    """Create or extend a set with images, annotation files and ZIPs of both: all or nothing."""

    def add() -> UploadSummary:
        with scratch_folder(settings.data_dir) as scratch:
            return add_files(
                datasets, name, _files(Parts(request, scratch, most_files(settings)), options), options
            )

    return await anyio.to_thread.run_sync(add, limiter=request.app.state.upload_slots)


@router.get("/datasets/{name}/annotations", response_class=Response, responses=EXPORTS)
def export_annotations(
    name: str, datasets: DatasetsDep, choices: FileChoicesDep, format: ExportFormat = "csv"
) -> Response:
    with labels_table(datasets.open(name)) as table:
        return table_response(name, format, choices.applied_to(table))


def _files(parts: Parts, options: UploadOptions) -> Iterator[tuple[str, IO[bytes]]]:
    """Also takes y_axis from a field that comes before them."""
    for field, file_name, content in parts:
        if field == "files" and file_name:
            yield file_name, content
        elif field == "y_axis" and (y_axis := _Y_AXES.get(content.read(8))):
            options.y_axis = y_axis
        else:
            detail = f"The part {field[:80]!r} is not understood. Send named files in the field `files`."
            raise Invalid(detail, code="bad_multipart")
