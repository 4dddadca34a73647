"""DeepLabCut's CSV."""

import csv
import re
from typing import TextIO

import numpy as np

from store.formats.sheets import as_text_cell
from store.results.table import Table

_FRAMES = re.compile(r"(?:^|/)(labeled-data/[^/]+/[^/]+)$")


def write(table: Table, file: TextIO) -> None:
    rows = list(table.rows)
    animals = max([1, *(len(row.objects) for row in rows)])
    coords = ["x", "y", "likelihood"][: 2 + table.predicted]
    columns = [
        ("landmarkd", f"individual{animal}", as_text_cell(name), coord)
        for animal in range(1, animals + 1)
        for name in table.landmarks
        for coord in coords
    ]
    writer = csv.writer(file, lineterminator="\n")
    for level, title in enumerate(("scorer", "individuals", "bodyparts", "coords")):
        if title != "individuals" or animals > 1:
            writer.writerow([title, *(column[level] for column in columns)])
    for row in rows:
        values = np.full((animals, len(table.landmarks), len(coords)), np.nan)
        values[: len(row.objects), :, :2] = row.objects
        if table.predicted:  # DeepLabCut's tools drop a point without a likelihood, so a correction has 1
            likelihoods = 1 if row.point_confidences is None else row.point_confidences
            values[: len(row.objects), :, 2] = np.where(np.isfinite(row.objects[..., 0]), likelihoods, 0)
        in_project = _FRAMES.search(table.folder + row.image)
        cells = [value if value == value else "" for value in values.ravel().tolist()]
        writer.writerow([as_text_cell(in_project[1] if in_project else row.image), *cells])
