"""Recognises an annotation file by its content, and checks what any reader gives."""

import json
import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
from bs4 import UnicodeDammit
from pydantic import ValidationError

from runtime.errors import TooLarge
from store.datasets.image_names import is_plain_text
from store.formats import coco, cvat, deeplabcut, dlib, labelme, pts, table, tps
from store.formats.markup import parse_xml
from store.formats.records import Annotations, Record, Unreadable, YAxis
from store.formats.sheets import find_sheet

FORMATS = "CSV (image, NAME_x, NAME_y), TPS, dlib XML, COCO, .pts, DeepLabCut, CVAT or LabelMe"
FARTHEST = 1e7  # pixels from the origin

# Other programs' XML and JSON lie among photographs too, and whether those parse is not our concern.
_OUR_XML = re.compile(r"<(dataset|annotations)\b")
_OUR_JSON = re.compile(r'"(images|annotations|categories|shapes)"\s*:')

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of each file that is not text


def read_annotations(data: bytes, name: str, y_axis: YAxis | None, max_landmarks: int) -> Annotations | None:
    """The labels in the file called `name`, or None if it is in none of our formats."""
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    try:
        annotations = _read(re.sub(r"\r\n?", "\n", text), name, y_axis)
        if annotations:
            check_landmark_names(annotations.landmarks, max_landmarks)
            for record in annotations.records:
                check_record(record)
    except (Unreadable, TooLarge) as error:
        raise type(error)(f"{name}: {error.detail}", code=error.code) from None
    return annotations


def check_landmark_names(names: Sequence[str], most: int) -> None:
    if len(names) > most:
        raise TooLarge(f"{len(names)} landmarks are over the limit of {most} (LANDMARKD_MAX_LANDMARKS).")
    for name, count in Counter(names).items():
        if not name or name != name.strip() or not is_plain_text(name):
            raise Unreadable(f"{name[:40]!r} cannot name a landmark: use one short line of text.")
        if count > 1:
            raise Unreadable(f"two landmarks are named {name!r}.")


def check_record(record: Record) -> None:
    where = record.where
    if not record.image.strip():
        raise Unreadable(f"{where}: the image's name is empty.")
    for text in (record.image, record.group, *(record.specimen or ())[:3]):
        if not is_plain_text(text):
            raise Unreadable(f"{where}: {text[:40]!r} is too long, or holds a control character.")
    if len(set(record.names)) < len(record.names):
        twice = Counter(record.names).most_common(1)[0][0]
        raise Unreadable(f"{where}: {twice!r} is placed twice in one object. Give each object its own group.")
    if not (np.abs(record.points) <= FARTHEST).all():
        for name, (x, y) in zip(record.names, record.points.tolist(), strict=True):
            if (x == x) != (y == y):
                raise Unreadable(f"{where}: {name} has only one of x and y. Give both or neither.")
            if max(abs(x), abs(y)) > FARTHEST:
                raise Unreadable(f"{where}: {name} at ({x:g}, {y:g}) is far outside any image.")


def _read(text: str, name: str, y_axis: YAxis | None) -> Annotations | None:
    start = text.lstrip()
    if start.startswith("<") and _OUR_XML.search(text):
        root = parse_xml(start)
        return next((each.read(root) for each in (dlib, cvat) if each.recognises(root)), None)
    if start.startswith("{") and _OUR_JSON.search(text):
        return _read_json(text)
    if tps.recognises(text):
        return tps.read(text)
    if pts.recognises(text):
        return pts.read(text, PurePosixPath(name).stem)
    if sheet := find_sheet(text, lambda row: deeplabcut.is_header(row) or table.is_header(row)):
        return table.read(sheet, y_axis) if table.is_header(sheet.header) else deeplabcut.read(sheet)
    return None


def _read_json(text: str) -> Annotations | None:
    try:
        document = json.loads(text)
    except RecursionError:
        raise Unreadable("the JSON is nested too deeply.") from None
    except ValueError as error:
        raise Unreadable(f"the JSON is broken: {error}.") from None
    try:
        return next((each.read(document) for each in (coco, labelme) if each.recognises(document)), None)
    except ValidationError as error:
        fault = error.errors()[0]
        raise Unreadable(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None
