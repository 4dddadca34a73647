"""Reads YOLO-pose: a text file an image, a line an object, and a YAML file that says what the lines hold."""

import posixpath
import re
from typing import NamedTuple

import numpy as np

from models.arrays import Floats
from store.formats.frames import Frame
from store.formats.limits import HEAD, Limits
from store.formats.numbers import Cells, read_points
from store.formats.records import Annotations, Record, Unreadable, numbered_names
from store.formats.yaml_files import parse_yaml, texts

_BOX = 5  # columns before the points: the class, and a box's centre and size
_DESCRIPTION = re.compile(r"^kpt_shape\s*:", re.MULTILINE)
_OBJECT = re.compile(r"\s*\d{1,4}(\.0*)?([ \t]+-?[01]([.,]\d*)?(e-\d+)?){4}(\s|$)", re.IGNORECASE)
_FARTHEST = 3  # image sides. A larger number is in pixels.


class Layout(NamedTuple):
    points: int
    columns: int  # of each: x, y and perhaps a flag
    names: tuple[str, ...] = ()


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
    by_class = document.get("kpt_names")
    lists = set(map(texts, by_class.values() if isinstance(by_class, dict) else [by_class]))
    if len(lists) > 1:
        raise Unreadable("its classes have different kpt_names; a data set has one kind of object.")
    if (names := lists.pop() if lists else ()) and len(names) != count:
        raise Unreadable(f"kpt_names has {len(names)} names, but kpt_shape says {count} points.")
    return Layout(count, int(shape[1]), names)


def evident_layout(text: str) -> Layout | None:
    """For a file without its YAML. Only flags tell points from a polygon's corners."""
    lines = [line.split()[_BOX:] for line in text.split("\n", 100)[:100] if line.strip()]
    flags = [flag for line in lines for flag in line[2::3]]
    if flags and len(lines[0]) % 3 == 0 and all(re.fullmatch(r"[012](\.0*)?", flag) for flag in flags):
        return Layout(len(lines[0]) // 3, 3)
    return None


def read(text: str, name: str, layout: Layout, limits: Limits) -> Annotations:
    limits.check_landmarks(layout.points)
    image, names = _image_of(name), layout.names or numbered_names(layout.points)
    limits.count(posixpath.basename(image), len(re.findall(r"\S.*", text)))
    records = [
        Record(image, f"line {number}", names, _points(line.split(), f"line {number}", layout, names))
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip()
    ]
    records = records or [Record(image, "the empty file", negative=True)]
    return Annotations(names, records, "listed" if layout.names else "numbered", Frame.FRACTIONS)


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
