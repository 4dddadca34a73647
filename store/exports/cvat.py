"""CVAT for images 1.1, with a skeleton for each object."""

from typing import TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from store.formats.predictions import RESULTS_MARK
from store.results.table import Row, Table


def write(table: Table, file: TextIO) -> None:
    kind = table.kind or "object"
    while kind in table.landmarks:  # a skeleton and its points share one list of labels
        kind += "_"
    file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n<version>1.1</version>\n')
    file.write(f"<comment>{RESULTS_MARK}</comment>\n" * table.predicted)
    _write(_meta(table, kind), file)
    for number, row in enumerate(table.rows):
        _write(_image(row, number, kind, table.landmarks), file)
    file.write("</annotations>\n")


def _write(element: Element, file: TextIO) -> None:
    indent(element)
    file.write(tostring(element, "unicode") + "\n")


def _meta(table: Table, kind: str) -> Element:
    labels = SubElement(SubElement(meta := Element("meta"), "task"), "labels")
    skeleton = _with_texts(labels, "label", name=kind, type="skeleton", svg=_drawing(table))
    attributes = SubElement(skeleton, "attributes")
    _with_texts(
        attributes,
        "attribute",
        name="individual",
        mutable="False",
        input_type="text",
        default_value="",
        values="",
    )
    for name in table.landmarks:
        _with_texts(labels, "label", name=name, type="points", attributes="", parent=kind)
    return meta


def _with_texts(owner: Element, tag: str, /, **texts: str) -> Element:
    element = SubElement(owner, tag)
    for name, text in texts.items():
        SubElement(element, name).text = text
    return element


def _drawing(table: Table) -> str:
    """CVAT keeps a skeleton's lines in an SVG. The points stand in a ring."""
    angles = np.linspace(0, 2 * np.pi, len(table.landmarks), endpoint=False)
    places = {
        name: (f"{50 + 40 * np.sin(a):.2f}", f"{50 - 40 * np.cos(a):.2f}")
        for name, a in zip(table.landmarks, angles, strict=True)
    }
    numbers = {name: str(number) for number, name in enumerate(table.landmarks, 1)}
    shapes = [
        Element(
            "line",
            dict(zip(("x1", "y1", "x2", "y2"), places[a] + places[b], strict=True))
            | {"data-type": "edge", "data-node-from": numbers[a], "data-node-to": numbers[b]},
        )
        for a, b in table.skeleton
    ]
    for name, (x, y) in places.items():
        ids = {"data-element-id": numbers[name], "data-node-id": numbers[name], "data-label-name": name}
        shapes.append(Element("circle", {"r": "1.5", "cx": x, "cy": y, "data-type": "element node"} | ids))
    return "".join(tostring(shape, "unicode", short_empty_elements=False) for shape in shapes)


def _image(row: Row, number: int, kind: str, landmarks: tuple[str, ...]) -> Element:
    image = Element("image", id=str(number), name=row.image, width=str(row.width), height=str(row.height))
    source = "auto" if row.confidences else "manual"
    for index in row.marked():
        skeleton = SubElement(image, "skeleton", label=kind, source=source, z_order="0")
        centre = np.nanmean(row.objects[index], axis=0).round(3).tolist()  # a missing point needs a place too
        for name, (x, y) in zip(landmarks, row.objects[index].tolist(), strict=True):
            place, outside = ((x, y), "0") if x == x else (centre, "1")
            points = ",".join(map(repr, place))
            SubElement(
                skeleton, "points", label=name, source=source, outside=outside, occluded="0", points=points
            )
        if individual := row.individual(index):
            SubElement(skeleton, "attribute", name="individual").text = individual
    return image
