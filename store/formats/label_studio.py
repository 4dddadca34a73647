"""Label Studio's JSON and JSON-MIN exports of keypoints, in percent of the image. No predictions."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import parse_qs, unquote

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, TypeAdapter

from store.formats.frames import Frame
from store.formats.grouping import Box, Point, groups_of
from store.formats.limits import Limits
from store.formats.records import Annotations, Record, Specimen, Unreadable, names_in_order_of_appearance
from store.image_names import has_image_extension

_UPLOADED = re.compile(r"(?:^|/)upload/(?:\d+/)?((?:[0-9a-f]{8}-)?([^/]+))$")
INDIVIDUAL = "individual"  # as in a region's note `individual: male`, or the name of a tag that asks for it
_NOTED_NAME = re.compile(rf"\s*{INDIVIDUAL}\s*:(.*)", re.IGNORECASE)
_Side = Annotated[int | None, Field(ge=0, lt=2**31)]


class _Value(BaseModel):
    x: float | None = None
    y: float | None = None
    width: float = 0
    height: float | None = None  # only boxes have one
    rotation: float = Field(0, ge=-720, le=720)
    labels: list[str | int] = Field(
        [], validation_alias=AliasChoices("keypointlabels", "rectanglelabels", "labels")
    )
    answers: Any = Field(None, validation_alias=AliasChoices("choices", "text"))


class _Meta(BaseModel):
    text: list[str] | None = None


class _Region(BaseModel):
    id: str | int | None = None
    parent: str | int | None = Field(None, alias="parentID")
    start: str | int | None = Field(None, alias="from_id")  # of a relation
    end: str | int | None = Field(None, alias="to_id")
    tool: str = Field("", alias="from_name")
    original_width: _Side = None
    original_height: _Side = None
    value: _Value = _Value()
    meta: _Meta | None = None

    @property
    def individuals(self) -> set[str]:
        notes = map(_NOTED_NAME.match, (self.meta and self.meta.text) or ())
        asked = self.tool.lower() == INDIVIDUAL and isinstance(self.value.answers, list)
        names = [note[1] for note in notes if note] + (self.value.answers if asked else [])
        return {str(name).strip() for name in names} - {""}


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
        limits.check_objects(mention.image, sum(each.value.height is not None for each in regions))
        for record in _objects(regions, mention, size or (1, 1)):
            limits.count(mention.image)
            records.append(record)
    notes = [f"{disputed} tasks have several annotations: the ground truth, or else the last, was read"]
    names = names_in_order_of_appearance(records)
    return Annotations(names, records, "placed", Frame.FRACTIONS, notes if disputed else [])


def _in_full(task: Any) -> Any:
    """JSON-MIN has the data and each tool's regions side by side."""
    if not isinstance(task, dict) or isinstance(task.get("data"), dict):
        return task
    values = [
        each | {"value": each, "from_name": name}
        for name, tool in task.items()
        if isinstance(tool, list)
        for each in tool
        if isinstance(each, dict)
    ]
    return {
        "data": task,
        "annotations": [{"result": values}] * bool(values),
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


def _objects(regions: list[_Region], mention: Record, size: tuple[int, int]) -> Iterator[Record]:
    """Points belong together by their parent region or a relation, or else by their box, or by their tool."""
    placed = [each for each in regions if (each.value.x, each.value.y) != (None, None)]
    marks = [each for each in placed if each.value.height is None and each.value.labels]
    owners, tools = _owners(regions, marks), {each.tool for each in marks}
    points = [
        Point(_label(each), *_scaled(each.value.x, each.value.y, size), owners.get(each.id or id(each)))
        for each in marks
    ]
    # A box's label may be a result of its own, with the same id.
    kinds = {each.id or id(each): _label(each) for each in regions if each.value.labels}
    outlines = {each.id or id(each): each.value for each in placed if each.value.height is not None}
    boxes = [
        Box(
            key,
            kinds.get(key, ""),
            *_scaled(box.x, box.y, size),
            *_scaled(box.width, box.height, size),
            box.rotation,
        )
        for key, box in outlines.items()
    ]
    by_tool = len(tools) > 1 and not boxes and not owners
    if by_tool:
        points = [point._replace(owner=each.tool) for point, each in zip(points, marks, strict=True)]
    where = f"{mention.where} ({mention.image[:200]})"
    called = defaultdict[Hashable, set[str]](set)
    for each in regions:
        called[each.id or id(each)] |= each.individuals
    for group in groups_of(points, boxes, where, "Put each point under its box, or draw a relation to it."):
        names = tuple(points[n].name for n in group.members)
        places = np.array([(marks[n].value.x, marks[n].value.y) for n in group.members], float) / 100
        given = called[group.owner].union(*(called[marks[n].id or id(marks[n])] for n in group.members))
        if len(given) > 1:
            raise Unreadable(f"{where}: one object is called {' and '.join(sorted(given))[:200]}.")
        specimen = Specimen(individual=given.pop()) if given else None
        kind = str(group.owner) if by_tool else group.kind
        yield replace(mention, names=names, points=places, specimen=specimen, kind=kind)


def _owners(regions: list[_Region], marks: list[_Region]) -> dict[Hashable, Hashable]:
    """For each point that is tied to something: the region, or else one point, that stands for its object."""
    names = {each.id or id(each): {_label(each)} for each in marks}
    outlines = {each.id or id(each) for each in regions} - names.keys()
    ties: list[tuple[Hashable, Hashable]] = [
        (each.id or id(each), each.parent) for each in marks if each.parent is not None
    ]
    related = [(each.start, each.end) for each in regions if None not in (each.start, each.end)]
    ties += sorted(related, key=lambda ends: outlines.isdisjoint(ends))
    leaders: dict[Hashable, Hashable] = {}

    def leader(key: Hashable) -> Hashable:
        while leaders.setdefault(key, key) != key:
            key = leaders[key]
        return key

    held: dict[Hashable, set[str]] = defaultdict(set)
    held.update({key: set(each) for key, each in names.items()})
    for number, ends in enumerate(ties):
        point, other = sorted(map(leader, ends), key=lambda key: key not in names)
        is_parent = number < len(ties) - len(related)
        # A relation may also be between two animals, as when one sniffs at the other.
        if point in names and point != other and (is_parent or held[point].isdisjoint(held[other])):
            leaders[point] = other
            held[other] |= held[point]
    return {key: leader(key) for key in names if key in leaders}


def _label(region: _Region) -> str:
    return str(region.value.labels[0]).strip()


def _scaled(x: float | None, y: float | None, size: tuple[int, int]) -> tuple[float, float]:
    """In true proportions, in which a box turns."""
    return (x or 0) * size[0], (y or 0) * size[1]
