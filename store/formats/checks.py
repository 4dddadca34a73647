"""What holds for the labels of every format, and the slips that are mended in all of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from models.shapes.curves import renamed_curves
from runtime.errors import TooLarge
from store.formats.overlap import Footprints
from store.formats.records import Annotations, Record, Specimen, Unreadable
from store.image_names import is_plain_text, tidy
from store.wording import in_brief

FARTHEST = 1e7  # pixels from the origin
_CENTRED = 0.01  # a centroid this near zero, as a share of the extent, is no accident


def checked(annotations: Annotations, max_landmarks: int) -> Annotations:
    annotations = _with_one_spelling_of_each_number(annotations)
    check_landmark_names(annotations.landmarks, max_landmarks)
    for record in annotations.records:
        check_record(record)
    if odd := [name for name in (*annotations.individuals, *annotations.kinds) if not is_plain_text(name)]:
        raise Unreadable(f"{odd[0][:40]!r} is too long, or holds a control character.")
    annotations = _without_repeats(_without_placeholders(annotations))
    _refuse_aligned(annotations.records)
    return annotations


def check_landmark_names(names: Sequence[str], most: int) -> None:
    if len(names) > most:
        raise TooLarge(f"{len(names)} landmarks are over the limit of {most} (LANDMARKD_MAX_LANDMARKS).")
    for name, count in Counter(names).items():
        if not name or name != name.strip() or not is_plain_text(name):
            raise Unreadable(f"{name[:40]!r} cannot name a landmark: use one short line of text.")
        if count > 1:
            raise Unreadable(f"two landmarks are named {name!r}.")


def check_record(record: Record) -> None:
    if not record.image.strip():
        raise Unreadable(f"{record.where}: the image's name is empty.")
    specimen = record.specimen or Specimen()
    for text in (
        record.image,
        record.group,
        record.kind,
        *specimen[:3],
        specimen.individual,
        *specimen.marking,
    ):
        if not is_plain_text(text):
            raise Unreadable(f"{record.where}: {text[:40]!r} is too long, or holds a control character.")
    where = record.where if record.image in record.where.split() else f"{record.where} ({record.image})"
    if len(set(record.names)) < len(record.names):
        twice = Counter(record.names).most_common(1)[0][0]
        raise Unreadable(f"{where}: {twice!r} is placed twice in one object. Give each object its own group.")
    if not (np.abs(record.points) <= FARTHEST).all():
        for name, (x, y) in zip(record.names, record.points.tolist(), strict=True):
            if (x == x) != (y == y):
                raise Unreadable(f"{where}: {name} has only one of x and y. Give both or neither.")
            if max(abs(x), abs(y)) > FARTHEST:
                raise Unreadable(f"{where}: {name} at ({x:g}, {y:g}) is far outside any image.")


def is_number(name: str) -> bool:
    return name.isascii() and name.isdecimal() and len(name) < 10


def renamed(annotations: Annotations, new: dict[str, str]) -> Annotations:
    """`new` has each of the file's landmarks."""

    def pairs(given: Sequence[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
        return tuple((new.get(first, first), new.get(second, second)) for first, second in given)

    if all(old == name for old, name in new.items()):
        return annotations
    records = [replace(each, names=tuple(map(new.__getitem__, each.names))) for each in annotations.records]
    return replace(
        annotations,
        landmarks=tuple(dict.fromkeys(new.values())),
        records=records,
        skeleton=pairs(annotations.skeleton),
        twins=pairs(annotations.twins),
        curves=renamed_curves(annotations.curves, new),
    )


def _with_one_spelling_of_each_number(annotations: Annotations) -> Annotations:
    if annotations.naming != "placed":
        return annotations
    longest_first = sorted(filter(is_number, annotations.landmarks), key=len, reverse=True)
    spelling = {int(name): name for name in longest_first}
    new = {name: spelling[int(name)] if is_number(name) else name for name in annotations.landmarks}
    return renamed(annotations, new)


def _without_placeholders(annotations: Annotations) -> Annotations:
    """Digitisers fill the records that nobody has marked yet with zeros."""
    records, images = [], []
    for record in annotations.records:
        if not (np.abs(record.points) > 0).any() and np.isfinite(record.points[:, 0]).sum() > 1:
            record = replace(record, points=record.points * np.nan)
            images.append(record.image)
        records.append(record)
    notes = [f"records of zeros count as unmarked: {in_brief(images)}"] if images else []
    return replace(annotations, records=records, notes=annotations.notes + notes)


def _without_repeats(annotations: Annotations) -> Annotations:
    """A project that moved between Windows and Linux lists an object again, with the other slashes."""
    if not any("\\" in record.image for record in annotations.records):
        return annotations
    earlier: dict[str, dict[str, list[Record]]] = {}
    seen: dict[str, int] = {}
    records, repeats = [], []
    for record in annotations.records:
        spellings = earlier.setdefault(tidy(record.image), {})
        place = seen[record.image] = seen.get(record.image, -1) + 1
        others = (
            some[place] for image, some in spellings.items() if image != record.image and place < len(some)
        )
        if same := next((each for each in islice(others, 1) if _overlap(each, record)), None):
            repeats.append(f"{record.where} repeats {same.where}")
        else:
            spellings.setdefault(record.image, []).append(record)
            records.append(record)
    notes = (
        [f"of rows that differ in their slashes, the first was read: {in_brief(repeats)}"] if repeats else []
    )
    return replace(annotations, records=records, notes=annotations.notes + notes)


def _overlap(first: Record, second: Record) -> bool:
    marked = all(np.isfinite(each.points).any() for each in (first, second))
    return marked and len(Footprints.of(first.points[None]).overlapping(second.points)) > 0


def _refuse_aligned(records: list[Record]) -> None:
    shapes = (record.points[np.isfinite(record.points).all(axis=1)] for record in records)
    centred = (
        np.abs(shape.mean(axis=0)).max() < _CENTRED * np.ptp(shape) for shape in shapes if len(shape) > 1
    )
    if next(centred, False) and all(centred):
        raise Unreadable(
            f"{records[0].where}: every record is centred on zero, so these are aligned (Procrustes) "
            "coordinates and not pixels. Use the file as it was digitised."
        )
