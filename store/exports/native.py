"""Our own CSV, with a row an object."""

import csv
from typing import TextIO

from store.formats.sheets import as_text_cell
from store.results.scales import row_scales
from store.results.table import Table


def write(table: Table, file: TextIO) -> None:
    rows = [(row, row_scales(table, row)) for row in table.rows]
    scaled = any(scale for _, scales in rows for scale in scales)
    titles = [f"{name}_{axis}" for name in table.landmarks for axis in "xy"]
    titles += ["confidence", *(f"{name}_confidence" for name in table.landmarks)] * table.predicted
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["image", "group", *map(as_text_cell, titles), *["scale", "unit"] * scaled])
    for row, scales in rows:
        for index, (points, scale) in enumerate(zip(row.or_blank(), scales, strict=True)):
            numbers = points.ravel().tolist() + (row.all_confidences(index) if table.predicted else [])
            cells = [number if number == number else "" for number in numbers]
            cells += [scale.per_pixel, as_text_cell(scale.unit)] if scale else ["", ""] * scaled
            writer.writerow([as_text_cell(row.image), as_text_cell(row.group), *cells])
