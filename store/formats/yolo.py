"""Reads YOLO-pose: a text file an image, a line an object, and a YAML file that says what the lines hold."""

import posixpath
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from models.arrays import Floats
from store.formats.checks import is_number
from store.formats.frames import Frame
from store.formats.limits import HEAD, Limits
from store.formats.numbers import Cells, read_points
from store.formats.records import (
    Annotations,
    Record,
    Unreadable,
    names_in_order_of_appearance,
    numbered_names,
)
from store.formats.yaml_files import parse_yaml, texts

_BOX = 5  # columns before the points: the class, and a box's centre and size
_DESCRIPTION = re.compile(r"^kpt_shape\s*:", re.MULTILINE)
_OBJECT = re.compile(r"\s*\d{1,4}(\.0*)?([ \t]+-?[01]([.,]\d*)?(e-\d+)?){4}(\s|$)", re.IGNORECASE)
_FARTHEST = 3  # image sides. A larger number is in pixels.


class Layout(NamedTuple):
    points: int
    columns: int  # of each: x, y and perhaps a flag
    classes: Mapping[str, str] = MappingProxyType({})  # each one's name, by its number
    names: Mapping[str, tuple[str, ...]] = MappingProxyType({})  # of each class's points; under "" for all
    flipped: tuple[int, ...] = ()  # the point that each becomes in a mirror

    def names_of(self, number: str) -> tuple[str, ...]:
        """Fewer than `points` for a class whose last ones are padding."""
        own = self.names.get(number) or self.names.get(self.classes.get(number, "")) or self.names.get("")
        return own or numbered_names(self.points)


def is_description(text: str) -> bool:
    return _DESCRIPTION.search(text[:HEAD]) is not None


def is_label_file(name: str, text: str) -> bool:
    """Or an empty text file, which among label files is an image without objects."""
    return name.lower().endswith(".txt") and (not text.strip() or _OBJECT.match(text) is not None)


def read_description(text: str, limits: Limits) -> Layout:
    document = parse_yaml(text)
    shape = texts(document.get("kpt_shape"))
    if not re.fullmatch(r"[1-9]\d{0,8} [23]", " ".join(shape)):
        raise Unreadable("kpt_shape must be the number of points, and 2 or 3, as in [12, 3].")
    limits.check_landmarks(count := int(shape[0]))
    classes = {
        key: name.strip() for key, name in _by_class(document.get("names")).items() if isinstance(name, str)
    }
    listed = document.get("kpt_names")
    names = (
        {"": texts(listed)}
        if texts(listed)
        else {key: texts(each) for key, each in _by_class(listed).items()}
    )
    if len(set(names.values())) == 1:
        names = {"": next(iter(names.values()))}
    if (most := max(map(len, names.values()), default=0)) not in (0, count):
        raise Unreadable(f"kpt_names has {most} names, but kpt_shape says {count} points.")
    return Layout(
        count, int(shape[1]), classes, names if most else {}, _flipped(document.get("flip_idx"), count)
    )


def _by_class(value: Any) -> dict[str, Any]:
    if isinstance(value, list):
        return {str(number): each for number, each in enumerate(value)}
    return value if isinstance(value, dict) else {}


def _flipped(value: Any, count: int) -> tuple[int, ...]:
    """Nothing, unless it exchanges points in pairs."""
    places = [int(each) for each in texts(value) if is_number(each)]
    is_whole = sorted(places) == list(range(count))
    return tuple(places) if is_whole and all(places[other] == n for n, other in enumerate(places)) else ()


def evident_layout(text: str) -> Layout | None:
    """For a file without its YAML. Only flags tell points from a polygon's corners."""
    lines = [line.split()[_BOX:] for line in text.split("\n", 100)[:100] if line.strip()]
    flags = [flag for line in lines for flag in line[2::3]]
    if flags and len(lines[0]) % 3 == 0 and all(re.fullmatch(r"[012](\.0*)?", flag) for flag in flags):
        return Layout(len(lines[0]) // 3, 3)
    return None


def read(text: str, name: str, layout: Layout, limits: Limits) -> Annotations:
    limits.check_landmarks(layout.points)
    image = _image_of(name)
    limits.count(posixpath.basename(image), len(re.findall(r"\S.*", text)))
    records = [
        _record(image, f"line {number}", line.split(), layout)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]
    own = dict.fromkeys(each.names for each in records)
    twins = tuple(
        (names[n], names[other])
        for names in own
        for n, other in enumerate(layout.flipped)
        if n < other < len(names)
    )
    return Annotations(
        names_in_order_of_appearance(records) or (layout.names_of("") if len(layout.names) < 2 else ()),
        records or [Record(image, "the empty file", negative=True)],
        "listed" if layout.names else "numbered",
        Frame.FRACTIONS,
        twins=twins,
        kinds=dict.fromkeys((*layout.classes.values(), *(each.kind for each in records)), ()),
    )


def _record(image: str, where: str, cells: list[str], layout: Layout) -> Record:
    number = cells[0].partition(".")[0]
    names = layout.names_of(number)
    points = _points(cells, where, layout, names + numbered_names(layout.points)[len(names) :])
    if np.isfinite(points[len(names) :]).any():
        raise Unreadable(f"{where} has more points than the {len(names)} kpt_names of its class.")
    return Record(image, where, names, points[: len(names)], kind=layout.classes.get(number) or number)


def _points(cells: list[str], where: str, layout: Layout, names: tuple[str, ...]) -> Floats:
    if len(cells) != (expected := _BOX + layout.points * layout.columns):
        raise Unreadable(
            f"{where} has {len(cells)} numbers, not the {expected} of a class, a box and "
            f"kpt_shape [{layout.points}, {layout.columns}]."
        )
    table = np.reshape(cells[_BOX:], (-1, layout.columns))
    points = read_points(Cells(where, table[:, :2].ravel().tolist(), names))
    if layout.columns == 3:
        flags = read_points(Cells(where, table[:, [2, 2]].ravel().tolist(), names))[:, 0]
        points[~(flags > 0)] = np.nan
    else:
        points[(points == 0).all(axis=1) | (points < 0).any(axis=1)] = np.nan
    if (far := (np.abs(points) > _FARTHEST).any(axis=1)).any():
        raise Unreadable(f"{where}: {names[far.argmax()]} is not in fractions of the image's size, 0 to 1.")
    return points


def _image_of(name: str) -> str:
    """From the label file's own folder: labels/val/x.txt belongs to images/val/x."""
    *folders, stem = name[: -len(".txt")].split("/")
    depth = next((up for up, folder in enumerate(folders[::-1], 1) if folder.lower() == "labels"), 0)
    return (
        "/".join([*[".."] * depth, "images", *folders[len(folders) - depth + 1 :], stem]) if depth else stem
    )
