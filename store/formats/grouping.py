"""Which object each point belongs to, in formats that store points one by one."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from store.formats.records import Unreadable

_MARGIN = 0.1  # of a box's sides: a snout or a tail often sticks out this far


class Point(NamedTuple):
    name: str
    x: float
    y: float
    owner: Hashable = None  # the group or region that the file ties it to


class Box(NamedTuple):
    key: Hashable  # what its points have as their owner
    kind: str
    left: float
    top: float
    width: float
    height: float
    rotation: float = 0  # degrees clockwise, about the top left corner

    @classmethod
    def around(cls, key: Hashable, kind: str, corners: Sequence[Sequence[float]]) -> "Box":
        low, high = np.min(corners, axis=0), np.max(corners, axis=0)
        return cls(key, kind, *low.tolist(), *(high - low).tolist())


class Group(NamedTuple):
    owner: Hashable
    kind: str  # of its box
    members: list[int]  # places among the points


def groups_of(points: Sequence[Point], boxes: Sequence[Box], where: str, advice: str) -> list[Group]:
    """By what the file ties together, and then by the boxes. `advice` says how to tie them in its tool."""
    owners = [point.owner for point in points]
    if None in owners:
        around = _boxes_around(points, boxes)
        owners = _one_object(points, around) or _by_boxes(points, around, where, advice)
    members = defaultdict(list)
    for place, owner in enumerate(owners):
        members[owner].append(place)
    kinds = {box.key: box.kind for box in boxes}
    return [Group(owner, kinds.get(owner, ""), places) for owner, places in members.items()]


def _boxes_around(points: Sequence[Point], boxes: Sequence[Box]) -> list[list[Box]]:
    """For each point, those that hold it, or else those that nearly do."""
    left, top, width, height, rotation = np.reshape([box[2:] for box in boxes], (-1, 5)).T
    around = []
    with np.errstate(all="ignore"):  # a box without a size holds nothing
        corners, turns = left + 1j * top, np.exp(-1j * np.radians(rotation))
        for point in points:
            offsets = (complex(point.x, point.y) - corners) * turns
            beyond = np.maximum(abs(offsets.real / width - 0.5), abs(offsets.imag / height - 0.5)) - 0.5
            around.append(
                [boxes[n] for n in np.flatnonzero(beyond <= (0 if (beyond <= 0).any() else _MARGIN)).tolist()]
            )
    return around


def _one_object(points: Sequence[Point], around: list[list[Box]]) -> list[Hashable]:
    """Empty if anything shows that there are more."""
    owners = {point.owner for point in points} - {None}
    if len({point.name for point in points}) < len(points) or len(owners) > 1:
        return []
    held = Counter(box for boxes in around for box in boxes)
    used = sorted(held, key=lambda box: (-held[box], box.width * box.height))
    if used and held[used[0]] == len(points):
        return [next(iter(owners), used[0].key)] * len(points)
    are_alike = len({box.kind for box in used}) < len(used)
    if owners or (len(used) > 1 and (are_alike or all(around))):
        return []
    return [None] * len(points)


def _by_boxes(points: Sequence[Point], around: list[list[Box]], where: str, advice: str) -> list[Hashable]:
    """A box that has a snout already is not that of another snout."""
    owners = [point.owner for point in points]
    taken = {(point.owner, point.name) for point in points}
    untied = (place for place, owner in enumerate(owners) if owner is None)
    for place in sorted(untied, key=lambda each: len(around[each])):
        keys, name = [box.key for box in around[place]], points[place].name
        if len(free := [key for key in keys if (key, name) not in taken]) == 1:
            owners[place] = free[0]
            taken.add((free[0], name))
        elif keys:
            raise _unknown(points[place], where, advice)
    loose = [point for point, owner in zip(points, owners, strict=True) if owner is None]
    others = set(owners) - {None}
    if loose and any(all((owner, point.name) not in taken for point in loose) for owner in others):
        raise _unknown(loose[0], where, advice)  # they may be the rest of that object, or another
    return owners


def _unknown(point: Point, where: str, advice: str) -> Unreadable:
    return Unreadable(
        f"{where}: nothing tells which object the point {point.name[:40]!r} belongs to. {advice}"
    )
