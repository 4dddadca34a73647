"""LabelMe's JSON: one file an image, with `point` shapes tied into objects by `group_id`."""

from typing import Any

import numpy as np
from pydantic import Base64Bytes, BaseModel, Field

from store.formats.grouping import Box, Point, groups_of
from store.formats.limits import Limits
from store.formats.records import Annotations, Record, Unreadable, names_in_order_of_appearance


class _Shape(BaseModel):
    label: str | int
    points: list[tuple[float, float]]
    group_id: int | str | None = None
    shape_type: str | None = None


class _Document(BaseModel):
    shapes: list[_Shape]
    path: str = Field(alias="imagePath")
    data: Base64Bytes | None = Field(None, alias="imageData")
    width: int | None = Field(None, alias="imageWidth", ge=0, lt=2**31)
    height: int | None = Field(None, alias="imageHeight", ge=0, lt=2**31)


def recognises(document: dict[str, Any]) -> bool:
    return "shapes" in document and "imagePath" in document


def read(document: dict[str, Any], limits: Limits) -> Annotations:
    labelme = _Document.model_validate(document)
    points, boxes = [], []
    for index, shape in enumerate(labelme.shapes):
        where, label = f"shapes[{index}] ({labelme.path[:200]})", str(shape.label).strip()
        if shape.shape_type == "point":
            if len(shape.points) != 1:
                raise Unreadable(f"{where}: {shape.label!r} needs one position.")
            points.append(Point(label, *shape.points[0], shape.group_id))
        elif shape.shape_type == "rectangle" and shape.points:
            boxes.append(Box.around(where if shape.group_id is None else shape.group_id, label, shape.points))
    limits.check_objects(labelme.path, len(boxes))
    groups = groups_of(points, boxes, labelme.path[:200], "Give it the group_id of its object.")
    limits.count(labelme.path, len(groups))
    size = (labelme.width, labelme.height) if labelme.width and labelme.height else None
    records = [Record(labelme.path, "imagePath", size=size)]
    for group, kind, members in groups:
        names, places = tuple(points[n].name for n in members), np.array([points[n][1:3] for n in members])
        where = "the points without a group_id" if points[members[0]].owner is None else f"group_id {group}"
        records.append(Record(labelme.path, where, names, places, kind=kind))
    others = sorted({shape.shape_type or "polygon" for shape in labelme.shapes} - {"point"})
    notes = [f"shapes that were not read: {', '.join(others)}"] if others else []
    names = names_in_order_of_appearance(records)
    return Annotations(names, records, "placed", notes=notes, embedded_image=labelme.data or None)
