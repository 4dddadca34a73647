"""Procrustes analysis of a data set's labels, or of a batch's results."""

from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Response

from app.api.dependencies import DatasetsDep, JobsDep
from app.api.downloads import result_name
from app.api.transfers import export_response
from store.exports.shapes import ShapeOverview, Shapes
from store.results.batches import open_batch
from store.results.labels import labels_table
from store.wording import in_brief

router = APIRouter(prefix="/v1", tags=["measurements"], responses={200: {"content": {"text/csv": {}}}})

Format = Annotated[Literal["json", "csv"], Query(description="`csv` has aligned coordinates and all scores.")]
Reflect = Annotated[
    bool | None,
    Query(description="Mirror the objects of the rarer hand. Left out: if there are clearly two."),
]


@router.get("/datasets/{name}/shapes", response_model=ShapeOverview)
def get_labelled_shapes(
    name: str, datasets: DatasetsDep, format: Format = "json", reflect: Reflect = None
) -> Response:
    with labels_table(datasets.open(name)) as table:
        shapes = Shapes.of(table, reflect)
    return _reply(shapes, name, format)


@router.get("/jobs/{job_id}/shapes", response_model=ShapeOverview)
def get_found_shapes(
    job_id: str,
    jobs: JobsDep,
    datasets: DatasetsDep,
    format: Format = "json",
    reflect: Reflect = None,
    corrected: Annotated[bool, Query(description="Images that now have labels give those instead.")] = False,
) -> Response:
    job = jobs.get(job_id)
    table = open_batch(jobs, datasets, job, corrected=corrected).table()
    return _reply(Shapes.of(table, reflect), result_name(job), format)


def _reply(shapes: Shapes, name: str, format: str) -> Response:
    if format == "json":
        return Response(shapes.overview().model_dump_json(), media_type="application/json")
    response = export_response(f"{name}-shapes", "csv", shapes.write)
    if lacking := shapes.without_scale:
        warning = f"Images without a scale have no centroid size ({len(lacking):,}): {in_brief(lacking)}."
        response.headers["Landmarkd-Warning"] = quote(warning)
    return response
