"""Tables as spreadsheets save and open them."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TextIO

from store.formats.records import Unreadable

_MOST_TITLE_ROWS = 50
_FORMULA = re.compile(r"'*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d*[.,]?\d+([eE][+-]?\d+)?")

Line = tuple[str, list[str]]  # where a row is, and its cells


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    where: str  # the header is
    below: Iterator[Line]
    commas_expected: bool  # semicolons are the mark of a language with decimal commas

    @property
    def rows(self) -> Iterator[Line]:
        return as_wide_as(self.header, self.below)


def find_sheet(text: str | TextIO, is_header: Callable[[list[str]], bool]) -> Sheet | None:
    """The table under the first header row, past any title, with whichever delimiter reveals it."""
    for delimiter in ",;\t":
        rows = _rows(text, delimiter)
        try:
            for where, row in islice(rows, _MOST_TITLE_ROWS):
                if is_header(row):
                    return Sheet(row, where, rows, delimiter == ";")
        except Unreadable:
            continue
    return None


def lines(text: str) -> Iterator[str]:
    """One at a time, so that a file past a limit is never split whole."""
    return (match[0] for match in re.finditer(r".*\n|.+", text))


def as_text_cell(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def as_number_or_text(cell: str) -> str:
    """For a cell of a user's own table, where -1 is no formula."""
    return cell if _NUMBER.fullmatch(cell) else as_text_cell(cell)


def from_text_cell(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _rows(text: str | TextIO, delimiter: str) -> Iterator[Line]:
    if not isinstance(text, str):  # an open file, for a table that is too long to hold
        text.seek(0)
    reader = csv.reader(
        lines(text) if isinstance(text, str) else text, delimiter=delimiter, skipinitialspace=True
    )
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield f"line {reader.line_num}", cells
    except csv.Error as error:
        raise Unreadable(f"line {reader.line_num}: {error}. Look for an unclosed quote.") from None


def as_wide_as(header: list[str], rows: Iterable[Line]) -> Iterator[Line]:
    """Refuses a row that does not fit under the header."""
    width = max(column for column, title in enumerate(header) if title) + 1
    for where, row in rows:
        if len(row) < width or any(row[width:]):
            raise Unreadable(
                f"{where}: the row that starts {row[0][:40]!r} has {len(row)} cells, the header {width}."
            )
        if row[:width] != header[:width]:  # files that were joined repeat their header
            yield where, row
