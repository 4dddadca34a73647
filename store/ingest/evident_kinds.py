"""Finds the kinds of object in files that name none: a person and a robot arm share no landmark."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from store.datasets.landmark_names import Source
from store.formats.checks import is_number
from store.formats.records import Record
from store.image_names import folded


def with_evident_kinds(sources: Sequence[Source], ever: Collection[str]) -> list[Source]:
    """A kind without a name is called after its first landmark. `ever` are landmarks of one kind."""
    named = [each for _, each in sources if each.naming != "numbered"]
    seen = dict.fromkeys((one.names, one.kind) for each in named for one in each.records if one.names)
    family_of = _families([*(names for names, _ in seen), ever])
    firsts: dict[frozenset[str], str] = {}
    kinds: dict[frozenset[str], set[str]] = defaultdict(set)
    for names, kind in seen:
        if len(family := family_of[folded(names[0])]) > 1 and not all(map(is_number, family)):
            firsts.setdefault(family, names[0])
            kinds[family] |= {kind} - {""}
    if len(firsts) < 2:
        return list(sources)
    called = {
        family: min(kinds[family], default=first)
        for family, first in firsts.items()
        if len(kinds[family]) < 2
    }

    def with_kind(record: Record) -> Record:
        if record.kind or not record.names:
            return record
        return replace(record, kind=called.get(family_of[folded(record.names[0])], ""))

    return [
        (
            file,
            each if each.naming == "numbered" else replace(each, records=list(map(with_kind, each.records))),
        )
        for file, each in sources
    ]


def _families(objects: Iterable[Collection[str]]) -> dict[str, frozenset[str]]:
    """For each landmark, all that some chain of objects ties it to."""
    family_of: dict[str, frozenset[str]] = {}
    for each in objects:
        names = frozenset(map(folded, each))
        joined = {family_of.get(name, names) for name in names}
        if len(joined) > 1 or not names <= family_of.keys():
            family = names.union(*joined)
            family_of |= dict.fromkeys(family, family)
    return family_of
