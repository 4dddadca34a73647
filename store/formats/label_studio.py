"""Label Studio's JSON and JSON-MIN exports of keypoints, in percent of the image. No predictions."""

import posixpath
import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import parse_qs, unquote

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, TypeAdapter

from store.formats.frames import Frame
from store.formats.limits import Limits
from store.formats.records import Annotations, Record, Unreadable, names_in_order_of_appearance
from store.image_names import has_image_extension

_UPLOADED = re.compile(r"(?:^|/)upload/(?:\d+/)?((?:[0-9a-f]{8}-)?([^/]+))$")
_Side = Annotated[int | None, Field(ge=0, lt=2**31)]


class _Value(BaseModel):
    x: float | None = None
    y: float | None = None
    width: float = 0
    height: float | None = None  # only boxes have one
    labels: list[str | int] = Field([], validation_alias=AliasChoices("keypointlabels", "labels"))


class _Region(BaseModel):
    id: str | int | None = None
    parent: str | int | None = Field(None, alias="parentID")
    original_width: _Side = None
    original_height: _Side = None
    value: _Value = _Value()


class _Annotation(BaseModel):
    result: list[_Region] = []
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str = ""


class _Task(BaseModel):
    data: dict[str, Any]
    annotations: list[_Annotation] = Field([], validation_alias=AliasChoices("annotations", "completions"))


_TASKS = TypeAdapter(list[_Task])


def recognises(text: str) -> bool:
    return (
        text.startswith(("[", "{"))
        and re.search(r'"keypointlabels"|"type"\s*:\s*"keypoint"', text) is not None
    )


def read(document: Any, limits: Limits) -> Annotations:
    tasks = document if isinstance(document, list) else [document]
    limits.check_images(len(tasks))
    records, disputed = [], 0
    for number, task in enumerate(_TASKS.validate_python(list(map(_in_full, tasks))), 1):
        mention = _mention(task.data, f"task {number}")
        submitted = [each for each in task.annotations if not each.was_cancelled]
        disputed += len(submitted) > 1
        regions = (
            max(submitted[::-1], key=lambda each: (each.ground_truth, each.updated_at)).result
            if submitted
            else []
        )
        sizes = ((each.original_width, each.original_height) for each in regions)
        size = next(((width, height) for width, height in sizes if width and height), None)
        records.append(replace(mention, size=size, negative=bool(submitted) and not regions))
        for points in _objects(regions):
            limits.count(mention.image)
            names = tuple(str(point.labels[0]).strip() for point in points)
            places = np.array([(point.x, point.y) for point in points], float) / 100
            records.append(replace(mention, names=names, points=places))
    notes = [f"{disputed} tasks have several annotations: the ground truth, or else the last, was read"]
    names = names_in_order_of_appearance(records)
    return Annotations(names, records, "placed", Frame.FRACTIONS, notes if disputed else [])


def _in_full(task: Any) -> Any:
    """JSON-MIN has the data and each tool's regions side by side."""
    if not isinstance(task, dict) or isinstance(task.get("data"), dict):
        return task
    values = [
        each for tool in task.values() if isinstance(tool, list) for each in tool if isinstance(each, dict)
    ]
    return {
        "data": task,
        "annotations": [{"result": [each | {"value": each} for each in values]}] * bool(values),
    }


def _mention(data: dict[str, Any], where: str) -> Record:
    paths = {key: _path(value) for key, value in data.items() if isinstance(value, str)}
    path = next(filter(has_image_extension, paths.values()), paths.get("image") or paths.get("img"))
    if not path:
        raise Unreadable(f"{where}: its data names no image.")
    if uploaded := _UPLOADED.search(path):
        return Record(uploaded[2], where, stored_as=uploaded[1])
    return Record(path, where)


def _path(address: str) -> str:
    """Only ever a name: nothing is fetched."""
    path, _, query = address.partition("?")
    if "local-files" in path:
        return posixpath.join("/", parse_qs(query).get("d", [""])[0])
    return re.sub(r"^\w+://[^/]*", "", unquote(path))


def _objects(regions: list[_Region]) -> list[list[_Value]]:
    """Points belong together by their parent region or, where a label repeats, by the box that holds them."""
    placed = [each for each in regions if (each.value.x, each.value.y) != (None, None)]
    boxes = [each for each in placed if each.value.height is not None]
    points = [each for each in placed if each.value.height is None and each.value.labels]
    if max(Counter(point.value.labels[0] for point in points).values(), default=0) < 2 and len(boxes) < 2:
        return [[point.value for point in points]] * bool(points)
    parents = {point.parent for point in points} - {None}
    values = [box.value for box in boxes]
    corners = np.array([(box.x, box.y) for box in values], float).reshape(-1, 2)
    sizes = np.array([(box.width, box.height) for box in values], float).reshape(-1, 2)
    objects = defaultdict(list)
    for point in points:
        offsets = np.array((point.value.x, point.value.y), float) - corners
        around = np.flatnonzero(((offsets >= 0) & (offsets <= sizes)).all(axis=1))
        box = boxes[around[0]].id if len(around) == 1 else None
        objects[point.id if point.id in parents else point.parent or box].append(point.value)
    return list(objects.values())
