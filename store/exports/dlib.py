"""dlib's XML, in whole pixels of the image as stored."""

import re
from typing import TextIO
from xml.sax.saxutils import quoteattr

import numpy as np

from store.formats.dlib import part_numbers
from store.formats.frames import to_unturned, unturned_size
from store.formats.predictions import RESULTS_MARK
from store.results.table import Row, Table


def write(table: Table, file: TextIO) -> None:
    numbers = part_numbers(len(table.landmarks))
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<dataset>\n')
    file.write(f"<comment>{RESULTS_MARK}</comment>\n" * table.predicted + '<landmarks exif="ignored">\n')
    file.writelines(f"  <landmark name={quoteattr(name)}/>\n" for name in table.landmarks)
    file.write("</landmarks>\n<images>\n")
    for row in table.rows:
        width, height = unturned_size(row.width, row.height, row.orientation)
        empty = ' empty="1"' * row.negative
        file.write(f'  <image file={_file_name(row.image)} width="{width}" height="{height}"{empty}>\n')
        for index in row.marked():
            _write_box(row, index, numbers, file)
        file.write("  </image>\n")
    file.write("</images>\n</dataset>\n")


def _write_box(row: Row, index: int, numbers: list[str], file: TextIO) -> None:
    points = to_unturned(row.objects[index], row.width, row.height, row.orientation)
    placed = np.flatnonzero(np.isfinite(points[:, 0]))
    pixels = np.rint(points[placed]).astype(int)
    outline = np.rint(to_unturned(row.outline(index), row.width, row.height, row.orientation)).astype(int)
    (left, top), (width, height) = outline.min(axis=0), np.ptp(outline, axis=0) + 1
    whole, *parts = row.all_confidences(index)
    score = f' detection_score="{whole}"' if whole == whole else ""
    name = f" individual={quoteattr(row.individual(index))}" if row.individual(index) else ""
    file.write(f'    <box top="{top}" left="{left}" width="{width}" height="{height}"{score}{name}>\n')
    for part, (x, y) in zip(placed.tolist(), pixels.tolist(), strict=True):
        score = f' confidence="{parts[part]}"' if parts[part] == parts[part] else ""
        file.write(f'      <part name="{numbers[part]}" x="{x}" y="{y}"{score}/>\n')
    file.write("    </box>\n")


def _file_name(name: str) -> str:
    """dlib takes the text as it stands, so it would look for a file with `&amp;` in its name."""
    return re.sub(r"&amp;(?!#?\w+;)", "&", quoteattr(name))
