"""The kinds of object in one file: YOLO's classes, COCO's categories, the skeletons of CVAT and SLEAP."""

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
        return annotations
    records = [each if each.kind in ("", *wanted) else _mention(each) for each in annotations.records]
    kept = (names for kind, names in present.items() if kind in wanted)
    unnamed = (each.names for each in records if not each.kind)
    landmarks = tuple(dict.fromkeys(name for names in (*kept, *unnamed) for name in names))
    return replace(
        annotations,
        landmarks=landmarks,
        records=records,
        skeleton=tuple(line for line in annotations.skeleton if set(line) <= set(landmarks)),
        twins=tuple(pair for pair in annotations.twins if set(pair) <= set(landmarks)),
    )


def _mention(record: Record) -> Record:
    return replace(record, names=(), points=np.empty((0, 2)), specimen=None, kind="")
