"""Label files that are named after an image and a part of it, such as `9_finger.TPS` and `9_toe.TPS`.

Each speaks only of its own part, so one that comes later leaves the objects of the others in place.
"""

import re
from pathlib import PurePosixPath
from sqlite3 import Row

import numpy as np

from store.datasets.index import Label, displayed_points, pack_points, pack_specimens, stored_specimens
from store.formats.frames import Frame
from store.formats.overlap import Footprints
from store.image_names import folded, stem_of


def part_named_by(file: str, image: str) -> str:
    """`finger` for `9_finger.TPS` and `9.jpg`. Empty for a file that is not named so."""
    match = re.fullmatch(rf"{re.escape(stem_of(image))}[ _.-]+(.+)", folded(PurePosixPath(file).stem))
    return match[1] if match else ""


def with_other_parts(new: Label, old: Label, image: Row | None, slots: int) -> Label:
    """`new`, and in their order those objects of `old` that are of another part and lie elsewhere."""
    ours, theirs = stored_specimens(new), stored_specimens(old)
    parts = {each.part for each in ours}
    if not any(parts) or not any(each.part for each in theirs):
        return new
    one_each = (len(ours), len(theirs)) == (new["objects"], old["objects"])
    if not one_each or (image is None and new["frame"] != old["frame"]):
        return new
    objects, earlier = (displayed_points(label, slots, image) for label in (new, old))
    footprints = Footprints.of(objects)
    others = [
        (specimen, points)
        for specimen, points in zip(theirs, earlier, strict=True)
        if specimen.part not in parts and not len(footprints.overlapping(points))
    ]
    if not others:
        return new
    order = list(dict.fromkeys(each.part for each in (*theirs, *ours)))
    both = sorted([*others, *zip(ours, objects, strict=True)], key=lambda each: order.index(each[0].part))
    return dict(new) | {
        "objects": len(both),
        "points": pack_points(np.array([points for _, points in both])),
        "specimens": pack_specimens([specimen for specimen, _ in both]),
        "frame": Frame.DISPLAYED if image else new["frame"],
        "origin": old["origin"],
    }
