"""The images of a data set, one by one. A name may hold folders, so it travels in the query."""

from typing import Annotated, Any, Literal

import anyio.to_thread
import numpy as np
from fastapi import APIRouter, Header, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from app.api.dependencies import DatasetsDep, SettingsDep
from app.api.inference import IMAGE_BODY
from store.datasets.dataset import ImageRecord, find_image, named_records, names_in_reading_order
from store.datasets.edits import Edit
from store.datasets.index import Origin, open_index
from store.datasets.landmarks import Layout, present_layout
from store.datasets.repeats import one_each
from store.datasets.store import Edited
from store.media.images import for_browser
from store.media.kinds import media_type

router = APIRouter(prefix="/v1", tags=["data sets"])

Point = Annotated[list[FiniteFloat], Field(min_length=2, max_length=2)]
Objects = list[list[Point | None]]
Size = Annotated[int | None, Query(ge=1, le=100_000, description="Shrink to this long side.")]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=5000)]
IfMatch = Annotated[str | None, Header(description="The ETag that you last saw. 412 if it has changed.")]

_PICTURE: dict[int | str, dict[str, Any]] = {
    200: {"content": {"image/*": {}, "application/octet-stream": {}}}
}


class Marking(BaseModel):
    """Who marked an object, and which time."""

    model_config = ConfigDict(extra="forbid")

    observer: str = ""
    replicate: str = ""


class LabelledImage(BaseModel):
    name: str
    width: int
    height: int
    digest: str = Field(description="SHA-256 of the file.")
    group: str
    video: str | None = Field(description="For a frame, the digest of the video that it was taken from.")
    objects: Objects = Field(description="Each object's points in the set's order; null is a missing one.")
    individuals: list[str | None] = Field(description="Each object's name, such as `female`, or null.")
    markings: list[Marking | None] = Field(description="Each object's observer and replicate, or null.")
    specimens: list[int] = Field(description="Objects with one number are repeats. Results count by these.")
    cleared: bool = Field(description="It was given an empty list of objects, to say that it shows none.")
    origin: Origin | None = Field(description="Of its labels. `model` is a suggestion that was accepted.")
    etag: str = Field(
        description="For If-Match. Changes with the picture, its labels and the set's landmarks."
    )


class Landmarks(BaseModel):
    landmarks: list[str]
    landmark_ids: list[str] = Field(description="They outlive names and positions.")


class ImageLabels(Landmarks, LabelledImage):
    change: int | None = Field(description="To undo it by. Null if nothing changed.")


class ImagePage(Landmarks):
    total: int
    items: list[LabelledImage]


class Labels(BaseModel):
    model_config = ConfigDict(extra="forbid")

    objects: Objects
    landmarks: list[str] | None = Field(
        default=None, description="The points' names, such as a model's. A set without labels adopts them."
    )
    landmark_ids: list[str] | None = Field(default=None, description="Or their ids, which no rename upsets.")
    individuals: list[str | None] | None = Field(
        default=None, description="Each object's name, or null. Without it, each keeps the one that it had."
    )
    markings: list[Marking | None] | None = Field(
        default=None, description="Each object's observer and replicate, or null. Kept likewise."
    )
    origin: Literal["hand", "model"] = "hand"
    extends: int | None = Field(
        default=None,
        ge=1,
        le=2**62,
        description="The `change` of your last edit, to make one change of both.",
    )


@router.get("/datasets/{name}/images")
def list_images(
    name: str, datasets: DatasetsDep, annotated: bool | None = None, offset: Offset = 0, limit: Limit = 100
) -> ImagePage:
    """In order of name, with `wing2` before `wing10`."""
    with open_index(datasets.open(name).folder) as index:
        names, layout = names_in_reading_order(index, annotated), present_layout(index)
        items = list(map(_labelled, named_records(index, names[offset : offset + limit])))
    return ImagePage(**landmarks_of(layout), total=len(names), items=items)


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
    """With its labels. It can be undone, and jobs that were submitted keep it."""
    datasets.remove_image(name, image)


@router.get("/datasets/{name}/labels")
def get_labels(name: str, image: str, response: Response, datasets: DatasetsDep) -> ImageLabels:
    with open_index(datasets.open(name).folder) as index:
        return _reply(response, Edited(find_image(index, image), present_layout(index), None))


@router.put("/datasets/{name}/labels")
def set_labels(
    name: str, image: str, labels: Labels, response: Response, datasets: DatasetsDep, if_match: IfMatch = None
) -> ImageLabels:
    """Replace one image's objects. Its group stays, and each name, ID and SCALE stays with its specimen."""
    objects = [np.array([point or (np.nan, np.nan) for point in points]) for points in labels.objects]
    names = None if labels.individuals is None else [name or "" for name in labels.individuals]
    given = [(each.observer, each.replicate) if each else ("", "") for each in labels.markings or ()]
    markings = None if labels.markings is None else given
    edit = Edit(
        objects, labels.landmarks, labels.landmark_ids, labels.origin, names, labels.extends, markings
    )
    return _reply(response, datasets.set_labels(name, image, edit, if_match))


@router.delete("/datasets/{name}/labels")
def remove_labels(
    name: str, image: str, response: Response, datasets: DatasetsDep, if_match: IfMatch = None
) -> ImageLabels:
    """Make the image unlabelled again, and not `cleared`. Its group, ID and SCALE stay."""
    return _reply(response, datasets.set_labels(name, image, None, if_match))


@router.post("/preview", response_class=Response, responses=_PICTURE, openapi_extra=IMAGE_BODY)
async def preview(request: Request, settings: SettingsDep, size: Size = None) -> Response:
    """An image as models see it, for a browser that cannot show a TIFF or 16 bits. Nothing is stored."""
    data = await request.app.state.inference.run(
        request, lambda data: for_browser(data, settings.max_pixels, size)
    )
    return Response(data, media_type=media_type(data))


def landmarks_of(layout: Layout) -> dict[str, Any]:
    return {"landmarks": layout.names, "landmark_ids": layout.ids}


def _reply(response: Response, edited: Edited) -> ImageLabels:
    response.headers.update({"ETag": edited.record.etag, "Cache-Control": "no-store"})
    return ImageLabels(**dict(_labelled(edited.record)), **landmarks_of(edited.layout), change=edited.change)


def _labelled(record: ImageRecord) -> LabelledImage:
    objects = [[[x, y] if x == x else None for x, y in points] for points in record.marks.objects.tolist()]
    specimens = one_each(record.marks.specimens, len(objects))
    return LabelledImage(
        name=record.name,
        width=record.width,
        height=record.height,
        digest=record.digest,
        group=record.group,
        video=record.facts.get("video"),
        objects=objects,
        individuals=[each.individual or None for each in specimens],
        markings=[
            Marking(observer=each.observer, replicate=each.replicate)
            if each.observer or each.replicate
            else None
            for each in specimens
        ],
        specimens=list(record.marks.owners),
        cleared=record.cleared,
        origin=record.origin,
        etag=record.etag,
    )
