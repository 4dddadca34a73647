"""CSV with a row an object and a column a measurement. It is written, and never read."""

import csv
from itertools import islice
from typing import TextIO

import numpy as np

from models.shapes.measurer import DIGITS, Measurer, stretched
from models.shapes.scales import PIXELS
from runtime.errors import Conflict
from store.exports.extras import Extras
from store.formats.sheets import as_text_cell
from store.results.table import Row, Table

_ROWS_AT_ONCE = 512


def write(table: Table, file: TextIO) -> None:
    if not (table.plan.measurements or table.boxed):
        raise Conflict(
            "No measurement is defined. Define some for the data set: in the page under Measure, or with "
            "an option such as --distance length=snout,tail.",
            code="no_measurements",
        )
    measurer, writer = Measurer(table.plan, table.landmarks), csv.writer(file, lineterminator="\n")
    all_rows, extras = Extras.of(table)
    titles = [as_text_cell(each.name) for each in table.plan.measurements] + [
        "box_width",
        "box_height",
    ] * table.boxed
    writer.writerow(
        [
            "image",
            "group",
            "object",
            *titles,
            "unit",
            "scale",
            *["confidence"] * table.predicted,
            *extras.titles,
        ]
    )
    remaining = iter(all_rows)
    while rows := list(islice(remaining, _ROWS_AT_ONCE)):
        places = [(row, index) for row in rows for index in range(len(row.scales))]
        scales = [row.scales[index] for row, index in places]
        values = measurer.measure(np.concatenate([row.or_blank() for row in rows]), scales).tolist()
        writer.writerows(
            [
                as_text_cell(row.image),
                as_text_cell(row.group),
                index if len(row.objects) else "",
                *map(number_cell, measured + (_box_sides(row, index) if table.boxed else [])),
                as_text_cell(scale.unit if scale else PIXELS),
                number_cell(scale.per_pixel) if scale and scale.is_known else "",
                *[row.confidences[index] if row.confidences else ""] * table.predicted,
                *extras.cells(row, index),
            ]
            for (row, index), scale, measured in zip(places, scales, values, strict=True)
        )


def _box_sides(row: Row, index: int) -> list[float]:
    if not row.boxes:
        return [np.nan, np.nan]
    corners, scale = stretched(row.outline(index), row.pixel_aspect), row.scales[index]
    sides = np.linalg.norm(corners[[2, 1]] - corners[0], axis=1)
    return (sides * (scale.per_pixel if scale else 1)).tolist()


def number_cell(value: float) -> str:
    return f"{value:.{DIGITS}g}" if value == value else ""
