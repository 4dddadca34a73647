"""TPS, as tpsDig and geomorph read it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple, TextIO

import numpy as np

from models.arrays import Floats, Indices
from models.shapes.curves import Curve, columns_of, curves_among, fixed_first
from models.shapes.measurer import Measurer
from models.shapes.scales import Scale, millimetres
from runtime.errors import Conflict
from store.exports.units import in_one_unit
from store.formats.curves import counts_of
from store.formats.frames import flip_y
from store.formats.predictions import RESULTS_MARK
from store.formats.tps import MISSING, NO_SCALE, UNIT_COMMENT
from store.results.table import Row, Table, Unscaled
from store.wording import in_brief


class Record(NamedTuple):
    row: Row
    place: int
    name: str
    scale: Scale | None
    specimen: tuple[Row, int]  # its row and place where repeats are one object


@dataclass(frozen=True)
class RecordLayout:
    """What a record holds: the fixed landmarks, and then the curves. A ruler is no part of a shape."""

    names: list[str]
    columns: Indices  # of those, in the table
    curves: tuple[Curve, ...]
    predicted: bool
    missing: str = f"{MISSING} {MISSING}"

    @classmethod
    def of(cls, table: Table) -> "RecordLayout":
        body = [table.landmarks[column] for column in Measurer(table.plan, table.landmarks).body]
        curves = curves_among(table.curves, body)
        names = fixed_first(body, curves)
        return cls(names, columns_of(names, table.landmarks), curves, table.predicted)

    def points_of(self, record: Record) -> Floats:
        return record.row.or_blank()[record.place, self.columns]

    def write(self, record: Record, file: TextIO) -> None:
        (row, index, name, scale, _), (fixed, counts) = record, counts_of(self.names, self.curves)
        flipped = flip_y(self.points_of(record), row.height).tolist()
        pairs = (f"{_plain(x)} {_plain(y)}\n" if x == x else f"{self.missing}\n" for x, y in flipped)
        file.write(f"LM={fixed}\n")
        file.writelines(next(pairs) for _ in range(fixed))
        if counts:
            file.write(f"CURVES={len(counts)}\n")
        for count in counts:
            file.write(f"POINTS={count}\n")
            file.writelines(next(pairs) for _ in range(count))
        file.write(f"ID={name}\nIMAGE={row.image}\n")  # geomorph takes the first line with "ID" in it
        if scale:
            file.write(f"SCALE={np.format_float_positional(scale.per_pixel, trim='-')}\n")
        if self.predicted:  # no words, in which geomorph might find "ID" or "POINTS"
            values = np.take(row.all_confidences(index), [0, *self.columns + 1]) if row.confidences else ()
            confidences = "".join(f" {value:.3f}" for value in values)
            box = "".join(
                f" box {each.width} {each.height} {each.rotation}" for each in row.boxes[index : index + 1]
            )
            file.write(f"COMMENT={RESULTS_MARK}{confidences}{box}\n")
        elif remarks := "; ".join(_remarks(record)):
            file.write(f"COMMENT={remarks}\n")


def _remarks(record: Record) -> Iterator[str]:
    if record.scale and millimetres(record.scale.unit):
        yield UNIT_COMMENT + record.scale.unit
    if record.row.owners:
        observer, replicate = record.row.marking(record.place)
        yield f"replicate {replicate}" + f" by {observer}" * bool(observer)


def write(table: Table, file: TextIO) -> None:
    layout = RecordLayout.of(table)
    for record in records_of(table, repeats=not table.predicted):
        layout.write(record, file)


def records_of(table: Table, *, repeats: bool) -> list[Record]:
    """All have a scale, in one unit, or none has: geomorph drops every scale if one record lacks its own."""
    records = [record for row in table.rows for record in _records_in(row, repeats)]
    if table.unscaled == "pixels":
        return [each._replace(scale=None) for each in records]
    oblong = (each.row.image for each in records if each.row.pixel_aspect != 1 and _is_marked(each))
    if names := list(dict.fromkeys(oblong)):
        raise Conflict(
            f"The pixels of {in_brief(names)} are not square, which TPS cannot say, so shapes would be "
            f"distorted. Export the shapes or the measurements, or bare pixels with {_how('pixels')}.",
            code="oblong_pixels",
        )
    scales = in_one_unit([each.scale for each in records], [each.row.image for each in records])
    if not any(scales):
        return [each._replace(scale=None) for each in records]
    lacking = [
        each.row.image for each, scale in zip(records, scales, strict=True) if not scale and _is_marked(each)
    ]
    if lacking and table.unscaled == "refuse":
        names = list(dict.fromkeys(lacking))
        raise Conflict(
            f"Some images have no scale ({len(names):,}): {in_brief(names, 20)}. geomorph would then "
            f"ignore the scales of all. Give them one, leave them out with {_how('omit')}, or write no "
            f"scales with {_how('pixels')}.",
            code="mixed_scales",
        )
    return [
        each._replace(scale=scale or Scale(NO_SCALE))
        for each, scale in zip(records, scales, strict=True)
        if scale or not _is_marked(each)
    ]


def _records_in(row: Row, repeats: bool) -> Iterator[Record]:
    """One for each specimen, or marking. A repeat without an ID of its own has its specimen's."""
    ids, marked = ids_of(row), (repeats and row.repeats) or row
    for place, owner in enumerate(marked.owners or range(len(ids))):
        own = marked.specimens[place].id if marked.owners else ""
        yield Record(marked, place, own or ids[owner], marked.scales[place], (row, owner))


def _is_marked(record: Record) -> bool:
    return record.place in record.row.marked()


def _how(way: Unscaled) -> str:
    return f"--unscaled {way} (unscaled={way})"


def _plain(number: float) -> str:
    """Some readers take no exponent."""
    return f"{number:.9f}".rstrip("0").rstrip(".")


def ids_of(row: Row) -> list[str]:
    """Readers label specimens by ID, so one that came without gets its image's."""
    count, stem = len(row.or_blank()), row.default_id or PurePosixPath(row.image).stem
    kept = [specimen.id for specimen in row.specimens[:count]]
    numbered = (stem if number == 1 else f"{stem}.{number}" for number in range(1, 2 * count + 1))
    free = (name for name in numbered if name not in kept)
    return [name or next(free) for name in kept + [""] * (count - len(kept))]
