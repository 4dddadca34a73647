"""CSV with a row an object: native (`image,group,tip_x,tip_y`) or wide (`id,X1,Y1`)."""

import re

from store.formats.frames import Frame
from store.formats.limits import Limits
from store.formats.numbers import Cells, read_points, refuse_ambiguous_marks
from store.formats.records import (
    Annotations,
    Naming,
    Record,
    Specimen,
    Unreadable,
    YAxis,
    numbered_names,
    stated_unit,
)
from store.formats.sheets import Sheet, from_text_cell

NAMED = re.compile(r"(?P<name>.+)[_. -](?P<axis>[xy])", re.IGNORECASE)
_NUMBERED = re.compile(r"(?P<axis>[xy])[_. ]?(?P<name>\d{1,9})", re.IGNORECASE)
IMAGE_TITLES = (
    "image",
    "imagename",
    "imagefile",
    "filename",
    "file",
    "path",
    "photo",
    "id",
    "name",
    "specimen",
)
_OBSERVER_TITLES = ("observer", "operator", "digitiser", "digitizer", "annotator", "scorer", "rater")
_REPLICATE_TITLES = ("replicate", "rep", "repeat", "round")


def is_header(row: list[str]) -> bool:
    return sum(bool(NAMED.fullmatch(title) or _NUMBERED.fullmatch(title)) for title in row) >= 2


def read(sheet: Sheet, y_axis: YAxis | None, limits: Limits) -> Annotations:
    named = sum(bool(NAMED.fullmatch(title)) for title in sheet.header) >= 2
    pairs = coordinate_columns(sheet, NAMED if named else _NUMBERED)
    limits.check_landmarks(len(pairs))
    naming: Naming = "listed"
    if not named:
        pairs = dict(sorted(pairs.items(), key=lambda pair: int(pair[0])))
        numbers = list(map(int, pairs))
        naming = "numbered" if numbers[0] < 2 and numbers[-1] - numbers[0] == len(pairs) - 1 else "placed"
    names = numbered_names(len(pairs)) if naming == "numbered" else tuple(pairs)
    columns = [column for pair in pairs.values() for column in pair]
    titles = [re.sub(r"[_. -]", "", title.lower()) for title in sheet.header]
    if {"frame", "track"} <= set(titles) and ("time" in titles or set(titles).isdisjoint(IMAGE_TITLES)):
        raise Unreadable(
            f"{sheet.where}: these are tracks in a video. To mark a frame, add it to a data set."
        )
    image = _image_column(titles, sheet.where)
    wanted = ("group", "individual", *(("scale", "unit") if {"scale", "unit"} <= set(titles) else ()))
    optional = {title: titles.index(title) for title in wanted if title in titles}
    optional |= {
        spellings[0]: titles.index(title)
        for spellings in (_OBSERVER_TITLES, _REPLICATE_TITLES)
        for title in reversed(spellings)
        if title in titles
    }
    if not named and y_axis is None:
        raise Unreadable(
            f"{sheet.where}: columns such as X1,Y1 do not say whether y runs up from the bottom, as in "
            "ml-morph, or down from the top. Add ?y_axis=up or ?y_axis=down to the upload "
            "(--y-axis on the command line).",
            code="y_axis_needed",
        )

    records, coordinates = [], []
    for where, row in sheet.rows:
        limits.count(file := from_text_cell(row[image]))
        coordinates.append(
            cells := Cells(f"{where} ({file[:200]})", [row[column] for column in columns], names)
        )
        said = {title: from_text_cell(row[column]) for title, column in optional.items()}
        records.append(Record(file, where, names, read_points(cells), said.get("group", ""), _specimen(said)))
    refuse_ambiguous_marks(coordinates, commas_expected=sheet.commas_expected)

    used = {image, *columns, *optional.values()}
    unused = [
        title
        for i, title in enumerate(sheet.header)
        if i not in used and titles[i] and not titles[i].endswith("confidence")
    ]
    notes = [f"columns that were not read: {', '.join(unused)}"] if unused else []
    return Annotations(names, records, naming, Frame(y_axis == "up"), notes)


def _specimen(said: dict[str, str]) -> Specimen | None:
    scale = said.get("scale", "").replace(",", ".")
    unit = stated_unit(said["unit"]) if scale else ""
    names = {key: said[key] for key in ("individual", "observer", "replicate") if said.get(key, "NA") != "NA"}
    specimen = Specimen(scale=scale, unit=unit, **names)
    return specimen if any(specimen) else None


def coordinate_columns(sheet: Sheet, pattern: re.Pattern[str]) -> dict[str, tuple[int, int]]:
    spellings: dict[str, str] = {}
    columns: dict[tuple[str, str], int] = {}
    for column, title in enumerate(sheet.header):
        if match := pattern.fullmatch(from_text_cell(title)):
            key = match["name"].strip(), match["axis"].lower()
            if columns.setdefault(key, column) != column:
                raise Unreadable(f"{sheet.where}: the column {title!r} appears twice.")
            spellings[key[0]] = title
    for name, title in spellings.items():
        for axis in "xy":
            if (name, axis) not in columns:
                raise Unreadable(f"{sheet.where}: the column {title!r} has no {axis} column to go with it.")
    return {name: (columns[name, "x"], columns[name, "y"]) for name in spellings}


def _image_column(titles: list[str], where: str) -> int:
    for title in (*IMAGE_TITLES, ""):  # R leaves the column of row names untitled
        if titles.count(title) > 1 and title:
            raise Unreadable(f"{where}: the column {title!r} appears twice.")
        if title in titles[:-1] or (title and title == titles[-1]):
            return titles.index(title)
    raise Unreadable(f"{where}: no column is titled 'image'. Give that title to the column of file names.")
