"""Keeps a specimen's ID, SCALE and name with the object that they were given for, when labels change."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from sqlite3 import Row

import numpy as np

from models.arrays import Floats
from store.datasets.index import Label, displayed_points, pack_specimens, stored_points, stored_specimens
from store.datasets.repeats import Marks
from store.formats.records import Specimen

_NEIGHBOURS = 8


def specimens_for(objects: Floats, labels: Sequence[Label], image: Row | None) -> list[Specimen]:
    """One for each of `objects` (objects, slots, 2), from the first of `labels` with a specimen in its place.

    With no objects, all of the first label's are kept for later. Empty if there are none at all.
    """
    marked = [
        (displayed_points(label, objects.shape[1], image), specimens)
        for label in labels
        if (specimens := stored_specimens(label))
    ]
    if not marked or not len(objects):
        return list(marked[0][1]) if marked else []
    found: dict[int, Specimen] = {}
    for points, specimens in marked:
        for ours, theirs in same_objects(objects, points) if len(points) == len(specimens) else ():
            if ours not in found and not _is_taken(specimens[theirs], found, specimens):
                found[ours] = specimens[theirs]
        if len(found) == len(objects):
            break
    if not any(len(points) for points, _ in marked):  # named before any was marked, so in order
        found = dict(enumerate(marked[0][1]))
    first = marked[0][1][0]
    if len(objects) == 1 and all(max(len(points), len(each)) == 1 for points, each in marked):
        # The image's one specimen, wherever it is marked. But an animal elsewhere may well be another.
        lone_points = all(np.isfinite(points[..., 0]).sum() < 2 for points, _ in marked)
        return [first._replace(individual=found.get(0, first if lone_points else Specimen()).individual)]
    unnamed = Specimen(scale=first.scale, unit=first.unit, observer=first.observer, replicate=first.replicate)
    return [found.get(place, unnamed) for place in range(len(objects))]


def with_fields(specimens: Sequence[Specimen], fields: Sequence[Mapping[str, str]]) -> list[Specimen]:
    """`fields` has what to set for each object. `specimens` has one for each, or is empty."""
    known = specimens or [Specimen()] * len(fields)
    named = [each._replace(**given) for each, given in zip(known, fields, strict=True)]
    return named if specimens or any(map(any, named)) else []


def with_generated_ids(label: Label, default_id: str, slots: int) -> Label:
    """Several objects without IDs are exported as `wing`, `wing.2`, ..., which an edit must not shift."""
    specimens = stored_specimens(label) or [Specimen()] * label["objects"]
    if label["objects"] < 2 or any(each.id for each in specimens):
        return label
    owners = Marks.of(stored_points(label, slots), specimens).owners
    ids = [f"{default_id}.{owner + 1}" if owner else default_id for owner in owners]
    named = [each._replace(id=name) for each, name in zip(specimens, ids, strict=False)]
    return dict(label) | {"specimens": pack_specimens(named)}


def _is_taken(specimen: Specimen, found: dict[int, Specimen], among: Sequence[Specimen]) -> bool:
    """A file may give several objects one ID, or one name."""
    return any(
        sum(key(each) == key(specimen) for each in found.values())
        >= sum(key(each) == key(specimen) for each in among)
        for key in (attrgetter("id"), attrgetter("individual"))
        if key(specimen)
    )


def same_objects(new: Floats, old: Floats) -> list[tuple[int, int]]:
    """Objects that are each other's nearest, and nearer than the old one's size or half way to the next."""
    from scipy.spatial import KDTree

    usable = np.flatnonzero(np.isfinite(old).any(axis=(1, 2)))
    if not len(usable):
        return []
    old = old[usable]
    ours, theirs = np.nanmean(new, axis=1), np.nanmean(old, axis=1)
    tree = KDTree(theirs)
    reach = np.maximum(
        np.linalg.norm(np.nanmax(old, axis=1) - np.nanmin(old, axis=1), axis=1),
        np.nan_to_num(tree.query(theirs, [2])[0][:, 0] / 2, posinf=0),
    )
    near = tree.query(ours, list(range(1, min(_NEIGHBOURS, len(old)) + 1)))[1]
    gaps = np.ma.masked_invalid(np.linalg.norm(new[:, None] - old[near], axis=3)).mean(axis=2)
    gaps = np.where(np.ma.getmaskarray(gaps), np.linalg.norm(ours[:, None] - theirs[near], axis=2), gaps.data)
    partners: dict[int, int] = {}
    for place in np.argsort(gaps.min(axis=1), kind="stable"):
        if gaps[place].min() <= reach[nearest := near[place, gaps[place].argmin()]]:
            partners.setdefault(int(usable[nearest]), int(place))
    return [(ours, theirs) for theirs, ours in partners.items()]
