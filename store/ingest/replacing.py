"""Decides whether an uploaded label may take the place of the one before it, and records it if so.

Matching simply lets the newer label win. This puts the older back where the newer says the same or nothing,
or where a person has edited it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import zip_longest
from sqlite3 import Row

import numpy as np

from models.arrays import Floats
from store.datasets.history import Recorder, earlier_labels
from store.datasets.index import (
    Index,
    Label,
    displayed_points,
    image_row,
    insert_row,
    pack_points,
    pack_specimens,
    same_points,
    stored_specimens,
)
from store.datasets.landmarks import Landmark, Layout
from store.datasets.repeats import Marks
from store.datasets.specimens import same_objects, specimens_for
from store.formats.frames import Frame
from store.formats.records import Specimen
from store.image_names import Reference
from store.ingest.parts import with_other_parts
from store.ingest.rounds import Rounds

_VERSIONS_COMPARED = 1000


@dataclass
class LabelsAdded:
    replaced: list[str] = field(default_factory=list)  # images whose earlier labels gave way
    kept: list[str] = field(default_factory=list)  # those whose edited labels did not
    notes: list[str] = field(default_factory=list)
    listed: dict[str, list[str]] = field(default_factory=dict)  # warnings: the names under each title
    stems: set[str] = field(default_factory=set)  # of the images whose labels were matched anew
    change: int | None = None


@dataclass
class Replacing:
    recorder: Recorder
    upload: int
    layout: Layout  # in which labels are compared
    slots: int
    overwrite: bool  # even labels that were edited
    lacking: Mapping[str, Sequence[Landmark]]  # those that each file says nothing of
    rounds: Rounds
    outcome: LabelsAdded = field(default_factory=LabelsAdded)
    combined: list[str] = field(default_factory=list)  # images that keep objects from other files

    @property
    def index(self) -> Index:
        return self.recorder.index

    @contextmanager
    def watching(self, stem: str) -> Iterator[None]:
        """Around the matching of one stem."""
        labels = "SELECT * FROM labels WHERE stem = ?"
        before = [each for each in self.index.execute(labels, (stem,)) if each["upload"] < self.upload]
        yield
        after = {each["id"]: each for each in self.index.execute(labels, (stem,))}
        by_image = {each["image"]: each for each in after.values()}
        by_path = {_path(each): each for each in after.values()} if before else {}
        fresh = {key: each for key, each in after.items() if each["upload"] == self.upload}
        for old in before:
            if old["id"] in after and (old["origin"] == "file" or after[old["id"]]["image"] == old["image"]):
                continue
            new = by_image.pop(old["image"], None) if old["image"] else by_path.get(_path(old))
            if new is not None and (old["image"] or new["id"] in fresh):
                fresh.pop(new["id"], None)
                self._settle(old, new)
            elif old["origin"] == "file":
                self.recorder.note(old["image"], old, None)
            else:
                insert_row(self.index, "labels", dict(old))
        for new in fresh.values():
            self.recorder.note(new["image"], None, new["id"])

    def _settle(self, old: Row, uploaded: Row) -> None:
        image, name = image_row(self.index, uploaded["image"]), uploaded["image"] or old["written"]
        completed = self._completed(uploaded, old, image)
        if (new := self.rounds.with_other_markings(completed, old, image)) is completed:
            new = with_other_parts(completed, old, image, self.slots)
        only_adds = 0 < old["objects"] == new["objects"] - uploaded["objects"]
        is_mean = self._is_mean_of(uploaded, old, image)
        same = is_mean or self._agree(old, new, image)
        edited = old["origin"] != "file" and not self.overwrite and (_answers(old) or self._was_removed(new))
        stays = same or (edited and not only_adds) or not _answers(new)
        if only_adds and not same:
            self.combined.append(name)
        elif not same and _answers(new) and (edited or _answers(old)):
            (self.outcome.kept if edited else self.outcome.replaced).append(name)

        label = dict(old if stays else new) | {"image": new["image"]}
        label["individual"] = new["individual"] or old["individual"]
        if stays:
            label["specimens"] = old["specimens"] if is_mean else self._restated(old, new, image)
        elif not new["specimens"]:
            objects = displayed_points(new, self.slots, image)
            label["specimens"] = pack_specimens(specimens_for(objects, [old], image))
        if same and old["origin"] == "file":
            label |= {key: new[key] for key in ("stated_width", "stated_height")}
        self.index.execute("DELETE FROM labels WHERE id IN (?, ?)", (old["id"], new["id"]))
        if label == dict(old) | {"image": new["image"]}:
            insert_row(self.index, "labels", label)
        else:
            self.recorder.note(new["image"], old, insert_row(self.index, "labels", label | {"id": new["id"]}))

    def _completed(self, new: Row, old: Row, image: Row | None) -> Label:
        """Each object keeps the points that its new file has no column for."""
        slots = [each.slot for each in self.lacking.get(new["source"], ())]
        if not (slots and image and new["objects"] and old["objects"]):
            return new
        objects, earlier = (displayed_points(label, self.slots, image) for label in (new, old))
        for ours, theirs in same_objects(objects, earlier):
            given = objects[ours, slots]
            objects[ours, slots] = np.where(np.isnan(given), earlier[theirs, slots], given)
        return dict(new) | {"points": pack_points(objects), "frame": Frame.DISPLAYED}

    def _restated(self, old: Row, new: Label, image: Row | None) -> str:
        """The specimens of a label that stays, with whatever the new file says of them."""
        if new["specimens"] in ("", old["specimens"]):
            return old["specimens"]
        objects, given = displayed_points(old, self.slots, image), stored_specimens(new)
        if new["objects"]:
            theirs = specimens_for(objects, [new], image)
        else:  # without points, it cannot say which of several objects an ID is for
            theirs = [given[0]._replace(id="") if len(objects) > 1 else given[0]] * max(len(objects), 1)
        if (
            old["origin"] != "file"
            and not self.overwrite
            and any(each.individual for each in stored_specimens(old))
        ):
            theirs = [each._replace(individual="") for each in theirs]  # names too are put right by hand
        if old["origin"] != "file":  # a file is no witness of who placed these
            theirs = [each._replace(observer="", replicate="", source="") for each in theirs]
        pairs = zip_longest(theirs, stored_specimens(old), fillvalue=Specimen())
        return pack_specimens([given.completed_by(kept) for given, kept in pairs])

    def _agree(self, first: Label, second: Label, image: Row | None) -> bool:
        if all(first[key] == second[key] for key in ("points", "objects", "frame", "cleared")):
            return True
        comparable = image is not None or first["frame"] == second["frame"]
        return (
            comparable
            and first["cleared"] == second["cleared"]
            and same_points(self._points(first, image), self._points(second, image))
        )

    def _is_mean_of(self, new: Label, old: Label, image: Row | None) -> bool:
        """An export that has one object for each specimen must not replace its repeats."""
        if not 0 < new["objects"] < old["objects"]:
            return False
        means = Marks.of(self._points(old, image), stored_specimens(old)).merged()[0]
        return same_points(self._points(new, image), means)

    def _points(self, label: Label, image: Row | None) -> Floats:
        return displayed_points(label, self.slots, image)[:, self.layout.slots]

    def _was_removed(self, new: Label) -> bool:
        """Someone made the image unlabelled: that stands against the same labels, but not against others."""
        image = image_row(self.index, new["image"])
        earlier = earlier_labels(self.index, new["image"], _VERSIONS_COMPARED)
        return any(self._agree(each, new, image) for each in earlier)


def _answers(label: Label) -> bool:
    """It has points, or says that there is no object."""
    return bool(label["objects"] or label["cleared"])


def _path(label: Row) -> str:
    return Reference(label["written"], label["source"]).path
