"""A data set holds one kind of object. This picks it from an upload that has several, or asks which."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from runtime.errors import Invalid
from store.datasets.landmark_names import Source
from store.formats.kinds import landmarks_of_kinds, of_kinds
from store.formats.records import Annotations
from store.image_names import folded
from store.ingest.evident_kinds import with_evident_kinds
from store.wording import in_brief

WHICH = "?"  # as the wanted kind, it asks for the list
_NO_NAME = re.compile(r"object|item|\d+|skeleton(-\d+)?", re.IGNORECASE)  # what tools call a kind by default
_MOST_LISTED = 100


@dataclass
class KindChoice:
    wanted: Sequence[str]  # as the user says
    known: str  # the set's own, if it has labels
    landmarks: Sequence[str]  # likewise
    may_ask: bool = True  # a batch goes on without the labels
    name: str = ""  # of the kind that was taken
    notes: list[str] = field(default_factory=list)

    def of(self, sources: Sequence[Source], ever: Collection[str]) -> list[Source]:
        """`ever` are all the names that the set's landmarks have had."""
        sources = with_evident_kinds(sources, ever)
        found = _Found.among(sources)
        chosen = self._choose(found)
        if others := [kind for kind in found.objects if kind not in chosen]:
            self.notes.append(f"Objects of other kinds were left out: {found.described(others)}")
        elif len(chosen) > 1 and not self.wanted:
            self.notes.append(
                f"These have the same landmarks, and were read as one kind: {found.described(chosen)}. "
                "For just one, give kind=NAME (--kind NAME)"
            )
        named = [found.spelling[kind] for kind in chosen] or self.wanted
        named = [each for each in named if each not in found.landmarks.get(folded(each), ())]
        self.name = named[0] if len(named) == 1 and not _NO_NAME.fullmatch(named[0]) else ""
        if self.name and self.known and folded(self.name) != folded(self.known):
            self.notes.append(f"The files call the object {self.name}, and the data set {self.known}")
        picked = [
            (file, of_kinds(each, [kind for kind in landmarks_of_kinds(each) if folded(kind) in chosen]))
            for file, each in sources
        ]
        return _without_padding(picked, len(self.landmarks)) if len(chosen) == 1 else picked

    def _choose(self, found: "_Found") -> list[str]:
        kinds = list(found.objects)
        if WHICH in self.wanted:
            raise found.question("These kinds of object are marked")
        if self.wanted and kinds:
            chosen = list(dict.fromkeys(map(folded, self.wanted)))
            if absent := [kind for kind in self.wanted if folded(kind) not in found.spelling]:
                raise found.question(f"No kind is called {absent[0][:80]!r}. There are")
            counts = {len(found.landmarks[kind]) for kind in chosen if kind in found.numbered}
            if len(counts) > 1:
                raise found.question("Unnamed points are joined only if there are as many. There are")
            return chosen
        if len(kinds) > 1 and found.are_alike():
            return kinds
        if folded(self.known) in found.spelling:
            return [folded(self.known)]
        if len(kinds) > 1:
            ours = set(self.landmarks)
            if (
                len(
                    fitting := [
                        kind
                        for kind in kinds
                        if kind not in found.numbered and ours >= set(found.landmarks[kind])
                    ]
                )
                == 1
            ):
                return fitting
            if not self.may_ask:
                return []
            raise found.question("The labels are of several kinds of object")
        return kinds


@dataclass
class _Found:
    """The kinds of an upload, each under its folded name."""

    objects: Counter[str] = field(default_factory=Counter)
    landmarks: dict[str, tuple[str, ...]] = field(default_factory=dict)
    spelling: dict[str, str] = field(default_factory=dict)  # also of those that are only declared
    numbered: set[str] = field(default_factory=set)  # their points have no names
    placed: set[str] = field(default_factory=set)  # only those of their points that were placed have

    @classmethod
    def among(cls, sources: Sequence[Source]) -> "_Found":
        found = cls()
        for _, each in sources:
            found.objects.update(
                folded(record.kind) for record in each.records if record.kind and record.is_marked
            )
            present = landmarks_of_kinds(each)
            found.spelling = {folded(kind): kind for kind in (*each.kinds, *present)} | found.spelling
            for kind, names in present.items():
                earlier = found.landmarks.get(key := folded(kind), ())
                found.landmarks[key] = tuple(dict.fromkeys(earlier + names))
                {"numbered": found.numbered, "placed": found.placed}.get(each.naming, set()).add(key)
        return found

    def are_alike(self) -> bool:
        """Their points have the same names. Where files name only those that were placed, some may lack."""
        names = {kind: set(map(folded, each)) for kind, each in self.landmarks.items()}
        most = max(names.values(), key=len)
        return not self.numbered and all(
            each == most or (kind in self.placed and each < most) for kind, each in names.items()
        )

    def described(self, kinds: Sequence[str]) -> str:
        return in_brief([f"{self.spelling[kind]} ({self.objects[kind]:,})" for kind in kinds], 20)

    def question(self, opening: str) -> Invalid:
        kinds = list(self.objects)
        return Invalid(
            f"{opening}: {self.described(kinds) or 'none that has a name'}. A data set holds one kind. "
            "Pick it with kind=NAME (--kind NAME), or give several to read them as one. "
            "`landmarkd datasets add --split` makes a set of each.",
            code="kind_needed",
            kinds=[self.spelling[kind] for kind in kinds[:_MOST_LISTED]],
        )


def _without_padding(sources: list[Source], landmarks: int) -> list[Source]:
    """YOLO gives each class as many points as the one with the most, and leaves the last ones empty."""
    padded = {id(each): each for _, each in sources if each.naming == "numbered" and len(each.kinds) > 1}
    placed = (
        np.isfinite(record.points[:, 0]).nonzero()[0] for each in padded.values() for record in each.records
    )
    count = max([landmarks, *(each[-1] + 1 for each in placed if len(each))])

    def trimmed(each: Annotations) -> Annotations:
        records = [replace(one, names=one.names[:count], points=one.points[:count]) for one in each.records]
        return replace(each, landmarks=each.landmarks[:count], records=records)

    return [(file, trimmed(each) if id(each) in padded else each) for file, each in sources]
