"""A set's landmarks. Each has an id that outlives its name and position, and the set remembers every layout.

The id is the name that the landmark was first given, so the same files still train the same model file.
"""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from store.datasets.index import Index


class Landmark(NamedTuple):
    id: str
    name: str
    slot: int  # where labels keep its points


@dataclass(frozen=True)
class Layout:
    """The landmarks, with their names and order, as they were from one change to the next."""

    number: int
    landmarks: tuple[Landmark, ...]

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(each.id for each in self.landmarks)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.landmarks)

    @cached_property
    def slots(self) -> list[int]:
        return [each.slot for each in self.landmarks]

    @cached_property
    def width(self) -> int:
        """How many slots hold all of them."""
        return max(self.slots, default=-1) + 1

    @cached_property
    def name_of(self) -> dict[str, str]:
        return dict(zip(self.ids, self.names, strict=True))

    @cached_property
    def id_of(self) -> dict[str, str]:
        return dict(zip(self.names, self.ids, strict=True))


def present_layout(index: Index) -> Layout:
    return _layout(*index.execute("SELECT * FROM layouts ORDER BY number DESC LIMIT 1").fetchone())


def all_layouts(index: Index) -> list[Layout]:
    """The present one first."""
    return [_layout(*row) for row in index.execute("SELECT * FROM layouts ORDER BY number DESC")]


def landmark_names(index: Index) -> tuple[str, ...]:
    return present_layout(index).names


def landmark_ids(index: Index) -> tuple[str, ...]:
    return present_layout(index).ids


def set_layout(index: Index, names: Sequence[str], ids: Sequence[str | None]) -> Layout:
    """Without an id, a name is a new landmark, or a dropped one of that name that comes back."""
    layouts = all_layouts(index)
    ever = {each.id: each for layout in reversed(layouts) for each in layout.landmarks}
    dropped = {each.name: each.id for each in ever.values() if each.id not in (*layouts[0].ids, *ids)}
    used = {word for layout in layouts for word in (*layout.ids, *layout.names)}
    landmarks = []
    for name, known in zip(names, ids, strict=True):
        spellings = itertools.chain([name], (f"{name}#{number}" for number in itertools.count(2)))
        key = (
            known
            or dropped.get(name)
            or next(each for each in spellings if each not in used and each not in ever)
        )
        landmarks.append(ever.setdefault(key, Landmark(key, name, len(ever)))._replace(name=name))
    if tuple(landmarks) != layouts[0].landmarks:
        index.execute("INSERT INTO layouts VALUES (NULL, ?)", (json.dumps(landmarks),))
    return present_layout(index)


def match_landmarks(layouts: Sequence[Layout], ids: Sequence[str], names: Sequence[str]) -> list[str | None]:
    """Which of a set's landmarks, present or dropped, each of a model's is.

    One that has had both that id and that name, as in the set that trained it; else the first of that name.
    """
    past = [each for layout in layouts for each in layout.landmarks]
    pairs = {(each.id, each.name) for each in past}
    matches = [key if (key, name) in pairs else None for key, name in zip(ids, names, strict=True)]
    first_named = {
        each.name: each.id for each in sorted(past, key=lambda each: each.id in layouts[0].name_of)
    }
    for place, name in enumerate(names):
        if matches[place] is None and first_named.get(name) not in matches:
            matches[place] = first_named.get(name)
    return matches


def in_model_names(layouts: Sequence[Layout], ids: Sequence[str], names: Sequence[str]) -> tuple[str, ...]:
    """The set's present landmarks, each called what the model calls it, or else by no name of the model's."""
    theirs = dict(zip(match_landmarks(layouts, ids, names), names, strict=True))
    return tuple(
        theirs.get(key) or (f"{name} (new)" if name in names else name)
        for key, name in layouts[0].name_of.items()
    )


def _layout(number: int, landmarks: str) -> Layout:
    return Layout(number, tuple(Landmark(*each) for each in json.loads(landmarks)))
