"""Gives each image one label, of those that mean it. Works through the labels of one stem at a time."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from sqlite3 import Row

import numpy as np

from models.arrays import Floats
from runtime.errors import Invalid
from store.datasets.index import (
    SAME_POINT,
    Index,
    Label,
    displayed_points,
    images_of_stem,
    insert_row,
    pack_points,
    pack_specimens,
    same_points,
    stored_specimens,
)
from store.datasets.landmarks import Layout
from store.datasets.repeats import one_each
from store.formats.frames import Frame
from store.formats.overlap import Footprints
from store.formats.records import Specimen
from store.image_names import Reference
from store.ingest.folders import Place, telling
from store.ingest.parts import with_other_parts
from store.ingest.turned_images import outside
from store.wording import in_brief


@dataclass
class Matching:
    index: Index
    upload: int  # the number of the one being added
    slots: int
    layout: Layout
    placed: Mapping[int, list[str]]  # the image that each label means, by its id, where that is news
    notes: list[str] = field(default_factory=list)
    off_image: list[str] = field(default_factory=list)  # images, with the landmarks that lie outside them
    combined: list[str] = field(default_factory=list)  # images whose objects came from several files

    def match(self, stem: str) -> None:
        labels = self.index.execute("SELECT * FROM labels WHERE stem = ? ORDER BY id", (stem,)).fetchall()
        images = images_of_stem(self.index, stem)
        claims: dict[str, list[Row]] = defaultdict(list)
        waiting: list[Row] = []
        for label in labels:
            found = self.placed.get(label["id"], [label["image"]] if label["image"] else [])
            if len(found) > 1:
                self._ambiguous(
                    label, f"{label['written']!r} could be {found[0]} or {found[1]}. Give its folder."
                )
            (claims[found[0]] if len(found) == 1 else waiting).append(label)
        self.index.execute("UPDATE labels SET image = NULL WHERE stem = ?", (stem,))
        for name, claimants in claims.items():
            waiting += self._award(images[name], claimants)
        self._join_parts(self._drop_outdated(waiting))

    def _award(self, image: Row, claimants: list[Row]) -> list[Row]:
        """Give the image its label. Returns the claimants that must mean some other image."""
        name = image["name"]
        winners = _strongest(name, claimants)
        for label in (each for each in reversed(claimants) if not each["image"] and each not in winners):
            if _are_two_markings([one for each in winners for one in stored_specimens(each)], label):
                winners.insert(0, label)  # an earlier marking, which has waited for the image too
        winner = max(winners, key=lambda label: (label["objects"], label["cleared"]))
        objects = self._objects(winner, image)
        merged = [winner, *(label for label in winners if label is not winner)]
        specimens = stored_specimens(winner)
        for rival in merged[1:]:
            theirs = self._objects(rival, image)
            join = _one_after_another if _are_two_markings(specimens, rival) else _joined
            if _are_two_folders(winner, rival) or (joined := join(objects, theirs)) is None:
                self._ambiguous(
                    rival,
                    f"{name} is also labelled, differently, as {winner['written']!r} in {winner['source']} "
                    f"({winner['place']}). Keep one, or name the image's folder.",
                )
                return claimants
            objects, places = joined
            specimens = _with_specimens(specimens, stored_specimens(rival), places, len(objects))
        if len(merged) > 1 and not same_points(objects, self._objects(winner, image)):
            self.combined.append(name)
            self.index.execute(
                "UPDATE labels SET objects = ?, points = ?, frame = ? WHERE id = ?",
                (len(objects), pack_points(objects), Frame.DISPLAYED, winner["id"]),
            )
        if winner["image"] != name and image["width"]:
            self._note_points_outside(objects, image)
        newest = max(each["upload"] for each in winners)
        outdated = [each for each in claimants if each["image"] == name and each["upload"] < newest]
        individual = next(filter(None, (each["individual"] for each in merged)), "")
        merged += outdated
        self._delete(merged[1:])
        self.index.execute(
            "UPDATE labels SET image = ?, individual = ?, specimens = ? WHERE id = ?",
            (name, individual, pack_specimens(specimens), winner["id"]),
        )
        settled = {label["id"] for label in merged}
        others = [label for label in claimants if label["id"] not in settled]
        again = [label for label in others if _reference(label).path == _reference(winner).path]
        self._delete(again)
        return [label for label in others if label not in again]

    def _drop_outdated(self, waiting: list[Row]) -> list[Row]:
        """Labels that still lack their image are replaced by later ones for the same path. Gives the rest."""
        newest = {
            _reference(label).path: label["upload"] for label in sorted(waiting, key=lambda each: each["id"])
        }
        outdated = [label for label in waiting if label["upload"] < newest[_reference(label).path]]
        self._delete(outdated)
        return [label for label in waiting if label["upload"] == newest[_reference(label).path]]

    def _join_parts(self, waiting: list[Row]) -> None:
        """Parts of one image wait for it as one label, so that a later file replaces only its own."""
        firsts: dict[str, Label] = {}
        for label in (each for each in waiting if each["upload"] == self.upload):
            first = firsts.setdefault(path := _reference(label).path, label)
            both = with_other_parts(label, first, None, self.slots)
            if 0 < first["objects"] == both["objects"] - label["objects"]:
                self._delete([first, label])
                insert_row(self.index, "labels", dict(both) | {"image": None})
                firsts[path] = both
                self.combined.append(label["written"])

    def _objects(self, label: Row, image: Row) -> Floats:
        return displayed_points(label, self.slots, image)

    def _note_points_outside(self, objects: Floats, image: Row) -> None:
        if strays := set(outside(objects, image).nonzero()[1].tolist()):
            names = [each.name for each in self.layout.landmarks if each.slot in strays]
            self.off_image.append(f"{image['name']} ({in_brief(names, 3)})")

    def _ambiguous(self, label: Row, cause: str) -> None:
        """A label that was accepted earlier must not bar its images, so it only goes on waiting."""
        detail = f"{label['source']}: {label['place']}: {cause}"
        if label["upload"] == self.upload:
            raise Invalid(detail, code="ambiguous_image", file=label["source"])
        self.notes.append(detail)

    def _delete(self, labels: Sequence[Label]) -> None:
        self.index.executemany("DELETE FROM labels WHERE id = ?", [(label["id"],) for label in labels])


def _joined(ours: Floats, theirs: Floats) -> tuple[Floats, list[int]] | None:
    """The objects of two files, and where each of `theirs` is among them. None if they mark one differently.

    Where each file has only some of an object's points, and they agree on the rest, it gets them all.
    """
    if not len(theirs) or same_points(ours, theirs):
        return ours, list(range(len(theirs)))
    footprints, objects, places = Footprints.of(ours), list(ours), []
    for points in theirs:
        gaps = np.fmax.reduce(np.abs(ours - points), axis=(1, 2))  # NaN where they share no point
        same = next(iter(np.flatnonzero(gaps <= SAME_POINT).tolist()), None)
        if same is None and len(footprints.overlapping(points)):
            return None
        if same is None:
            objects.append(points)
        else:
            objects[same] = np.where(np.isnan(objects[same]), points, objects[same])
        places.append(len(objects) - 1 if same is None else same)
    return np.array(objects), places


def _are_two_markings(ours: Sequence[Specimen], rival: Row) -> bool:
    theirs = stored_specimens(rival)
    sources = [{each.source for each in specimens} for specimens in (ours, theirs)]
    return all(each and "" not in each for each in sources) and sources[0].isdisjoint(sources[1])


def _one_after_another(ours: Floats, theirs: Floats) -> tuple[Floats, list[int]] | None:
    return np.concatenate([ours, theirs]), list(range(len(ours), len(ours) + len(theirs)))


def _with_specimens(
    ours: tuple[Specimen, ...], theirs: tuple[Specimen, ...], places: list[int], count: int
) -> tuple[Specimen, ...]:
    """For `count` objects. Those at `places` take from `theirs` whatever they lack."""
    if not (theirs and places):
        return tuple(one_each(ours, count)) if ours and count else ours or theirs
    specimens = one_each(ours, count)
    for place, each in zip(places, one_each(theirs, len(places)), strict=True):
        specimens[place] = specimens[place].completed_by(each)
    return tuple(specimens)


def _are_two_folders(first: Row, second: Row) -> bool:
    """One file marks `day1/a.png` and `day2/a.png`, so these are two pictures."""
    folders = {telling(Place.of(label["written"]).folder) for label in (first, second)}
    return first["source"] == second["source"] and len(folders) > 1


def _reference(label: Row) -> Reference:
    return Reference(label["written"], label["source"])


def _strongest(image: str, claimants: list[Row]) -> list[Row]:
    """The newest labels; within one file, those that fit the image's name best."""
    newest = max(label["upload"] for label in claimants)
    claimants = [label for label in claimants if label["upload"] == newest]
    claimants.sort(key=lambda label: _reference(label).name_fit(image))
    best_of_file = {label["source"]: _reference(label).name_fit(image) for label in claimants}
    return [
        label for label in claimants if _reference(label).name_fit(image) == best_of_file[label["source"]]
    ]
