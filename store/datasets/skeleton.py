"""The lines that are drawn between landmarks. They are kept by id, so they follow a rename."""

from collections.abc import Iterable, Sequence

from runtime.errors import Invalid
from store.datasets.history import Recorder
from store.datasets.index import Index, read_settings
from store.datasets.landmarks import present_layout
from store.wording import in_brief

Line = tuple[str, str]
_KEY = "skeleton"


def skeleton(index: Index) -> list[Line]:
    """By name."""
    names, lines = present_layout(index).name_of, read_settings(index).get(_KEY, ())
    return [(names[start], names[end]) for start, end in lines if start in names and end in names]


def set_skeleton(index: Index, lines: Sequence[Line]) -> None:
    recorder, before = Recorder(index), skeleton(index)
    _put(recorder, lines)
    recorder.commit("skeleton", describe_pairs("lines", before, skeleton(index)))


def adopt_skeleton(recorder: Recorder, lines: Iterable[Line]) -> None:
    """An uploaded file's, as far as it fits, if the set has none."""
    ids = present_layout(recorder.index).id_of
    fitting = [line for line in lines if all(name in ids for name in line)]
    if fitting and not skeleton(recorder.index):
        _put(recorder, fitting)


def pairs_by_id(index: Index, pairs: Sequence[Line]) -> list[Line]:
    ids = present_layout(index).id_of
    if unknown := [name for pair in pairs for name in pair if name not in ids]:
        raise Invalid(f"The data set has no landmark {unknown[0][:80]!r}.", code="landmark_mismatch")
    return [(ids[first], ids[second]) for first, second in pairs]


def describe_pairs(what: str, before: Sequence[Line], after: Sequence[Line]) -> str:
    """A change of pairs of landmarks, for the history."""
    parts = {"Added": set(after) - set(before), "Removed": set(before) - set(after)}
    said = [
        f"{verb} {what}: {in_brief(sorted(map('-'.join, pairs)))}." for verb, pairs in parts.items() if pairs
    ]
    return " ".join(said) or f"Reordered the {what}."


def _put(recorder: Recorder, lines: Sequence[Line]) -> None:
    distinct = {frozenset(line): line for line in pairs_by_id(recorder.index, lines) if line[0] != line[1]}
    recorder.put_value(None, _KEY, list(distinct.values()) or None)
