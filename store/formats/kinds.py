"""The kinds of object in one file: YOLO's classes, COCO's categories, the skeletons of CVAT and SLEAP."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from store.formats.records import Annotations, Record


def landmarks_of_kinds(annotations: Annotations) -> dict[str, tuple[str, ...]]:
    """For each named kind of which some object is marked."""
    placed: dict[str, set[str]] = {}
    for record in annotations.records:
        if record.kind and record.is_marked:
            placed.setdefault(record.kind, set()).update(record.names)
    return {
        kind: annotations.kinds.get(kind) or tuple(name for name in annotations.landmarks if name in names)
        for kind, names in placed.items()
    }


def of_kinds(annotations: Annotations, wanted: Collection[str]) -> Annotations:
    """Without the objects of other kinds. Their images are still mentioned."""
    present = landmarks_of_kinds(annotations)
    if present.keys() <= set(wanted):
        return _with_parts_joined(annotations) if len(present) > 1 else annotations
    records = [each if each.kind in ("", *wanted) else _mention(each) for each in annotations.records]
    kept = (names for kind, names in present.items() if kind in wanted)
    unnamed = (each.names for each in records if not each.kind)
    landmarks = tuple(dict.fromkeys(name for names in (*kept, *unnamed) for name in names))
    picked = replace(
        annotations,
        landmarks=landmarks,
        records=records,
        skeleton=tuple(line for line in annotations.skeleton if set(line) <= set(landmarks)),
        twins=tuple(pair for pair in annotations.twins if set(pair) <= set(landmarks)),
    )
    return _with_parts_joined(picked)


def _with_parts_joined(annotations: Annotations) -> Annotations:
    """Kinds that are read as one and share no landmark, such as a face and a body, are parts of an object."""
    by_image = defaultdict(list)
    for record in annotations.records:
        by_image[record.image, record.frame].append(record)
    records = []
    for some in by_image.values():
        parts = [record for record in some if record.kind and record.is_marked]
        names = tuple(name for part in parts for name in part.names)
        if len({part.kind for part in parts}) == len(parts) > 1 and len(set(names)) == len(names):
            whole = replace(parts[0], names=names, points=np.vstack([part.points for part in parts]))
            some = [*(record for record in some if not (record.kind and record.is_marked)), whole]
        records += some
    return replace(annotations, records=records)


def _mention(record: Record) -> Record:
    return replace(record, names=(), points=np.empty((0, 2)), specimen=None, kind="")
