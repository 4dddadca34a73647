"""The images of a data set, one by one. A name may hold folders, so it travels in the query."""

from typing import Annotated, Any

import anyio.to_thread
import numpy as np
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from app.api.dependencies import DatasetsDep, SettingsDep
from app.api.inference import IMAGE_BODY
from store.datasets.dataset import ImageRecord
from store.media.images import for_browser, media_type

router = APIRouter(prefix="/v1", tags=["data sets"])

Point = Annotated[list[FiniteFloat], Field(min_length=2, max_length=2)]
Objects = list[list[Point | None]]
Size = Annotated[int | None, Query(ge=1, le=100_000, description="Shrink to this long side.")]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=5000)]

_PICTURE: dict[int | str, dict[str, Any]] = {
    200: {"content": {"image/*": {}, "application/octet-stream": {}}}
}


class LabelledImage(BaseModel):
    name: str
    width: int
    height: int
    digest: str = Field(description="SHA-256 of the file.")
    group: str
    objects: Objects = Field(description="Each object's points in the set's order; null is a missing one.")
    cleared: bool = Field(description="It was given an empty list of objects, to say that it shows none.")


class ImagePage(BaseModel):
    total: int
    landmarks: list[str]
    items: list[LabelledImage]


class Labels(BaseModel):
    model_config = ConfigDict(extra="forbid")

    objects: Objects
    landmarks: list[str] | None = Field(
        default=None, description="The points' names, such as a model's. A set without labels adopts them."
    )


@router.get("/datasets/{name}/images")
def list_images(
    name: str, datasets: DatasetsDep, annotated: bool | None = None, offset: Offset = 0, limit: Limit = 100
) -> ImagePage:
    """In order of name."""
    dataset = datasets.open(name)
    items = [_labelled(record) for record in dataset.records(offset, limit, annotated)]
    return ImagePage(total=dataset.count(annotated), landmarks=list(dataset.landmarks()), items=items)


@router.get("/datasets/{name}/image", response_class=Response, responses=_PICTURE)
async def get_image(
    name: str,
    image: str,
    request: Request,
    datasets: DatasetsDep,
    size: Size = None,
    original: Annotated[bool, Query(description="The file as it was uploaded.")] = False,
) -> Response:
    """The image as models see it, upright and in a form that any browser shows."""

    def respond() -> Response:
        dataset = datasets.open(name)
        record = dataset.find_image(image)
        tag = f'"{record.digest}-{"original" if original else size}"'
        headers = {"ETag": tag, "Cache-Control": "private, no-cache"}
        if tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        data = dataset.read_file(record)
        if not original:
            data = for_browser(data, dataset.max_pixels, size, record.name)
        return Response(data, headers=headers, media_type=media_type(data))

    return await anyio.to_thread.run_sync(respond, limiter=request.app.state.picture_slots)


@router.delete("/datasets/{name}/image", status_code=204)
def remove_image(name: str, image: str, datasets: DatasetsDep) -> None:
    """With its labels. Jobs that were submitted keep it."""
    datasets.remove_image(name, image)


@router.get("/datasets/{name}/labels")
def get_labels(name: str, image: str, datasets: DatasetsDep) -> LabelledImage:
    return _labelled(datasets.open(name).find_image(image))


@router.put("/datasets/{name}/labels")
def set_labels(name: str, image: str, labels: Labels, datasets: DatasetsDep) -> LabelledImage:
    """Replace one image's objects. Its group, ID and SCALE stay."""
    objects = [np.array([point or (np.nan, np.nan) for point in points]) for points in labels.objects]
    return _labelled(datasets.set_labels(name, image, objects, labels.landmarks))


@router.delete("/datasets/{name}/labels")
def remove_labels(name: str, image: str, datasets: DatasetsDep) -> LabelledImage:
    """Make the image unlabelled again, and not `cleared`. Its group, ID and SCALE stay."""
    return _labelled(datasets.remove_labels(name, image))


@router.post("/preview", response_class=Response, responses=_PICTURE, openapi_extra=IMAGE_BODY)
async def preview(request: Request, settings: SettingsDep, size: Size = None) -> Response:
    """An image as models see it, for a browser that cannot show a TIFF or 16 bits. Nothing is stored."""
    data = await request.app.state.inference.run(
        request, lambda data: for_browser(data, settings.max_pixels, size)
    )
    return Response(data, media_type=media_type(data))


def _labelled(record: ImageRecord) -> LabelledImage:
    objects = [[[x, y] if x == x else None for x, y in points] for points in record.objects.tolist()]
    return LabelledImage(
        name=record.name,
        width=record.width,
        height=record.height,
        digest=record.digest,
        group=record.group,
        objects=objects,
        cleared=record.cleared,
    )
