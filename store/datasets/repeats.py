"""Which of an image's objects are one specimen, marked several times, and their mean.

Labels keep every marking as it was placed. Repeats are told whenever they are read, so it does not matter
which release stored them.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import count
from statistics import fmean

import numpy as np

from models.arrays import Floats
from store.formats.records import Specimen

# Median distances between like landmarks, in radii. A radius is about a third of the span.
SAME_SPOT = 0.16  # nearer than two animals can lie side by side
SAME_PLACE = 0.75  # enough where the labels say that they are different markings


@dataclass(frozen=True)
class Marks:
    """An image's objects as they were marked."""

    objects: Floats  # (objects, landmarks, 2)
    specimens: tuple[Specimen, ...]  # with repeats: one each, and all with a `replicate`
    owners: tuple[int, ...]  # the number of each one's specimen

    @classmethod
    def of(cls, objects: Floats, specimens: Sequence[Specimen]) -> "Marks":
        each = one_each(specimens, len(objects))
        groups = _groups(objects, each)
        if len(groups) == len(objects):
            return cls(objects, tuple(specimens), tuple(range(len(objects))))
        owners = [0] * len(objects)
        for owner, places in enumerate(groups):
            for place, specimen in zip(places, _numbered([each[place] for place in places]), strict=True):
                owners[place], each[place] = owner, specimen
        return cls(objects, tuple(each), tuple(owners))

    @property
    def has_repeats(self) -> bool:
        return len(set(self.owners)) < len(self.owners)

    @property
    def groups(self) -> list[list[int]]:
        """The objects of each specimen."""
        groups = defaultdict(list)
        for place, owner in enumerate(self.owners):
            groups[owner].append(place)
        return list(groups.values())

    def merged(self) -> tuple[Floats, tuple[Specimen, ...]]:
        """One object for each specimen. A point is the mean of those that were placed."""
        if not self.has_repeats:
            return self.objects, self.specimens
        return (
            np.array([_mean(self.objects[places], axis=0) for places in self.groups]),
            tuple(_as_one([self.specimens[place] for place in places]) for places in self.groups),
        )

    def repeated(self) -> tuple[Floats, ...]:
        """(markings, landmarks, 2) for each specimen that has several."""
        return tuple(self.objects[places] for places in self.groups if len(places) > 1)

    def completed(self) -> list[Specimen]:
        """Each repeat has its specimen's ID and scale, so that these outlast any one of them."""
        whole = [each._replace(individual="") for each in self.merged()[1]]
        return [each.completed_by(whole[n]) for each, n in zip(self.specimens, self.owners, strict=True)]


def one_each(specimens: Sequence[Specimen], objects: int) -> list[Specimen]:
    return [*specimens, *[Specimen()] * objects][:objects]


def gaps_in_radii(points: Floats, others: Floats) -> Floats:
    """From (landmarks, 2) `points` to each of `others`. Infinite without a landmark in common, or a size.

    The median keeps a slip, or a ruler that two specimens share, from deciding.
    """
    distances = np.sort(np.linalg.norm(others - points, axis=2), axis=1)  # NaN comes last
    middle = np.isfinite(distances).sum(axis=1) // 2
    with np.errstate(all="ignore"):
        gaps = distances[np.arange(len(others)), middle] / np.maximum(_radii(others), _radii(points[None]))
    return np.where(np.isfinite(gaps), gaps, np.inf)


def _groups(objects: Floats, specimens: Sequence[Specimen]) -> list[list[int]]:
    """Marking by marking, each object joins the nearest specimen so far, the surest first."""
    markings = defaultdict(list)
    for place, each in enumerate(specimens):
        markings[each.marking].append(place)
    placed = np.isfinite(objects[..., 0])
    if len(objects) < 2 or (len(markings) == len(objects) and placed.any(axis=0).sum() == 1):
        return [list(range(len(objects)))] if len(objects) else []  # a lone point has no size to go by
    centres, radii = _mean(objects, axis=1), _radii(objects)
    groups: dict[int, list[int]] = {}  # by their first objects
    is_first = np.zeros(len(objects), bool)

    def reach(place: int, first: int) -> float:
        ours, theirs = specimens[place], specimens[first]
        same_marking = any(specimens[other].marking == ours.marking for other in groups[first])
        two_names = len({ours.individual, theirs.individual} - {""}) > 1
        if not (same_marking or two_names):
            return SAME_PLACE
        comparable = 2 * (placed[place] & placed[first]).sum() > (placed[place] | placed[first]).sum()
        return SAME_SPOT if comparable and not (same_marking and two_names) else -1

    def nearest(place: int) -> tuple[float, int]:
        apart = np.linalg.norm(centres - centres[place], axis=1)
        near = np.flatnonzero(is_first & (apart <= 2 * np.maximum(radii, radii[place])))
        gaps = gaps_in_radii(objects[place], objects[near]).tolist() if len(near) else []
        within = (pair for pair in zip(gaps, near.tolist(), strict=True) if pair[0] <= SAME_PLACE)
        return next((pair for pair in sorted(within) if pair[0] <= reach(place, pair[1])), (np.inf, place))

    for places in markings.values():
        for place in sorted(places, key=nearest) if groups else places:
            first = nearest(place)[1] if groups else place
            groups.setdefault(first, []).append(place)
            is_first[first] = True
    return sorted(map(sorted, groups.values()))


def _numbered(repeats: Sequence[Specimen]) -> list[Specimen]:
    """No two markings of one specimen have the same observer and replicate."""
    numbered: list[Specimen] = []
    stated, taken = {each.marking for each in repeats if each.replicate}, set[tuple[str, str]]()
    for each in repeats:
        if not each.replicate or each.marking in taken:
            free = (
                str(n) for n in count(1) if all((each.observer, str(n)) not in s for s in (stated, taken))
            )
            each = each._replace(replicate=next(free))
        taken.add(each.marking)
        numbered.append(each)
    return numbered


def _as_one(repeats: Sequence[Specimen]) -> Specimen:
    """People set the scale anew with each marking, so that is averaged too."""
    whole = reduce(Specimen.completed_by, repeats)._replace(observer="", replicate="", source="")
    first = next((each for each in repeats if each.scale), whole)
    scales = [each.scale for each in repeats if each.scale and each.unit == first.unit]
    whole = whole._replace(unit=first.unit)
    with suppress(ValueError, OverflowError):
        return whole._replace(scale=f"{fmean(map(float, scales)):.12g}") if len(set(scales)) > 1 else whole
    return whole


def _mean(values: Floats, axis: int) -> Floats:
    """NaN where there are none, of which `np.nanmean` would warn."""
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, values, 0).sum(axis) / known.sum(axis))


def _radii(objects: Floats) -> Floats:
    """The root mean square distance of each one's points from their centre."""
    return np.sqrt(_mean(np.square(objects - _mean(objects, axis=1)[:, None]).sum(axis=2), axis=1))
