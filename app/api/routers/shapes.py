"""Procrustes analysis of a data set's labels, or of a batch's results, and the table of its specimens."""

from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from app.api.dependencies import DatasetsDep, JobsDep
from app.api.downloads import result_name
from app.api.transfers import export_response
from runtime.errors import Invalid
from store.datasets.history import Recorder
from store.datasets.store import DatasetStore
from store.exports.shapes import ShapeOverview, Shapes
from store.exports.specimen_table import join_rows
from store.formats.reading import as_text
from store.results.batches import open_batch
from store.results.labels import labels_table
from store.results.plans import SPECIMEN_TABLE
from store.wording import in_brief

router = APIRouter(prefix="/v1", tags=["measurements"], responses={200: {"content": {"text/csv": {}}}})

Format = Annotated[Literal["json", "csv"], Query(description="`csv` has aligned coordinates and all scores.")]
Reflect = Annotated[
    bool | None,
    Query(description="Mirror the objects of the rarer hand. Left out: if there are clearly two."),
]
Slide = Annotated[bool, Query(description="Slide the curves' points so as to lessen bending energy.")]
_CSV_BODY = {"requestBody": {"required": True, "content": {"text/csv": {"schema": {"type": "string"}}}}}


class SpecimenTable(BaseModel):
    key: str = Field(description="The column that names the images, or the specimens' IDs or groups.")
    columns: list[str]
    without_row: list[str] = Field(description="Images that the table lacks.")
    unused_rows: list[str] = Field(description="Rows that name nothing in the set yet.")
    change: int | None


@router.get("/datasets/{name}/shapes", response_model=ShapeOverview)
def get_labelled_shapes(
    name: str, datasets: DatasetsDep, format: Format = "json", reflect: Reflect = None, slide: Slide = False
) -> Response:
    with labels_table(datasets.open(name)) as table:
        shapes = Shapes.of(table, reflect, slide=slide)
    return _reply(shapes, name, format)


@router.get("/jobs/{job_id}/shapes", response_model=ShapeOverview)
def get_found_shapes(
    job_id: str,
    jobs: JobsDep,
    datasets: DatasetsDep,
    format: Format = "json",
    reflect: Reflect = None,
    slide: Slide = False,
    corrected: Annotated[bool, Query(description="Images that now have labels give those instead.")] = False,
) -> Response:
    job = jobs.get(job_id)
    table = open_batch(jobs, datasets, job, corrected=corrected).table()
    return _reply(Shapes.of(table, reflect, slide=slide), result_name(job), format)


@router.put("/datasets/{name}/specimens", openapi_extra=_CSV_BODY)
async def put_specimen_table(name: str, request: Request, datasets: DatasetsDep) -> SpecimenTable:
    """A CSV file with a row for each specimen, such as its species and sex. It replaces any earlier one."""
    return await run_in_threadpool(_keep_table, datasets, name, await request.body())


@router.delete("/datasets/{name}/specimens", status_code=204)
def delete_specimen_table(name: str, datasets: DatasetsDep) -> None:
    _put_table(datasets, name, None)


def _keep_table(datasets: DatasetStore, name: str, content: bytes) -> SpecimenTable:
    if "\0" in (text := as_text(content)):
        raise Invalid("The table is no text file. In a spreadsheet, save it as CSV.", code="bad_table")
    with labels_table(datasets.open(name)) as table:
        places = [(row, index) for row in table.rows for index in range(len(row.or_blank()))]
    joined = join_rows(text, table.folder, places)
    if not joined.columns:
        raise Invalid(
            "No column of the table names the data set's images, IDs or groups, such as "
            f"{in_brief(joined.without_row, 3)}.",
            code="bad_table",
        )
    return SpecimenTable(
        key=joined.key,
        columns=list(joined.columns),
        without_row=joined.without_row,
        unused_rows=joined.unused_rows,
        change=_put_table(datasets, name, text),
    )


def _put_table(datasets: DatasetStore, name: str, text: str | None) -> int | None:
    with datasets.editing(name) as (_, index):
        recorder = Recorder(index)
        recorder.put_value(None, SPECIMEN_TABLE, text)
        return recorder.commit("specimens", f"{'Set' if text else 'Removed'} the specimen table.")


def _reply(shapes: Shapes, name: str, format: str) -> Response:
    if format == "json":
        return Response(shapes.overview().model_dump_json(), media_type="application/json")
    response = export_response(f"{name}-shapes", "csv", shapes.write)
    if lacking := shapes.without_scale:
        warning = f"Images without a scale have no centroid size ({len(lacking):,}): {in_brief(lacking)}."
        response.headers["Landmarkd-Warning"] = quote(warning)
    return response
