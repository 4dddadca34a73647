"""dlib's XML: boxes of parts, in whole pixels of the image as stored, since dlib ignores EXIF orientation."""

import re
from typing import TextIO
from xml.etree.ElementTree import Element
from xml.sax.saxutils import quoteattr

import numpy as np

from store.formats.frames import Frame, to_unturned, unturned_size
from store.formats.markup import attribute, stated_size
from store.formats.numbers import Cells, read_points
from store.formats.predictions import RESULTS_MARK
from store.formats.records import Annotations, Record, Row, Table, Unreadable, names_in_order_of_appearance


def recognises(root: Element) -> bool:
    return root.tag == "dataset" and root.find("images") is not None


def read(root: Element) -> Annotations:
    # Our own exports number their parts for dlib, and list the names in an element that dlib passes over.
    listed = [attribute(each, "name", "<landmarks>") for each in root.iterfind("landmarks/landmark")]
    name_of = dict(zip(_part_numbers(len(listed)), listed, strict=True))
    records, ignored = [], 0
    for number, image in enumerate(root.iterfind("images/image"), 1):
        file = attribute(image, "file", f"image {number}")
        where, size = f"image {file}", stated_size(image)
        records.append(Record(file, where, size=size, negative=image.get("empty") == "1"))
        for box in image.iterfind("box"):
            if box.get("ignore", "0").lower() in ("1", "true"):
                ignored += 1
                continue
            parts = box.findall("part")
            names = tuple(name_of.get(name := attribute(part, "name", where), name) for part in parts)
            texts = [attribute(part, axis, where) for part in parts for axis in "xy"]
            points = read_points(Cells(where, texts, [f"part {name}" for name in names]))
            records.append(Record(file, where, names, points))
    notes = [f"{ignored} boxes marked ignore were not read"] if ignored else []
    found = names_in_order_of_appearance(records)
    if listed:
        if unlisted := set(found) - set(listed):
            raise Unreadable(f"the part {min(unlisted)!r} is not among the file's <landmarks>.")
        # An export that does not say so is in the pixels of the turned picture.
        is_unturned = root.find("landmarks[@exif='ignored']") is not None
        frame = Frame.UNTURNED if is_unturned else Frame.DISPLAYED
        return Annotations(tuple(listed), records, "listed", frame, notes)
    return Annotations(tuple(sorted(found)), records, "placed", Frame.UNTURNED, notes)


def write(table: Table, file: TextIO) -> None:
    numbers = _part_numbers(len(table.landmarks))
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
    (left, top), (width, height) = pixels.min(axis=0), np.ptp(pixels, axis=0) + 1
    whole, *parts = row.all_confidences(index)
    score = f' detection_score="{whole}"' if whole == whole else ""
    file.write(f'    <box top="{top}" left="{left}" width="{width}" height="{height}"{score}>\n')
    for part, (x, y) in zip(placed.tolist(), pixels.tolist(), strict=True):
        score = f' confidence="{parts[part]}"' if parts[part] == parts[part] else ""
        file.write(f'      <part name="{numbers[part]}" x="{x}" y="{y}"{score}/>\n')
    file.write("    </box>\n")


def _file_name(name: str) -> str:
    """dlib takes the text as it stands, so it would look for a file with `&amp;` in its name."""
    return re.sub(r"&amp;(?!#?\w+;)", "&", quoteattr(name))


def _part_numbers(count: int) -> list[str]:
    """Padded, because dlib orders parts by a text sort."""
    return [str(index).zfill(max(2, len(str(count - 1)))) for index in range(count)]
