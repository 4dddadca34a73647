"""Our own CSV, with a row a marking. An image or a frame without one keeps a row, with no points."""

import csv
from typing import TextIO

from store.exports.extras import Extras, blanked
from store.formats.sheets import as_text_cell
from store.results.table import Table


def write(table: Table, file: TextIO) -> None:
    rows, extras = Extras.of(table, repeats=not table.predicted)
    titles = [f"{name}_{axis}" for name in table.landmarks for axis in "xy"]
    titles += ["confidence", *(f"{name}_confidence" for name in table.landmarks)] * table.predicted
    titles += ["box_width", "box_height", "box_rotation"] * table.boxed + ["pixel_aspect"] * extras.oblong
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(
        ["image", "group", *map(as_text_cell, titles), *["scale", "unit"] * extras.scaled, *extras.titles]
    )
    for row in rows:
        for index, (points, scale) in enumerate(zip(row.or_blank(), row.scales, strict=True)):
            cells = blanked(points.ravel().tolist() + (row.all_confidences(index) if table.predicted else []))
            if table.boxed:
                box = row.boxes[index] if row.boxes else None
                cells += [box.width, box.height, box.rotation] if box else [""] * 3
            cells += [row.pixel_aspect] * extras.oblong
            if extras.scaled:
                cells += [scale.per_pixel, as_text_cell(scale.unit)] if scale and scale.is_known else ["", ""]
            writer.writerow(
                [as_text_cell(row.image), as_text_cell(row.group), *cells, *extras.cells(row, index)]
            )
