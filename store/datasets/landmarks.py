"""A set's landmarks. Each has an id that outlives its name and position, and the set remembers every layout.

The id is the name that the landmark was first given, so the same files still train the same model file.
"""

import itertools
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from store.datasets.index import Index
from store.models.file import Description

PLACEHOLDER = re.compile(r"(lm|curve\d+_)\d+")  # a name that only gives a position
FORMER_NAMES = "former_names"  # among a model's settings
_MOST_NAMINGS_KEPT = 50
Naming = Mapping[str, str]  # each id's name, in order


class Landmark(NamedTuple):
    id: str
    name: str
    slot: int  # where labels keep its points


@dataclass(frozen=True)
class Layout:
    """The landmarks, with their names and order, as they were from one change to the next."""

    number: int
    landmarks: tuple[Landmark, ...]
    adopted: bool = False  # these were the set's first names, and came in no file: most often from a model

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
        index.execute("INSERT INTO layouts (landmarks) VALUES (?)", (json.dumps(landmarks),))
    return present_layout(index)


def former_namings(layouts: Sequence[Layout]) -> list[dict[str, str]]:
    """What a model keeps, to know its landmarks in a set that took them from an older version."""
    distinct = {tuple(each.name_of.items()): each.name_of for each in layouts if each.landmarks}
    return list(distinct.values())[1 : 1 + _MOST_NAMINGS_KEPT]


def namings_of(model: Description) -> list[Naming]:
    """The latest first. The ids are the first names of all."""
    ids = model.landmark_ids
    return [
        dict(zip(ids, model.landmarks, strict=True)),
        *model.settings.get(FORMER_NAMES, ()),
        {key: key for key in ids},
    ]


def match_landmarks(layouts: Sequence[Layout], namings: Sequence[Naming]) -> list[str | None]:
    """Which of a set's landmarks, present or dropped, each of a model's is.

    `namings` are the model's own, and then those that its data set had before. Surer evidence goes first.
    """
    own = namings[0]
    past = [each for layout in layouts for each in layout.landmarks]
    trained_here = any(list(layout.name_of.items()) == list(own.items()) for layout in layouts)
    named = [
        layout
        for layout in layouts
        if layout is layouts[0] or not all(map(PLACEHOLDER.fullmatch, layout.names))
    ]
    first_named = {
        each.name: each.id for each in sorted(past, key=lambda each: each.id in layouts[0].name_of)
    }
    evidence = (
        {key: key for key in own} if trained_here else {},
        _through_shared_names([layout for layout in layouts if layout.adopted], namings),
        {each.id: each.id for each in past if own.get(each.id) == each.name},
        {key: first_named[name] for key, name in own.items() if name in first_named},
        _through_shared_names(named, namings),
    )
    matches: dict[str, str] = {}
    for pairs in evidence:
        taken = set(matches.values())
        matches |= {
            key: ours
            for key, ours in pairs.items()
            if key in own and key not in matches and ours not in taken
        }
    return [matches.get(key) for key in own]


def in_model_names(layouts: Sequence[Layout], namings: Sequence[Naming]) -> tuple[str, ...]:
    """The set's present landmarks, each called what the model calls it, or else by no name of the model's."""
    names = namings[0].values()
    theirs = dict(zip(match_landmarks(layouts, namings), names, strict=True))
    return tuple(
        theirs.get(key) or (f"{name} (new)" if name in names else name)
        for key, name in layouts[0].name_of.items()
    )


def _through_shared_names(layouts: Iterable[Layout], namings: Sequence[Naming]) -> dict[str, str]:
    """From the model's ids to the set's, if the two once had the very same names."""
    for layout in layouts:
        same = [naming for naming in namings if set(naming.values()) == set(layout.names)]
        if naming := min(same, key=lambda each: tuple(each.values()) != layout.names, default=None):
            return {key: layout.id_of[name] for key, name in naming.items()}
    return {}


def _layout(number: int, landmarks: str, adopted: int) -> Layout:
    return Layout(number, tuple(Landmark(*each) for each in json.loads(landmarks)), bool(adopted))
