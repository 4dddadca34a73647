"""A ZIP for R's geomorph: the points, the sliders, the names, the specimens, and a script that loads them."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import compress
from typing import TextIO

import numpy as np

from models.shapes.curves import curves_among
from models.shapes.scales import PIXELS
from runtime.errors import Conflict
from store.exports import tps
from store.exports.shapes import Shapes
from store.exports.specimen_table import own_columns
from store.formats.predictions import RESULTS_MARK
from store.formats.sheets import as_number_or_text
from store.results.table import Table

_MISREAD = re.compile(r"""['"\t=]""")  # by R's scan(), or by geomorph's search for keywords


def write(table: Table, file: TextIO) -> None:
    """To the text file's buffer. An image without points has no record."""
    table = replace(table, rows=list(table.rows))
    layout = replace(tps.RecordLayout.of(table), missing="NA NA")  # a negative number may be a real place
    records = [
        each for each in tps.records_of(table, repeats=True) if np.isfinite(layout.points_of(each)).any()
    ]
    if not records:
        raise Conflict(
            "No object has points yet, so geomorph would have nothing to read.", code="too_few_shapes"
        )
    number = {name: place for place, name in enumerate(layout.names, 1)}
    curve_of = {point: curve.name for curve in layout.curves for point in curve.points}
    used, mirrored = _as_in_shapes(table)
    curves = curves_among(layout.curves, used)
    sliders = [[number[name] for name in triple] for curve in curves for triple in curve.sliders]
    landmarks = [(number[name], name, curve_of.get(name, ""), int(name in used)) for name in layout.names]
    script = (files(__package__) / "geomorph.R").read_text()
    if not table.slide:
        script = script.replace("slide <- TRUE", "slide <- FALSE")
    if len(curve_of) == len(number):  # geomorph misreads LM=0
        layout = replace(layout, curves=())
    text = io.StringIO()
    for record in records:
        specimens = tuple(each._replace(observer=_readable(each.observer)) for each in record.row.specimens)
        readable = replace(record.row, image=_readable(record.row.image), specimens=specimens)
        layout.write(record._replace(row=readable, name=_readable(record.name)), text)
    with zipfile.ZipFile(file.buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = RESULTS_MARK.encode() * table.predicted
        archive.writestr("landmarks.tps", text.getvalue())
        archive.writestr("sliders.csv", _csv([("before", "slide", "after"), *sliders]))
        archive.writestr("landmarks.csv", _csv([("number", "name", "curve", "used"), *landmarks]))
        archive.writestr("specimens.csv", _csv(_specimens(table, records, mirrored)))
        archive.writestr("load.R", script)


def _as_in_shapes(table: Table) -> tuple[Sequence[str], set[tuple[str, int]]]:
    """The landmarks that are compared, and the image and index of each specimen that is reflected."""
    try:
        shapes = Shapes.of(table, table.reflect)
    except Conflict:  # too few to compare
        return table.landmarks, set()
    return shapes.landmarks, {(row.image, n) for row, n in compress(shapes.places, shapes.space.mirrored)}


def _specimens(
    table: Table, records: Sequence[tps.Record], mirrored: set[tuple[str, int]]
) -> list[Sequence[object]]:
    places = [each.specimen for each in records]
    columns: dict[str, Sequence[object]] = {
        "id": [each.name for each in records],
        "image": [each.row.image for each in records],
        "group": [each.row.group for each in records],
        "unit": [each.scale.unit if each.scale else PIXELS for each in records],
        "mirrored": [int((row.image, n) in mirrored) for row, n in places],
    }
    if any(each.row.owners for each in records):
        numbers: dict[tuple[str, int], int] = {}
        columns["specimen"] = [numbers.setdefault((row.image, n), len(numbers) + 1) for row, n in places]
        markings = (each.row.marking(each.place) for each in records)
        columns["observer"], columns["replicate"] = zip(*markings, strict=True)
    columns |= own_columns(table, places, columns)
    return [list(columns), *zip(*columns.values(), strict=True)]


def _readable(name: str) -> str:
    return _MISREAD.sub("_", name).replace("SCALE", "Scale")


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_number_or_text, map(str, row)) for row in rows)
    return text.getvalue()
