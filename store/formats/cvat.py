"""CVAT for images 1.1: skeletons, or <points> that are each an object or each a landmark."""

from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np

from models.arrays import Floats
from store.formats.grouping import Box, Point, groups_of
from store.formats.markup import attribute, stated_size
from store.formats.numbers import Cells, read_points
from store.formats.records import (
    Annotations,
    Record,
    Specimen,
    Unreadable,
    names_in_order_of_appearance,
    numbered_names,
)


def recognises(root: Element) -> bool:
    return root.tag == "annotations"


def read(root: Element) -> Annotations:
    if root.find("track") is not None:
        raise Unreadable("it holds video tracks. Export the task as 'CVAT for images 1.1'.")
    tag = "points" if root.find("image/skeleton") is None else "skeleton"
    shapes = root.findall(f"image/{tag}")
    kinds = {shape.get("label", "") for shape in shapes}
    whole_objects = len(kinds) == 1 and any(";" in shape.get("points", "") for shape in shapes)
    runs = {} if whole_objects or tag == "skeleton" else _run_lengths(root)
    are_kinds = runs.keys() == kinds and all(shape.get("group_id", "0") == "0" for shape in shapes)

    records = []
    for number, image in enumerate(root.iterfind("image"), 1):
        name = _in_its_subset(attribute(image, "name", f"image {number}"), image.get("subset", ""))
        records.append(Record(name, f"image {name}", size=stated_size(image)))
        if tag == "skeleton" or whole_objects or are_kinds:
            records += [
                _whole(name, each, numbered=whole_objects) for each in image.iterfind(tag) if _parts(each)
            ]
        else:
            records += [_record(name, parts, kind, numbered=False) for kind, parts in _by_group(image, name)]

    others = sorted({shape.tag for shape in root.iterfind("image/*")} - {tag})
    notes = [f"shapes that were not read: {', '.join(others)}"] if others else []
    if whole_objects:
        return Annotations(_equal_names(records), records, "numbered", notes=notes)
    declared = {label.findtext("name", ""): rank for rank, label in enumerate(root.iterfind("meta//label"))}
    names = sorted(names_in_order_of_appearance(records), key=lambda name: declared.get(name, len(declared)))
    return Annotations(tuple(names), records, "placed", notes=notes, runs=runs)


def _in_its_subset(name: str, subset: str) -> str:
    """A project's export has a folder for each subset, and names repeat across them."""
    is_implied = subset.lower() in ("", "default") or name.startswith(f"{subset}/")
    return name if is_implied else f"{subset}/{name}"


def _run_lengths(root: Element) -> dict[str, int]:
    """For each label whose shapes are lists of points."""
    first: dict[str, tuple[int, str]] = {}
    for image in root.iterfind("image"):
        for shape in image.iterfind("points"):
            label, count = shape.get("label", ""), shape.get("points", "").count(";") + 1
            usual, other = first.setdefault(label, (count, image.get("name", "")))
            if count != usual:
                raise Unreadable(
                    f"image {image.get('name')}: {label[:40]} has {count} points, but {usual} in image "
                    f"{other}. Unnamed points cannot show which one is missing; use a skeleton."
                )
    return {label: count for label, (count, _) in first.items() if count > 1}


def _by_group(image: Element, name: str) -> list[tuple[str, list[Element]]]:
    """Each object's kind and shapes. The group 0 is none."""
    where, shapes = f"image {name}", image.findall("points")
    points = [
        Point(each.get("label", ""), *_points(each, where)[0].tolist())._replace(owner=_group(each))
        for each in shapes
    ]
    boxes = [
        Box.around(_group(each) or each, each.get("label", ""), _corners(each, where))
        for each in image.iterfind("box")
    ]
    groups = groups_of(points, boxes, where, "Group it with the rest of its object.")
    return [(group.kind, [shapes[n] for n in group.members]) for group in groups]


def _group(shape: Element) -> str | None:
    return None if (group := shape.get("group_id", "0")) == "0" else group


def _corners(box: Element, where: str) -> list[list[float]]:
    return read_points(Cells(where, [box.get(side, "") for side in ("xtl", "ytl", "xbr", "ybr")])).tolist()


def _parts(shape: Element) -> list[Element]:
    return shape.findall("points") if shape.tag == "skeleton" else [shape]


def _whole(image: str, shape: Element, *, numbered: bool) -> Record:
    """Of a shape that is an object by itself."""
    record = _record(image, _parts(shape), shape.get("label", ""), numbered=numbered)
    individual = shape.findtext("attribute[@name='individual']", "").strip()
    return replace(record, specimen=Specimen(individual=individual)) if individual else record


def _record(image: str, parts: list[Element], kind: str, *, numbered: bool) -> Record:
    where = f"image {image}"
    runs = [_points(part, where) for part in parts]
    names: list[str] = []
    for part, run in zip(parts, runs, strict=True):
        if numbered:
            names += numbered_names(len(run))
        else:
            label = attribute(part, "label", where)
            names += [label] if len(run) == 1 else numbered_names(len(run), f"{label}_")
    return Record(image, where, tuple(names), np.vstack(runs), kind=kind.strip())


def _points(shape: Element, where: str) -> Floats:
    where = f"{where}: {shape.get('label', 'a shape')[:40]}"
    pairs = [pair.split(",") for pair in attribute(shape, "points", where).split(";")]
    if any(len(pair) != 2 for pair in pairs):
        raise Unreadable(f"{where}: points must be written x,y;x,y.")
    points = read_points(Cells(where, [text for pair in pairs for text in pair]))
    return points * np.nan if shape.get("outside") == "1" else points


def _equal_names(records: list[Record]) -> tuple[str, ...]:
    first, *others = [record for record in records if record.names] or [Record("", "")]
    for record in others:
        if record.names != first.names:
            raise Unreadable(
                f"{record.where}: an object has {len(record.names)} points, but one in {first.where} has "
                f"{len(first.names)}. Unnamed points cannot show which one is missing; use a skeleton."
            )
    return first.names
