"""Writes YOLO-pose as a ZIP that Ultralytics trains on as it stands: data.yaml, images/ and labels/."""

import posixpath
import zipfile
import zlib
from typing import TextIO

import numpy as np
import yaml

from models.arrays import Floats, Mask
from store.exports.packing import picture_of
from store.formats.predictions import RESULTS_MARK
from store.results.table import Row, Table

_VALIDATION = 0.1  # share of the groups
_MARGIN = 0.1  # of an object's long side, around its points
_LEAST_MARGIN = 2  # pixels


def write(table: Table, file: TextIO) -> None:
    """To the text file's buffer. An unmarked image is left out, since a trainer takes it for background."""
    rows = [row for row in table.rows if row.negative or _inside(row).any()]
    held_out, taken = _validation_groups(rows), set[str]()
    with zipfile.ZipFile(file.buffer, "w") as archive:
        archive.comment = RESULTS_MARK.encode() * table.predicted
        archive.writestr("data.yaml", _description(table, bool(held_out)))
        for row in rows:
            stem, extension = posixpath.splitext(row.image)
            while stem.casefold() in taken:  # a.jpg and a.png would share a label file
                stem += f"_{extension[1:]}"
            taken.add(stem.casefold())
            path = f"{'val' if (row.group or row.image) in held_out else 'train'}/{stem}"
            lines = (_line(row, index, inside) for index, inside in enumerate(_inside(row)))
            archive.writestr(f"labels/{path}.txt", "".join(lines), zipfile.ZIP_DEFLATED)
            if picture := picture_of(row, turns_jpegs=True):
                archive.writestr(f"images/{path}{picture[0]}", picture[1])


def _description(table: Table, has_validation: bool) -> str:
    description = {
        "train": "images/train",
        "val": "images/val" if has_validation else "images/train",
        "names": {0: table.kind or "object"},
        "kpt_shape": [len(table.landmarks), 3],
        "kpt_names": {0: list(table.landmarks)},
    }
    if table.twins:
        twin = dict(table.twins) | {right: left for left, right in table.twins}
        description["flip_idx"] = [table.landmarks.index(twin.get(name, name)) for name in table.landmarks]
    text = yaml.safe_dump(description, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return f"# {RESULTS_MARK}\n" * table.predicted + text


def _validation_groups(rows: list[Row]) -> set[str]:
    """In an order that is scattered, and the same in every export."""
    groups = {row.group or row.image for row in rows if not row.negative}
    count = max(round(_VALIDATION * len(groups)), len(groups) > 1)
    return set(sorted(groups, key=lambda group: (zlib.crc32(group.encode()), group))[:count])


def _fractions(points: Floats, row: Row) -> Floats:
    return (points + 0.5) / (row.width or np.nan, row.height or np.nan)


def _inside(row: Row) -> Mask:
    """(objects, landmarks). Ultralytics drops an image that has a point outside it."""
    return np.abs(_fractions(row.objects, row) - 0.5).max(axis=2) <= 0.5


def _line(row: Row, index: int, inside: Mask) -> str:
    if not inside.any():
        return ""
    points = row.objects[index]
    outline = row.outline(index) if row.boxes else points[inside]
    low, high = outline.min(axis=0), outline.max(axis=0)
    margin = 0 if row.boxes else max(_MARGIN * (high - low).max(), _LEAST_MARGIN)
    low, high = _fractions(np.array([low - margin, high + margin]), row).clip(0, 1)
    box = [f"{value:.8f}" for value in (*(low + high) / 2, *high - low)]
    places = zip(_fractions(points, row).tolist(), inside, strict=True)
    return (
        " ".join(["0", *box, *(f"{x:.8f} {y:.8f} 2" if seen else "0 0 0" for (x, y), seen in places)]) + "\n"
    )
