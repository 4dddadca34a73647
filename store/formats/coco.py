"""COCO keypoints."""

import json
from typing import Annotated, Any, TextIO

import numpy as np
from pydantic import BaseModel, Field

from models.arrays import Floats
from store.formats.records import Annotations, Record, Table, Unreadable, numbered_names

_LABELLED = 2  # the flag of a visible point; 1 is hidden but placed, 0 is missing
_Side = Annotated[int | None, Field(ge=0, lt=2**31)]


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: _Side = None
    height: _Side = None
    group: str | int = ""


class _Object(BaseModel):
    image_id: int | str
    category_id: int | str | None = None
    keypoints: list[float | None] | None = None


class _Category(BaseModel):
    id: int | str
    keypoints: list[str | int] | None = None


class _Document(BaseModel):
    images: list[_Image]
    annotations: list[_Object]
    categories: list[_Category] = []


def recognises(document: dict[str, Any]) -> bool:
    return "images" in document and "annotations" in document


def read(document: dict[str, Any]) -> Annotations:
    coco = _Document.model_validate(document)
    marked = [(f"annotations[{i}]", each) for i, each in enumerate(coco.annotations) if each.keypoints]
    listed = _listed_names(coco.categories, {str(each.category_id) for _, each in marked})
    names = listed or numbered_names(len(marked[0][1].keypoints or ()) // 3 if marked else 0)
    files: dict[str, str] = {}
    records = []
    for index, image in enumerate(coco.images):
        if files.setdefault(str(image.id), image.file_name) != image.file_name:
            raise Unreadable(f"images[{index}]: two images have the id {image.id}.")
        size = (image.width, image.height) if image.width and image.height else None
        records.append(Record(image.file_name, f"images[{index}]", group=str(image.group), size=size))
    for where, each in marked:
        if str(each.image_id) not in files:
            raise Unreadable(f"{where}: no image has the id {each.image_id}.")
        values = np.array(each.keypoints, float)
        if len(values) != 3 * len(names):
            raise Unreadable(f"{where}: keypoints has {len(values)} numbers, not 3 for each of {len(names)}.")
        triples = values.reshape(-1, 3)
        points = np.where(triples[:, 2:] > 0, triples[:, :2], np.nan)
        records.append(Record(files[str(each.image_id)], where, names, points))
    bare = len(coco.annotations) - len(marked)
    notes = [f"{bare} annotations without keypoints were not read"] if bare else []
    return Annotations(names, records, "listed" if listed else "numbered", notes=notes)


def write(table: Table, file: TextIO) -> None:
    category = {"id": 1, "name": "object", "keypoints": table.landmarks, "skeleton": []}
    file.write(f'{{"info": {{}}, "categories": [{json.dumps(category)}],\n"annotations": [')
    images, count = [], 0
    for image_id, row in enumerate(table.rows, 1):
        image = {"id": image_id, "file_name": row.image, "width": row.width, "height": row.height}
        images.append(json.dumps(image | ({"group": row.group} if row.group else {})))
        for index, points in enumerate(row.objects):
            count += 1
            score = {"score": row.confidences[index]} if row.confidences else {}
            entry = {"id": count, "image_id": image_id, "category_id": 1, **_geometry(points), **score}
            file.write(("\n" if count == 1 else ",\n") + json.dumps(entry))
    file.write('],\n"images": [\n' + ",\n".join(images) + "]}\n")


def _listed_names(categories: list[_Category], used: set[str]) -> tuple[str, ...]:
    with_points = [each for each in categories if each.keypoints]
    chosen = [each for each in with_points if str(each.id) in used] or with_points[:1]
    lists = {tuple(str(name).strip() for name in each.keypoints or ()) for each in chosen}
    if len(lists) > 1:
        ids = ", ".join(str(each.id) for each in chosen)
        raise Unreadable(f"categories {ids} have different keypoints; a data set has one kind of object.")
    return lists.pop() if lists else ()


def _geometry(points: Floats) -> dict[str, Any]:
    placed = points[np.isfinite(points[:, 0])]
    width, height = np.ptp(placed, axis=0).round(6).tolist()
    return {
        "keypoints": [n for x, y in points.tolist() for n in ((x, y, _LABELLED) if x == x else (0, 0, 0))],
        "num_keypoints": len(placed),
        "bbox": [*placed.min(axis=0).tolist(), width, height],
        "area": round(width * height, 3),
        "iscrowd": 0,
    }
