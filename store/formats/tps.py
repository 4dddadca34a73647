"""The TPS files of tpsDig and geomorph. Their y runs up. Points on curves follow the fixed landmarks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from models.arrays import Floats
from models.shapes.curves import Curve
from models.shapes.scales import millimetres
from store.formats.curves import evenly_spaced
from store.formats.frames import Frame
from store.formats.limits import Limits
from store.formats.numbers import Cells, read_points, refuse_ambiguous_marks
from store.formats.records import Annotations, Record, Specimen, Unreadable, numbered_names
from store.formats.sheets import lines
from store.image_names import has_image_extension

_START = re.compile(r"^[ \t]*LM3?[ \t]*=", re.IGNORECASE | re.MULTILINE)
MISSING = -1
NO_SCALE = 1.0  # on a record without points, since geomorph wants a SCALE on every one
UNIT_COMMENT = "lengths in "  # our exports say what the format cannot
_OUR_COMMENT = re.compile(
    rf"({UNIT_COMMENT}(?P<unit>[^;]*))?(; )?(replicate (?P<replicate>.*?)( by (?P<observer>.*))?)?"
)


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

    @property
    def image(self) -> str:
        return re.sub(r'^"(.*)"$', r"\1", self.fields.get("IMAGE") or self.fields.get("ID", ""))

    def at(self, where: str) -> str:
        return f"{where} ({self.image[:200]})" if self.image else where


def recognises(text: str) -> bool:
    return _START.search(text) is not None


def read(text: str, limits: Limits, semilandmarks: int | None) -> Annotations:
    """With `semilandmarks`, each curve is resampled to that many points."""
    entries = [_checked(entry, limits) for entry in _entries(text, limits)]
    refuse_ambiguous_marks([line for entry in entries for run in entry.runs for line in run.lines])
    marked = [entry for entry in entries if any(run.count for run in entry.runs)]
    curves = {tuple(semilandmarks or run.count for run in entry.runs[1:]) for entry in marked}
    notes = []
    if len(curves) > 1 or any("OUTLINES" in entry.fields for entry in marked):
        notes.append(
            "curves were not read: they must be CURVES, as many in every record, and either have as many "
            "points or be resampled with semilandmarks=N"
        )
        curves = set()
    fixed, counts = marked[0].runs[0].count if marked else 0, curves.pop() if curves else ()
    for entry in marked:
        if entry.runs[0].count != fixed:
            raise Unreadable(
                f"{entry.at(entry.runs[0].where)}: LM={entry.runs[0].count}, but {marked[0].runs[0].where} "
                f"has LM={fixed}. Write a missing point as -1 -1."
            )
    limits.check_landmarks(fixed + sum(counts))
    traced = tuple(
        Curve(f"curve{n}", numbered_names(count, f"curve{n}_")) for n, count in enumerate(counts, 1) if count
    )
    names = numbered_names(fixed) + tuple(point for curve in traced for point in curve.points)
    records = [_record(entry, names, len(counts), semilandmarks) for entry in entries]
    # Only geomorph's digitiser puts the file's name in ID, and it ignores EXIF orientation.
    by_geomorph = all("IMAGE" not in entry.fields and has_image_extension(entry.image) for entry in entries)
    frame = Frame.UNTURNED_Y_UP if by_geomorph else Frame.Y_UP
    return Annotations(names, records, "numbered", frame, notes, curves=traced)


def _entries(text: str, limits: Limits) -> Iterator[_Entry]:
    entry = None
    for number, line in enumerate(lines(text), 1):
        where = f"line {number}"
        key, is_field, value = line.partition("=")
        key, value = key.strip().upper(), value.strip()
        if is_field and key == "LM3":
            raise Unreadable(f"{where}: LM3= holds three-dimensional landmarks, which no photograph has.")
        if is_field and key == "LM":
            yield from filter(None, [entry])
            entry = _Entry([_Run(where, _count(value, where))])
            limits.check_landmarks(entry.runs[0].count)
        elif not entry or not key or key.startswith("#"):
            continue
        elif is_field and key == "POINTS":
            entry.runs.append(_Run(where, _count(value, where)))
        elif is_field:
            if entry.fields.setdefault(key, value) != value and key in ("IMAGE", "ID", "SCALE"):
                raise Unreadable(f"{entry.at(where)}: a second {key}= in one record. Is an LM= line missing?")
        else:
            entry.runs[-1].lines.append(Cells(where, line.split()))
    yield from filter(None, [entry])


def _checked(entry: _Entry, limits: Limits) -> _Entry:
    """Once the record is whole, since its image is named last."""
    for run in entry.runs:
        for where, texts, _ in run.lines:
            if len(texts) != 2:
                found = " ".join(texts)[:40]
                raise Unreadable(f"{entry.at(where)}: {found!r} is not an x and a y with a space between.")
        if len(run.lines) != run.count:
            raise Unreadable(
                f"{entry.at(run.where)} announces {run.count} points, but {len(run.lines)} follow."
            )
    if not entry.image:
        where = entry.runs[0].where
        raise Unreadable(f"{where}: the record has neither IMAGE= nor ID= to say which image it marks.")
    limits.count(entry.image)
    return entry


def _count(value: str, where: str) -> int:
    if not re.fullmatch(r"\d{1,9}", value):
        raise Unreadable(f"{where}: {value[:40]!r} is not a number of points.")
    return int(value)


def _record(entry: _Entry, names: tuple[str, ...], curves: int, semilandmarks: int | None) -> Record:
    fixed, *traced = (_points(entry, run) for run in entry.runs[: 1 + curves])
    points = np.vstack(
        [fixed, *(evenly_spaced(each, semilandmarks) if semilandmarks else each for each in traced)]
    )
    points = points if any(run.count for run in entry.runs) else fixed
    scale, comment = entry.fields.get("SCALE", "").replace(",", "."), entry.fields.get("COMMENT", "")
    if scale == f"{NO_SCALE:g}" and not np.isfinite(points).any() and not comment.startswith(UNIT_COMMENT):
        scale = ""
    said = match.groupdict("") if (match := _OUR_COMMENT.fullmatch(comment)) else {}
    if not (scale and millimetres(said.get("unit", ""))):
        said["unit"] = ""
    specimen = Specimen(entry.fields.get("ID", ""), scale, **said)
    return Record(entry.image, entry.runs[0].where, names[: len(points)], points, specimen=specimen)


def _points(entry: _Entry, run: _Run) -> Floats:
    try:
        points = read_points(Cells("", [text for line in run.lines for text in line.texts]))
    except Unreadable:
        for number, line in enumerate(run.lines, 1):  # fails again, at the line
            read_points(Cells(f"{entry.at(line.where)}: point {number}", line.texts))
        raise
    points[(points == MISSING).all(axis=1)] = np.nan
    return points
