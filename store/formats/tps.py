"""The TPS files of tpsDig and geomorph. Their y runs up. Points on curves follow the fixed landmarks."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TextIO

import numpy as np

from models.arrays import Floats
from store.formats.frames import Frame
from store.formats.numbers import Cells, read_points, refuse_ambiguous_marks
from store.formats.records import Annotations, Record, Specimen, Table, Unreadable, flip_y, numbered_names

_START = re.compile(r"^[ \t]*LM3?[ \t]*=", re.IGNORECASE | re.MULTILINE)
_CURVE_POINT = re.compile(r"(curve\d+)_\d+")
_MISSING = -1
_CENTRED = 0.01  # a centroid this near zero, as a share of the extent, is no accident


@dataclass
class _Run:
    """The points under one LM= or POINTS= line."""

    where: str
    count: int
    lines: list[Cells] = field(default_factory=list)


@dataclass
class _Entry:
    runs: list[_Run]  # the landmarks, then each curve
    fields: dict[str, str] = field(default_factory=dict)


def recognises(text: str) -> bool:
    return _START.search(text) is not None


def read(text: str) -> Annotations:
    entries = _entries(text)
    refuse_ambiguous_marks([line for entry in entries for run in entry.runs for line in run.lines])
    marked = [entry for entry in entries if any(run.count for run in entry.runs)]
    counts = [run.count for run in marked[0].runs] if marked else [0]
    notes = []
    if any(
        [run.count for run in entry.runs[1:]] != counts[1:] or "OUTLINES" in entry.fields for entry in marked
    ):
        notes.append("curves were not read: they must be CURVES with as many points in every record")
        counts = counts[:1]
    for entry in marked:
        if entry.runs[0].count != counts[0]:
            raise Unreadable(
                f"{entry.runs[0].where}: LM={entry.runs[0].count}, but {marked[0].runs[0].where} has "
                f"LM={counts[0]}. Write a missing point as -1 -1."
            )
    names = numbered_names(counts[0])
    for number, count in enumerate(counts[1:], 1):
        names += numbered_names(count, f"curve{number}_")
    records = [_record(entry, names, len(counts)) for entry in entries]
    _refuse_aligned(records)
    return Annotations(names, records, "numbered", Frame.Y_UP, notes=notes)


def write(table: Table, file: TextIO) -> None:
    fixed, curves = _split_into_curves(table.landmarks)
    used: Counter[str] = Counter()
    for row in table.rows:
        for index, points in enumerate(row.or_blank()):
            flipped = np.nan_to_num(flip_y(points, row.height), nan=_MISSING).tolist()
            lines = (f"{_plain(x)} {_plain(y)}\n" for x, y in flipped)
            file.write(f"LM={fixed}\n")
            file.writelines(next(lines) for _ in range(fixed))
            if curves:
                file.write(f"CURVES={len(curves)}\n")
            for count in curves:
                file.write(f"POINTS={count}\n")
                file.writelines(next(lines) for _ in range(count))
            kept = row.specimens[index].id if index < len(row.specimens) else ""
            scale = row.specimens[min(index, len(row.specimens) - 1)].scale if row.specimens else ""
            file.write(f"IMAGE={row.image}\nID={kept or _new_id(row.image, used)}\n")
            file.write(f"SCALE={scale}\n" if scale else "")


def _entries(text: str) -> list[_Entry]:
    entries: list[_Entry] = []
    for number, line in enumerate(text.split("\n"), 1):
        where = f"line {number}"
        key, is_field, value = line.partition("=")
        key, value = key.strip().upper(), value.strip()
        if is_field and key == "LM3":
            raise Unreadable(f"{where}: LM3= holds three-dimensional landmarks, which no photograph has.")
        if is_field and key == "LM":
            entries.append(_Entry([_Run(where, _count(value, where))]))
        elif not entries or not key or key.startswith("#"):
            continue
        elif is_field and key == "POINTS":
            entries[-1].runs.append(_Run(where, _count(value, where)))
        elif is_field:
            if entries[-1].fields.setdefault(key, value) != value and key in ("IMAGE", "ID", "SCALE"):
                raise Unreadable(f"{where}: a second {key}= in one record. Is an LM= line missing?")
        elif len(pair := line.split()) == 2:
            entries[-1].runs[-1].lines.append(Cells(where, pair))
        else:
            raise Unreadable(f"{where}: {line.strip()[:40]!r} is not an x and a y with a space between.")
    for run in (run for entry in entries for run in entry.runs):
        if len(run.lines) != run.count:
            raise Unreadable(f"{run.where} announces {run.count} points, but {len(run.lines)} follow.")
    return entries


def _count(value: str, where: str) -> int:
    if not re.fullmatch(r"\d{1,9}", value):
        raise Unreadable(f"{where}: {value[:40]!r} is not a number of points.")
    return int(value)


def _record(entry: _Entry, names: tuple[str, ...], runs_kept: int) -> Record:
    where, fields = entry.runs[0].where, entry.fields
    image = re.sub(r'^"(.*)"$', r"\1", fields.get("IMAGE") or fields.get("ID", ""))
    if not image:
        raise Unreadable(f"{where}: the record has neither IMAGE= nor ID= to say which image it marks.")
    points = _points([line for run in entry.runs[:runs_kept] for line in run.lines])
    points[(points == _MISSING).all(axis=1)] = np.nan
    specimen = Specimen(fields.get("ID", ""), fields.get("SCALE", "").replace(",", "."))
    return Record(image, where, names[: len(points)], points, specimen=specimen)


def _points(lines: list[Cells]) -> Floats:
    try:
        return read_points(Cells("", [text for line in lines for text in line.texts]))
    except Unreadable:
        return np.vstack([read_points(line) for line in lines])  # fails again, at the line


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


def _split_into_curves(names: tuple[str, ...]) -> tuple[int, list[int]]:
    """How many fixed landmarks there are, and how many points on each curve after them."""
    fixed = max(
        (index + 1 for index, name in enumerate(names) if not _CURVE_POINT.fullmatch(name)), default=0
    )
    return fixed, list(Counter(name.partition("_")[0] for name in names[fixed:]).values())


def _plain(number: float) -> str:
    """Some readers take no exponent."""
    return f"{number:.9f}".rstrip("0").rstrip(".")


def _new_id(image: str, used: Counter[str]) -> str:
    """Readers label specimens by ID, so it tells the image and is not repeated."""
    stem = PurePosixPath(image).stem
    used[stem] += 1
    return stem if used[stem] == 1 else f"{stem}#{used[stem]}"
