"""Coordinates as people type them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Floats
from store.formats.records import Unreadable

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
_COULD_BE_THOUSANDS = re.compile(r"\s*-?[1-9]\d?[.,]\d{3}\s*")
# A space groups thousands, and so does a point or a comma that the other one follows.
_THOUSANDS_MARK = re.compile(r"(?<=\d)(?:[\s']|,(?=\d{3}\.)|\.(?=\d{3},))(?=\d{3}(?!\d))")


class Cells(NamedTuple):
    where: str
    texts: Sequence[str]  # x, y, x, y, ...
    names: Sequence[str] = ()  # of the points


def read_points(cells: Cells) -> Floats:
    """(n, 2) points, NaN where missing. A comma is a decimal comma."""
    try:
        values = np.array(cells.texts, float)
    except ValueError:
        values = np.array([_number(cells, place) for place in range(len(cells.texts))])
    return values.reshape(-1, 2)


def refuse_ambiguous_marks(rows: Sequence[Cells], *, commas_expected: bool = False) -> None:
    """Refuse a file in which 1,234 or 1.234 may as well be over a thousand as just over one."""
    has_commas = any("," in "".join(row.texts) for row in rows)
    for mark, is_odd in ((",", has_commas and not commas_expected), (".", has_commas or commas_expected)):
        if not is_odd:
            continue
        marked = [(row.where, text) for row in rows for text in row.texts if mark in ungrouped(text)]
        if marked and all(_COULD_BE_THOUSANDS.fullmatch(text) for _, text in marked):
            where, text = marked[0]
            raise Unreadable(
                f"{where}: in {text!r}, '{mark}' may mark thousands or decimals. "
                "Save the numbers without thousands separators."
            )


def ungrouped(text: str) -> str:
    return _THOUSANDS_MARK.sub("", unicodedata.normalize("NFKC", text))


def _number(cells: Cells, place: int) -> float:
    text = str(cells.texts[place])
    if text.strip().lower() in _MISSING:
        return np.nan
    try:
        return float(ungrouped(text).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        name = cells.names[place // 2][:40] if cells.names else ""
        where = f"{cells.where}: {name}_{'xy'[place % 2]}" if name else cells.where
        raise Unreadable(
            f"{where}: {text[:40]!r} is not a plain number. Leave a missing point empty, or write NA."
        ) from None
