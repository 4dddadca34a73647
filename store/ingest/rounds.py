"""Whether a label file is another marking of specimens that are marked already, or a newer edition of one.

A correction leaves most points exactly where they were. A second marking puts all of them near, and next
to none on the very spot. That is decided for a file as a whole, or for a folder with a file for each image.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from sqlite3 import Row
from typing import NamedTuple

import numpy as np

from models.arrays import Floats
from store.datasets.history import earlier_labels
from store.datasets.index import (
    SAME_POINT,
    Index,
    Label,
    displayed_points,
    image_row,
    pack_points,
    pack_specimens,
    stored_specimens,
)
from store.datasets.repeats import SAME_SPOT, Marks, gaps_in_radii, one_each
from store.formats.frames import Frame
from store.formats.records import Specimen
from store.image_names import Reference, folded
from store.ingest.placing import Placing
from store.ingest.source_names import names_a_correction, names_a_round, observer_and_replicate, source_of

_COMPARED = 50  # objects of two files, and markings of one image
_LEAST_OBJECTS = 3  # with fewer, a later file more likely mends them
_VERSIONS_SEARCHED = 100


class Marking(NamedTuple):
    source: str
    observer: str = ""
    replicate: str = ""


_MEAN = Marking("")  # of an image's repeats, as most exports give it


@dataclass
class _Likeness:
    gaps: list[float] = field(default_factory=list)
    unmoved: list[float] = field(default_factory=list)  # shares of points

    def add(self, ours: Floats, theirs: Floats) -> None:
        for points in theirs[: _COMPARED - len(self.gaps)]:
            gaps = gaps_in_radii(points, ours)
            moves = ours[gaps.argmin()] - points
            if len(moves := moves[np.isfinite(moves[:, 0])]):
                shift = np.median(moves, axis=0) if len(moves) > 2 else 0  # a tool's origin is no marking
                self.gaps.append(gaps.min())
                self.unmoved.append((np.abs(moves - shift).max(axis=1) <= SAME_POINT).mean())

    @property
    def is_edition(self) -> bool:
        return 2 * sum(self.unmoved) >= len(self.unmoved) > 0

    def is_repeat(self, least: int) -> bool:
        return len(self.gaps) >= least and not self.is_edition and bool(np.median(self.gaps) <= SAME_SPOT)


@dataclass
class Rounds:
    """The files of an upload that are one marking among several."""

    index: Index
    slots: int
    overwrite: bool
    results: frozenset[str]  # files that a model wrote, which are no person's marking
    replaced: dict[str, set[Marking]] = field(default_factory=dict)  # what each takes the place of
    repeats: list[str] = field(default_factory=list)  # those that come beside another
    _names: dict[str, Marking] = field(default_factory=dict)  # for sources that do not say who marked

    def tell(self, upload: int, placing: Placing) -> None:
        """Before labels are matched: the objects of such files get their source, observer and replicate."""
        new, old = self._labels(upload, placing)
        rows, tags = defaultdict(list), defaultdict[str, set[tuple[str, str]]](set)
        beside: dict[str, dict[Marking, _Likeness]] = defaultdict(lambda: defaultdict(_Likeness))
        before: dict[str, dict[Marking, _Likeness]] = defaultdict(lambda: defaultdict(_Likeness))
        shared: set[Marking] = set()  # markings that have an image with another
        for (name, path), labels in new.items():
            for label in labels:
                rows[source := source_of(label)].append(label)
                tags[source] |= {(each.observer, each.replicate) for each in stored_specimens(label)}
            if (earlier := old.get((name, path))) is None and len(labels) == 1:
                continue
            image = image_row(self.index, name)
            if image is None and len({each["frame"] for each in (*labels, earlier or labels[0])}) > 1:
                continue
            theirs = self._by_marking(earlier, image) if earlier else {}
            shared.update(theirs if len(theirs.keys() - {_MEAN}) > 1 else ())
            rivals = [(source_of(each), self._by_marking(each, image)) for each in labels[:_COMPARED]]
            for label in labels:
                source, ours = source_of(label), displayed_points(label, self.slots, image)
                for marking, objects in theirs.items():
                    before[source][marking].add(ours, objects)
                for markings in (markings for other, markings in rivals if other != source):
                    for marking, objects in markings.items():
                        beside[source][marking].add(ours, objects)
        for source, labels in rows.items():
            if labels[0]["source"] not in self.results:
                self._decide(source, tags[source] - {("", "")}, beside[source], before[source], shared)
            for label in labels if source in self.replaced else ():
                specimens = pack_specimens(self._specimens(label))
                self.index.execute("UPDATE labels SET specimens = ? WHERE id = ?", (specimens, label["id"]))

    def with_other_markings(self, new: Label, old: Label, image: Row | None) -> Label:
        """`new`, among those objects of `old` that it does not take the place of."""
        ours = stored_specimens(new)
        if not (new["objects"] and ours and all(each.source in self.replaced for each in ours)):
            return new
        markings = self._markings(old)
        gone = set().union(*(self.replaced[each.source] for each in ours))
        kept = [place for place, marking in enumerate(markings) if marking not in gone]
        if not kept or old["origin"] == "model" or (image is None and new["frame"] != old["frame"]):
            return new
        objects, earlier = (displayed_points(label, self.slots, image) for label in (new, old))
        theirs = self._specimens(old)
        at = next((place for place, marking in enumerate(markings) if marking in gone), len(kept))
        specimens = [*(theirs[n] for n in kept[:at]), *ours, *(theirs[n] for n in kept[at:])]
        return dict(new) | {
            "objects": len(specimens),
            "points": pack_points(np.concatenate([earlier[kept[:at]], objects, earlier[kept[at:]]])),
            "specimens": pack_specimens(specimens),
            "frame": Frame.DISPLAYED if image else new["frame"],
            "origin": old["origin"],
        }

    def _labels(
        self, upload: int, placing: Placing
    ) -> tuple[dict[tuple[str, str], list[Row]], dict[tuple[str, str], Row]]:
        """The arriving ones and those that stand, by their image, or else by the path that they wait for."""
        new, old = defaultdict(list), {}
        query = "SELECT * FROM labels WHERE stem = ? AND objects > 0 ORDER BY id"
        for label in (each for stem in sorted(placing.stems) for each in self.index.execute(query, (stem,))):
            found = placing.images.get(label["id"]) or [label["image"]]
            key = found[0] or "", "" if found[0] else Reference(label["written"], label["source"]).path
            if label["upload"] == upload or (found[0] and not label["image"]):
                new[key].append(label)
            elif label["origin"] != "model":
                old[key] = label
        return new, old

    def _decide(
        self,
        source: str,
        tags: set[tuple[str, str]],
        beside: Mapping[Marking, _Likeness],
        before: Mapping[Marking, _Likeness],
        shared: set[Marking],
    ) -> None:
        def says_so(other: Marking) -> bool:
            return bool(tags) and other[1:] not in tags

        def is_repeat(other: Marking, likeness: _Likeness, least: int) -> bool:
            if other == _MEAN or likeness.is_edition:
                return False
            if says_so(other) and any(other[1:]):
                return True
            if names_a_correction(source, other.source) or (
                other in beside and names_a_correction(other.source, source)
            ):
                return False
            return says_so(other) or likeness.is_repeat(1 if names_a_round(source, other.source) else least)

        namesakes = {each for each in before if folded(each.source) == folded(source)}
        if all(says_so(each) and any(each[1:]) for each in namesakes):  # another person's file of that name
            namesakes = set()
        editions = namesakes | {each for each, likeness in before.items() if likeness.is_edition}
        others = {each for each, likeness in beside.items() if is_repeat(each, likeness, 1)}
        if not editions:
            editions = {
                each
                for each in before
                if each[1:] in tags and not is_repeat(each, before[each], _LEAST_OBJECTS)
            }
        adds = not (editions or self.overwrite) and any(
            is_repeat(each, likeness, _LEAST_OBJECTS) for each, likeness in before.items()
        )
        spared = set(before) if adds else set()
        if editions and _MEAN not in editions:
            spared = (before.keys() & shared) - editions - {_MEAN}
        if not (spared or others):
            return
        self.replaced[source] = before.keys() - spared
        self.repeats += [source] * (adds or bool(others and not editions))
        family = [source, *{each.source for each in (*others, *spared) if each != _MEAN}]
        if len(editions - {_MEAN}) == 1 and (former := max(editions)) in shared:
            self._names[source] = former
        for each in family:
            self._names.setdefault(each, Marking(each, *observer_and_replicate(each, set(family) - {each})))

    def _markings(self, label: Label) -> list[Marking]:
        """Of each object. A label that was edited by hand still counts as the file's that it came in."""
        past = earlier_labels(self.index, label["image"], _VERSIONS_SEARCHED) if _is_edited(label) else []
        source = source_of(next((each for each in past if each["origin"] == "file"), label))
        specimens = one_each(stored_specimens(label), label["objects"])
        return [Marking(each.source or source, each.observer, each.replicate) for each in specimens]

    def _by_marking(self, label: Label, image: Row | None) -> dict[Marking, Floats]:
        objects, markings = displayed_points(label, self.slots, image), self._markings(label)
        found = {
            key: objects[[each == key for each in markings]] for key in sorted(set(markings))[:_COMPARED]
        }
        if len(objects) > 1 and (marks := Marks.of(objects, stored_specimens(label))).has_repeats:
            found[_MEAN] = marks.merged()[0]
        return found

    def _specimens(self, label: Label) -> list[Specimen]:
        named = []
        specimens = one_each(stored_specimens(label), label["objects"])
        for each, (source, *_) in zip(specimens, self._markings(label), strict=True):
            _, observer, replicate = self._names.get(source, _MEAN) if not each.source else _MEAN
            if each.observer and observer:  # the file's name says no more than its content
                observer = ""
            named.append(each.completed_by(Specimen(observer=observer, replicate=replicate, source=source)))
        return named


def _is_edited(label: Label) -> bool:
    return bool(label["origin"] != "file" and label["image"])
