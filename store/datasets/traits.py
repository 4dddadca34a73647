"""What a set knows of its object besides the landmarks: its kind, its individuals, and left and right."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

from runtime.errors import Invalid
from store.datasets.history import Recorder
from store.datasets.index import Index, read_settings, write_setting
from store.datasets.landmarks import present_layout
from store.datasets.skeleton import describe_pairs, pairs_by_id

Pair = tuple[str, str]
_RIGHT = re.compile(r"(?i:right|(^|[\W_])r([\W_\d]|$))|[a-z]R\d*$|^R[A-Z]")


def twins(index: Index) -> list[Pair]:
    """By name: the landmarks that change places in a mirror, the left one first."""
    names, pairs = present_layout(index).name_of, read_settings(index).get("twins", ())
    return [(names[left], names[right]) for left, right in pairs if left in names and right in names]


def set_twins(index: Index, pairs: Sequence[Pair]) -> None:
    recorder, before, by_id = Recorder(index), twins(index), pairs_by_id(index, pairs)
    if twice := [name for name, count in Counter(chain(*pairs)).items() if count > 1]:
        raise Invalid(
            f"{twice[0]!r} is paired twice. A landmark has one twin at most.", code="landmark_mismatch"
        )
    recorder.put_value(None, "twins", by_id or None)
    recorder.commit("twins", describe_pairs("twins", before, pairs))


def adopt_twins(recorder: Recorder, pairs: Iterable[Pair]) -> None:
    """An uploaded file's, as far as they fit, if the set has none."""
    index = recorder.index
    ids = present_layout(index).id_of
    given = [sorted(pair, key=lambda name: bool(_RIGHT.search(name))) for pair in dict.fromkeys(pairs)]
    fitting = [[ids[left], ids[right]] for left, right in given if left in ids and right in ids]
    kept: list[list[str]] = []
    taken: set[str] = set()
    for pair in fitting:
        if len(set(pair) - taken) == 2:
            kept.append(pair)
            taken.update(pair)
    if kept and not twins(index):
        recorder.put_value(None, "twins", kept)


def add_individuals(index: Index, names: Iterable[str]) -> None:
    if named := list(filter(None, names)):
        known = read_settings(index).get("individuals", [])
        write_setting(index, "individuals", list(dict.fromkeys(known + named)))


def forget_individuals(index: Index, names: Iterable[str]) -> None:
    """Those that no label has any more. A mistyped name would else have columns in every export."""
    used = "SELECT 1 FROM labels WHERE instr(specimens, ?)"
    if gone := {name for name in names if name and not index.execute(used, (json.dumps(name),)).fetchone()}:
        known = read_settings(index).get("individuals", [])
        write_setting(index, "individuals", [name for name in known if name not in gone] or None)
