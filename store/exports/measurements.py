"""CSV with a row an object and a column a measurement. It is written, and never read."""

import csv
from itertools import islice
from typing import TextIO

import numpy as np

from models.shapes.measurer import DIGITS, Measurer
from models.shapes.scales import PIXELS
from runtime.errors import Conflict
from store.formats.sheets import as_text_cell
from store.results.scales import measuring_scale
from store.results.table import Table

_ROWS_AT_ONCE = 512


def write(table: Table, file: TextIO) -> None:
    if not table.plan.measurements:
        raise Conflict(
            "No measurement is defined. Define some for the data set: in the page under Measure, or with "
            "an option such as --distance length=snout,tail.",
            code="no_measurements",
        )
    measurer, writer = Measurer(table.plan, table.landmarks), csv.writer(file, lineterminator="\n")
    titles = [as_text_cell(measurement.name) for measurement in table.plan.measurements]
    writer.writerow(
        [
            "image",
            "group",
            "object",
            *titles,
            "unit",
            "scale",
            *["confidence"] * table.predicted,
            *table.extra_titles,
        ]
    )
    remaining = iter(table.rows)
    while rows := list(islice(remaining, _ROWS_AT_ONCE)):
        places = [(row, index) for row in rows for index in range(len(row.objects) or 1)]
        scales = [measuring_scale(measurer, row, index) for row, index in places]
        values = measurer.measure(np.concatenate([row.or_blank() for row in rows]), scales).tolist()
        writer.writerows(
            [
                as_text_cell(row.image),
                as_text_cell(row.group),
                index if len(row.objects) else "",
                *map(number_cell, measured),
                as_text_cell(scale.unit if scale else PIXELS),
                number_cell(scale.per_pixel) if scale else "",
                *[row.confidences[index] if row.confidences else ""] * table.predicted,
                *(row.extra_cells[index] if row.extra_cells else ()),
            ]
            for (row, index), scale, measured in zip(places, scales, values, strict=True)
        )


def number_cell(value: float) -> str:
    return f"{value:.{DIGITS}g}" if value == value else ""
