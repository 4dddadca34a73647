"""DeepLabCut's CSV, with its header rows scorer, [individuals,] bodyparts and coords."""

from store.formats.numbers import Cells, read_points, refuse_ambiguous_marks
from store.formats.records import Annotations, Record, Unreadable, names_in_order_of_appearance
from store.formats.sheets import Sheet

_SCENERY = "single"  # the "individual" that holds points which belong to no animal


def is_header(row: list[str]) -> bool:
    return row[0].lower() == "scorer" and len(row) > 2


def read(sheet: Sheet) -> Annotations:
    animals, index_width = _columns_of_animals(sheet)
    scenery = animals.pop(_SCENERY, {}) if len(animals) > 1 else {}
    layouts = [(tuple(parts), [i for pair in parts.values() for i in pair]) for parts in animals.values()]
    records, coordinates = [], []
    for where, row in sheet.rows:
        for names, columns in layouts:
            coordinates.append(cells := Cells(where, [row[column] for column in columns]))
            records.append(Record("/".join(row[:index_width]), where, names, read_points(cells)))
    refuse_ambiguous_marks(coordinates, commas_expected=sheet.commas_expected)
    notes = [f"points that belong to no animal were not read: {', '.join(scenery)}"] if scenery else []
    return Annotations(names_in_order_of_appearance(records[: len(layouts)]), records, "listed", notes=notes)


def _columns_of_animals(sheet: Sheet) -> tuple[dict[str, dict[str, tuple[int, int]]], int]:
    """Each animal's x and y column for each body part, and how many columns hold the image's path."""
    headers = {}
    for _, row in sheet.rows:
        headers[row[0].lower()] = row
        if row[0].lower() not in ("individuals", "bodyparts"):
            break
    axes = [title.lower() for title in headers.get("coords", [])]
    if "bodyparts" not in headers or "x" not in axes:
        raise Unreadable(f"{sheet.where}: the rows 'bodyparts' and 'coords' must follow 'scorer'.")
    owners = list(zip(headers.get("individuals", [""] * len(axes)), headers["bodyparts"], axes, strict=False))
    animals: dict[str, dict[str, tuple[int, int]]] = {}
    for column, (animal, part, axis) in enumerate(owners):
        if axis == "x":
            if owners[column + 1 : column + 2] != [(animal, part, "y")] or part in animals.get(animal, {}):
                raise Unreadable(f"{sheet.where}: {part!r} needs one x column, followed by its y column.")
            animals.setdefault(animal, {})[part] = column, column + 1
    return animals, axes.index("x")
