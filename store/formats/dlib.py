"""dlib's XML: boxes of parts, in whole pixels."""

import re
from typing import TextIO
from xml.etree.ElementTree import Element
from xml.sax.saxutils import quoteattr

import numpy as np

from store.formats.markup import attribute, stated_size
from store.formats.numbers import Cells, read_points
from store.formats.records import Annotations, Record, Table, Unreadable, names_in_order_of_appearance

_NUMBER = re.compile(r"\d{1,9}")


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
        records.append(Record(file, where, size=size))
        for box in image.iterfind("box"):
            if box.get("ignore", "0").lower() in ("1", "true"):
                ignored += 1
                continue
            parts = box.findall("part")
            names = tuple(name_of.get(name := attribute(part, "name", where), name) for part in parts)
            points = read_points(
                Cells(where, [attribute(part, axis, where) for part in parts for axis in "xy"])
            )
            records.append(Record(file, where, names, points))
    notes = [f"{ignored} boxes marked ignore were not read"] if ignored else []
    found = names_in_order_of_appearance(records)
    if listed:
        if unlisted := set(found) - set(listed):
            raise Unreadable(f"the part {min(unlisted)!r} is not among the file's <landmarks>.")
        return Annotations(tuple(listed), records, "listed", notes=notes)
    if all(map(_NUMBER.fullmatch, found)):
        return Annotations(tuple(sorted(found, key=int)), records, "numbered", notes=notes)
    return Annotations(tuple(sorted(found)), records, "placed", notes=notes)


def write(table: Table, file: TextIO) -> None:
    numbers = _part_numbers(len(table.landmarks))
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<dataset>\n<landmarks>\n')
    file.writelines(f"  <landmark name={quoteattr(name)}/>\n" for name in table.landmarks)
    file.write("</landmarks>\n<images>\n")
    for row in table.rows:
        file.write(f'  <image file={quoteattr(row.image)} width="{row.width}" height="{row.height}">\n')
        for points in row.objects:
            placed = np.flatnonzero(np.isfinite(points[:, 0]))
            pixels = np.rint(points[placed]).astype(int)
            (left, top), (width, height) = pixels.min(axis=0), np.ptp(pixels, axis=0) + 1
            file.write(f'    <box top="{top}" left="{left}" width="{width}" height="{height}">\n')
            for index, (x, y) in zip(placed.tolist(), pixels.tolist(), strict=True):
                file.write(f'      <part name="{numbers[index]}" x="{x}" y="{y}"/>\n')
            file.write("    </box>\n")
        file.write("  </image>\n")
    file.write("</images>\n</dataset>\n")


def _part_numbers(count: int) -> list[str]:
    """Padded, because dlib orders parts by a text sort."""
    return [str(index).zfill(max(2, len(str(count - 1)))) for index in range(count)]
