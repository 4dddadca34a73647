"""DeepLabCut's CSV, with its header rows scorer, [individuals,] bodyparts and coords, and its project."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import accumulate

from store.formats.limits import Limits
from store.formats.numbers import Cells, read_points, refuse_ambiguous_marks
from store.formats.records import Annotations, Record, Specimen, Unreadable, names_in_order_of_appearance
from store.formats.sheets import Sheet, from_text_cell
from store.formats.yaml_files import parse_yaml, texts
from store.image_names import tidy
from store.wording import in_brief

SCENERY = "single"  # the "individual" that holds points which belong to no animal
SCORER = "landmarkd"  # of our exports, who is no person


def is_header(row: list[str]) -> bool:
    return row[0].lower() == "scorer" and len(row) > 2


def is_project_file(text: str) -> bool:
    return all(f"\n{key}:" in text for key in ("bodyparts", "skeleton"))


def read_project_file(text: str) -> Annotations:
    """Its skeleton. The landmarks are those of the label files."""
    lines = parse_yaml(text).get("skeleton")
    pairs = map(texts, lines if isinstance(lines, list) else [])
    return Annotations(
        (), [], "listed", skeleton=tuple((pair[0], pair[1]) for pair in pairs if len(pair) == 2)
    )


def read(sheet: Sheet, limits: Limits) -> Annotations:
    animals, index_width = columns_of_animals(sheet)
    has_animals = any(name != SCENERY for _, name in animals)
    scenery = {
        part: None for key in list(animals) if has_animals and key[1] == SCENERY for part in animals.pop(key)
    }
    layouts = [(tuple(parts), [i for pair in parts.values() for i in pair]) for parts in animals.values()]
    limits.check_landmarks(max(map(len, animals.values())))
    who = [
        Specimen(
            individual="" if name == SCENERY else from_text_cell(name),
            observer="" if scorer == SCORER else from_text_cell(scorer),
        )
        for scorer, name in animals
    ]
    individuals = dict.fromkeys(each.individual for each in who)
    records, coordinates, repeats = [], [], []
    marked_at: dict[str, str] = {}
    for where, row in sheet.rows:
        image = tidy(from_text_cell("/".join(row[:index_width])))
        limits.count(image, len(layouts))
        cells = [
            Cells(f"{where} ({image[:200]})", [row[i] for i in columns], names) for names, columns in layouts
        ]
        objects = [Record(image, where, tuple(each.names), read_points(each)) for each in cells]
        objects = list(map(_named, objects, who))
        is_marked = any(each.is_marked for each in objects)
        if (
            is_marked and marked_at.setdefault(image, where) != where
        ):  # one row holds all of a frame's animals
            repeats.append(f"{where} repeats {marked_at[image]}")
        else:
            records += objects
            coordinates += cells
    refuse_ambiguous_marks(coordinates, commas_expected=sheet.commas_expected)
    notes = [f"points that belong to no animal were not read: {', '.join(scenery)}"] if scenery else []
    notes += [f"of the rows of one frame, the first was read: {in_brief(repeats)}"] if repeats else []
    names = names_in_order_of_appearance(records[: len(layouts)])
    return Annotations(names, records, "listed", notes=notes, individuals=tuple(filter(None, individuals)))


def _named(record: Record, specimen: Specimen) -> Record:
    return replace(record, specimen=specimen) if any(specimen) and record.is_marked else record


def columns_of_animals(sheet: Sheet) -> tuple[dict[tuple[str, str], dict[str, tuple[int, int]]], int]:
    """By scorer and animal, each body part's x and y column. And how many columns hold the image's path."""
    headers = {}
    for _, row in sheet.rows:
        headers[row[0].lower()] = row
        if row[0].lower() not in ("individuals", "bodyparts"):
            break
    axes = [title.lower() for title in headers.get("coords", [])]
    if "bodyparts" not in headers or "x" not in axes:
        raise Unreadable(f"{sheet.where}: the rows 'bodyparts' and 'coords' must follow 'scorer'.")
    # A spreadsheet may have merged the cells of one scorer.
    scorers: Iterable[str] = accumulate(sheet.header, lambda last, title: title or last)
    owners = list(
        zip(
            zip(scorers, headers.get("individuals", [""] * len(axes)), strict=False),
            map(from_text_cell, headers["bodyparts"]),
            axes,
            strict=False,
        )
    )
    animals: dict[tuple[str, str], dict[str, tuple[int, int]]] = {}
    for column, (animal, part, axis) in enumerate(owners):
        if axis == "x":
            if owners[column + 1 : column + 2] != [(animal, part, "y")] or part in animals.get(animal, {}):
                raise Unreadable(f"{sheet.where}: {part!r} needs one x column, followed by its y column.")
            animals.setdefault(animal, {})[part] = column, column + 1
    return animals, axes.index("x")
