"""The columns that a CSV has only where there is something to put in them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from store.formats.sheets import as_text_cell
from store.results.table import Row, Table


@dataclass(frozen=True)
class Extras:
    scaled: bool
    oblong: bool
    named: bool
    timed: bool
    repeated: bool

    @classmethod
    def of(cls, table: Table, *, repeats: bool = False) -> tuple[Iterable[Row], Self]:
        """With the table's rows, or their `repeats`. A video's are too many to look through first."""
        repeated = False
        if table.videos:
            rows, scales = table.rows, [video.any_scale for video in table.videos if video.any_scale]
            named = any(any(video.individuals) for video in table.videos)
            scaled = any(scale.is_known or scale.source == "ruler" for scale in scales)
        else:
            rows = [(repeats and row.repeats) or row for row in table.rows]
            repeated = any(row.owners for row in rows)
            scales = [scale for row in rows for scale in row.scales if scale]
            named = any(row.individual(index) for row in rows for index in range(len(row.objects)))
            scaled = any(scale.is_known for scale in scales)
        return rows, cls(
            scaled, any(scale.aspect != 1 for scale in scales), named, bool(table.videos), repeated
        )

    @property
    def titles(self) -> list[str]:
        """Of the last columns."""
        return (
            ["individual"] * self.named
            + ["observer", "replicate"] * self.repeated
            + ["frame", "time", "track", "status"] * self.timed
        )

    def cells(self, row: Row, index: int) -> list[object]:
        cells: list[object] = [as_text_cell(row.individual(index))] if self.named else []
        if self.repeated:
            cells += map(as_text_cell, row.marking(index)) if len(row.objects) else ["", ""]
        if moment := row.moment:
            cells += [moment.frame, moment.time, moment.tracks[index] if moment.tracks else "", moment.status]
        return cells


def blanked(numbers: list[float]) -> list[float | str]:
    return [number if number == number else "" for number in numbers]
