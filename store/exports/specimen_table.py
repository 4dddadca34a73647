"""The user's own table of specimens, such as their species and sex, joined to the objects of an export."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from runtime.errors import Invalid
from store.exports.tps import ids_of
from store.formats.headings import titles_and_rows
from store.formats.numbers import ungrouped
from store.formats.sheets import Sheet, find_sheet, from_text_cell
from store.image_names import folded, has_image_extension, tidy
from store.results.table import Row, Table

_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


class _Known(NamedTuple):
    """What a table may call an object."""

    folder: str
    image: str
    id: str
    group: str


def _path(text: str) -> str:
    return folded(tidy(text.rpartition(".")[0] if has_image_extension(text) else text))


def _file(text: str) -> str:
    return _path(text).rpartition("/")[2]


# How a cell is spelled for comparison, and what of an object it is compared with. Surer ways come first.
_WAYS: tuple[tuple[Callable[[str], str], Callable[[_Known], str]], ...] = (
    (_path, lambda each: each.folder + each.image),
    (_path, lambda each: each.image),
    (_file, lambda each: each.image),
    (folded, lambda each: each.id),
    (folded, lambda each: each.group),
)


@dataclass(frozen=True)
class Joined:
    key: str  # the title of the column that names the objects
    columns: dict[str, list[str]]  # the others: a cell for each object, empty where it has no row
    without_row: list[str]  # images
    unused_rows: list[str]  # by their keys


def join_rows(text: str, folder: str, places: Sequence[tuple[Row, int]]) -> Joined:
    """By the one column, read in the one way, that tells the most objects apart.

    Each of `places` is an object's row, and its index there.
    """
    objects = [_Known(folder, row.image, ids_of(row)[index], row.group) for row, index in places]
    if not (sheet := find_sheet(text, _is_header)):
        raise Invalid("The table needs a row of titles, and two columns or more.", code="bad_table")
    lines = [(where, list(map(from_text_cell, row))) for where, row in [("", sheet.header), *sheet.below]]
    columns = list(zip_longest(*(row for _, row in lines[1:]), fillvalue="")) or [()]
    spelled = {spell: [set(map(spell, set(each) - {""})) for each in columns] for spell in dict(_WAYS)}
    ways = [(spell, [spell(name_of(each)) for each in objects]) for spell, name_of in _WAYS]
    spell, keys, place = max(
        ((spell, keys, place) for spell, keys in ways for place in range(len(columns))),
        key=lambda each: len(spelled[each[0]][each[2]].intersection(each[1])),
    )
    wanted, by_key = set(keys) - {""}, dict[str, list[str]]()
    titles, rows = titles_and_rows(lines, place, lambda cell: spell(cell) in wanted)
    if len(set(filter(None, titles))) < sum(map(bool, titles)):
        raise Invalid("Two columns of the table have the same title.", code="bad_table")
    for row in rows:
        if (key := spell(row[place])) in wanted and by_key.setdefault(key, row) != row:
            raise Invalid(
                f"The table has two different rows for {row[place][:80]!r}, in its column {titles[place]!r}.",
                code="bad_table",
            )
    return Joined(
        titles[place],
        {
            title: [_with_point(by_key[key][column], sheet) if key in by_key else "" for key in keys]
            for column, title in enumerate(titles)
            if title and column != place and by_key
        },
        list(dict.fromkeys(each.image for each, key in zip(objects, keys, strict=True) if key not in by_key)),
        [row[place] for row in rows if spell(row[place]) not in by_key],
    )


def own_columns(
    table: Table, places: Sequence[tuple[Row, int]], taken: Collection[str]
) -> dict[str, list[str]]:
    """What the user has said of each object: its name, and its row. No title is one that is `taken`."""
    names = [row.individual(index) for row, index in places]
    columns = {"individual": names} if any(names) else {}
    joined = join_rows(table.specimen_table, table.folder, places).columns if table.specimen_table else {}
    for title, cells in joined.items():
        while title in taken or title in columns:
            title += "_table"
        columns[title] = cells
    return columns


def _is_header(row: list[str]) -> bool:
    """Under the wrong delimiter, the right one is left in the cells."""
    return (sum(map(bool, row)) > 1 or (len(row) == 2 and not row[0])) and not re.search(
        "[;\t]", "".join(row)
    )


def _with_point(cell: str, sheet: Sheet) -> str:
    is_number = sheet.commas_expected and _DECIMAL_COMMA.fullmatch(ungrouped(cell))
    return ungrouped(cell).replace(",", ".") if is_number else cell
