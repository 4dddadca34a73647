"""The titles of a user's own table, which may take several rows: groups above them, or units below."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate

from store.formats.sheets import Line, as_wide_as

Cells = Sequence[str]

_MOST_ROWS = 5
_NUMBER = re.compile(r"[-+]?[\d.,]*\d")
_DIGIT = re.compile(r"\d")


def titles_and_rows(
    lines: Sequence[Line], key: int, is_known: Callable[[str], bool]
) -> tuple[list[str], list[list[str]]]:
    """The column `key` names what each row is about. A row whose name `is_known` is surely data."""
    width = max(len(row) for _, row in lines)
    rows, start = [row + [""] * (width - len(row)) for _, row in lines], 1
    for row in rows[1:_MOST_ROWS]:
        if is_known(row[key]) or not _continues_header(rows[start - 1], row, rows[start + 1 :], key):
            break
        start += 1
    titles, header = _joined_titles(rows[:start]), [row for _, row in lines[:start]]
    fitting = as_wide_as(titles, (line for line in lines if line[1] not in header))
    return titles, [row + [""] * (width - len(row)) for _, row in fitting]


def _continues_header(above: Cells, row: Cells, below: Sequence[Cells], key: int) -> bool:
    """Whether a row holds titles or units, and no data."""
    cells = [(cell, {each[place] for each in below} - {""}) for place, cell in enumerate(row) if cell]
    if not below or any(cell in column or _NUMBER.fullmatch(cell) for cell, column in cells):
        return False
    is_untitled = any(cell and not title for title, cell in zip(above[1:], row[1:], strict=True))
    is_word = (
        column and all(map(_DIGIT.search, column)) and not _DIGIT.search(cell) for cell, column in cells
    )
    return not row[key].strip("-") or is_untitled or any(is_word)


def _joined_titles(rows: Sequence[Cells]) -> list[str]:
    """Those of the fullest row, with what stands under them. What stands above tells equal ones apart."""
    fullest = max(range(len(rows)), key=lambda number: len(set(rows[number]) - {""}))
    titles = list(map(_joined, zip(*rows[fullest:], strict=True)))
    for row in reversed(rows[:fullest]):
        groups = accumulate(row, _carried_on)  # a merged cell is saved as its first
        titles = [
            _joined([group, title]) if title and titles.count(title) > 1 else title or own
            for own, group, title in zip(row, groups, titles, strict=True)
        ]
    return titles


def _carried_on(last: str, cell: str) -> str:
    return cell or last


def _joined(cells: Cells) -> str:
    return " ".join(dict.fromkeys(cell for cell in cells if cell.strip("-")))
