"""Recognises an annotation file by its content, and has it read and checked."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

from bs4 import UnicodeDammit
from pydantic import ValidationError

from models.shapes.curves import Curve
from runtime.errors import TooLarge
from store.formats import coco, cvat, deeplabcut, dlib, label_studio, labelme, pts, stereomorph, table, tps
from store.formats.checks import checked
from store.formats.limits import HEAD, Limits
from store.formats.markup import parse_xml
from store.formats.records import Annotations, Unreadable, YAxis
from store.formats.sheets import find_sheet

FORMATS = (
    "CSV (image, NAME_x, NAME_y), TPS, dlib XML, COCO, .pts, DeepLabCut, CVAT, LabelMe, YOLO-pose, "
    "StereoMorph, Label Studio or SLEAP"
)

# Other programs' XML and JSON lie among photographs too, and whether those parse is not our concern.
_OUR_XML = re.compile(r"<(dataset|annotations)\b")
_OUR_JSON = re.compile(r'"(images|annotations|categories|shapes)"\s*:')

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of each file that is not text


def as_text(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_annotations(
    text: str,
    name: str,
    limits: Limits,
    y_axis: YAxis | None = None,
    semilandmarks: int | None = None,
    curves: Sequence[Curve] = (),
) -> Annotations | None:
    """The labels in the file called `name`, or None if it is in no format that one file can hold.

    `curves` are those of the set that it goes into.
    """
    with faults_of(name):
        annotations = _read(text, PurePosixPath(name).stem, limits, y_axis, semilandmarks, curves)
        return checked(annotations, limits.landmarks) if annotations else None


@contextmanager
def faults_of(name: str) -> Iterator[None]:
    try:
        yield
    except (Unreadable, TooLarge) as error:
        raise type(error)(f"{name}: {error.detail}", code=error.code, file=name) from None


def _read(
    text: str,
    stem: str,
    limits: Limits,
    y_axis: YAxis | None,
    semilandmarks: int | None,
    curves: Sequence[Curve],
) -> Annotations | None:
    start, head = text.lstrip(), text[:HEAD]
    if start.startswith("<") and _OUR_XML.search(text):
        root = parse_xml(start, limits)
        return next((each.read(root) for each in (dlib, cvat) if each.recognises(root)), None)
    if label_studio.recognises(start) or (start.startswith("{") and _OUR_JSON.search(text)):
        return _read_json(start, limits)
    if stereomorph.recognises(head):
        return stereomorph.read(text, stem, semilandmarks, curves)
    if tps.recognises(head):
        return tps.read(text, limits, semilandmarks)
    if pts.recognises(head):
        return pts.read(text, stem, limits)
    if deeplabcut.is_project_file(text):
        return deeplabcut.read_project_file(text)
    if sheet := find_sheet(text, lambda row: deeplabcut.is_header(row) or table.is_header(row)):
        is_deeplabcut = deeplabcut.is_header(sheet.header)
        return deeplabcut.read(sheet, limits) if is_deeplabcut else table.read(sheet, y_axis, limits)
    return None


def _read_json(text: str, limits: Limits) -> Annotations | None:
    limits.check_images(text.count('"file_name"'))  # before the parser builds them all
    document = _parse_json(text)
    try:
        if isinstance(document, dict) and coco.recognises(document):
            return coco.read(document, limits)
        if isinstance(document, dict) and labelme.recognises(document):
            return labelme.read(document, limits)
        return label_studio.read(document, limits) if label_studio.recognises(text) else None
    except ValidationError as error:
        fault = error.errors()[0]
        raise Unreadable(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise Unreadable("the JSON is nested too deeply.") from None
    except ValueError as error:
        raise Unreadable(f"the JSON is broken: {error}.") from None
