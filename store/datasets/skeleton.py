"""The lines that are drawn between landmarks. They are kept by id, so they follow a rename."""

from collections.abc import Iterable, Sequence

from runtime.errors import Invalid
from store.datasets.index import Index, read_settings, write_setting
from store.datasets.landmarks import present_layout

Line = tuple[str, str]
_KEY = "skeleton"


def skeleton(index: Index) -> list[Line]:
    """By name."""
    names, lines = present_layout(index).name_of, read_settings(index).get(_KEY, ())
    return [(names[start], names[end]) for start, end in lines if start in names and end in names]


def set_skeleton(index: Index, lines: Sequence[Line]) -> None:
    ids = present_layout(index).id_of
    if unknown := [name for line in lines for name in line if name not in ids]:
        raise Invalid(f"The data set has no landmark {unknown[0][:80]!r}.", code="landmark_mismatch")
    distinct = {frozenset(line): (ids[line[0]], ids[line[1]]) for line in lines if line[0] != line[1]}
    write_setting(index, _KEY, list(distinct.values()) or None)


def adopt_skeleton(index: Index, lines: Iterable[Line]) -> None:
    """An uploaded file's, as far as it fits, if the set has none."""
    ids = present_layout(index).id_of
    if (fitting := [line for line in lines if all(name in ids for name in line)]) and not skeleton(index):
        set_skeleton(index, fitting)
