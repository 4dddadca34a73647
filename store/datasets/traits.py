"""What a set knows of its object besides the landmarks: its kind, its individuals, and left and right."""

import re
from collections.abc import Iterable

from store.datasets.index import Index, read_settings, write_setting
from store.datasets.landmarks import present_layout

Pair = tuple[str, str]
_RIGHT = re.compile(r"(?i:right|(^|[\W_])r([\W_\d]|$))|[a-z]R\d*$|^R[A-Z]")


def twins(index: Index) -> list[Pair]:
    """By name: the landmarks that change places in a mirror, the left one first."""
    names, pairs = present_layout(index).name_of, read_settings(index).get("twins", ())
    return [(names[left], names[right]) for left, right in pairs if left in names and right in names]


def adopt_twins(index: Index, pairs: Iterable[Pair]) -> None:
    """An uploaded file's, as far as they fit. They replace the pairs that share a landmark with them."""
    ids = present_layout(index).id_of
    given = [sorted(pair, key=lambda name: bool(_RIGHT.search(name))) for pair in dict.fromkeys(pairs)]
    fitting = [[ids[left], ids[right]] for left, right in given if left in ids and right in ids]
    kept: list[list[str]] = []
    taken: set[str] = set()
    for pair in (*fitting, *read_settings(index).get("twins", ())):
        if len(set(pair) - taken) == 2:
            kept.append(pair)
            taken.update(pair)
    write_setting(index, "twins", kept or None)


def add_individuals(index: Index, names: Iterable[str]) -> None:
    if named := list(filter(None, names)):
        known = read_settings(index).get("individuals", [])
        write_setting(index, "individuals", list(dict.fromkeys(known + named)))
