"""Who is who through a whole video, once every frame has been seen."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Indices, Mask
from models.tracking.individuals import Individuals, discriminants, scatter
from models.tracking.linking import EVIDENCE, Crossing, Fragments, crossings, link
from models.tracking.pieces import LENGTH, Pieces, Records, frames_of, group_sums


@dataclass(frozen=True)
class Who:
    tracks: Indices  # (pieces,) from 1; 0 for a piece that is no object
    names: list[tuple[str, float]]  # for each track, with the probability; ("", 0) if it has none
    crossings: list[Crossing]  # the least sure first
    leaps: list[tuple[int, int]]  # frame and track, where it is suddenly somewhere else


def identify(pieces: Pieces, most: int, named: Individuals | None = None, open_ended: bool = False) -> Who:
    """Chain the pieces into at most `most` tracks. Named ones come first, in the order of their names.

    `open_ended` says that nobody chose `most`, so the video's own steady count, if it has one, is expected.
    """
    table = pieces.table()
    if not len(table):
        return Who(np.zeros(0, int), [], [], [])
    looks, frames = pieces.looks(), frames_of(table)
    named = named if named and named.looks.shape[1] == looks.shape[1] else None
    counts = _counts(table)
    usual, together = np.quantile(counts[counts > 0], (0.4, 0.98), method="higher").tolist()
    expected = max(together, len(named.names)) if named else together * (open_ended and usual == together)

    # Unbroken runs show how an individual varies over moments, and the first tracks how it does at length.
    groups = table["fragment"]
    for _ in range(2):
        axes, variety, within = _traits(table, looks, groups, min(max(together, expected) - 1, 8), named)
        fragments = _fragments(table, looks, axes, variety)
        chains = link(fragments, most, expected)
        groups = chains[table["fragment"]]

    lengths = np.bincount(groups, frames)
    kept = np.flatnonzero(~_ghosts(table, groups, lengths, expected))
    names = [("", 0.0)] * len(kept)
    if named:
        weights = _weights(table)
        means = [
            weights[groups == each] @ looks[groups == each] / weights[groups == each].sum() for each in kept
        ]
        among = scatter(np.array(means), np.zeros(len(kept), int), lengths[kept])
        namer = named.namer(within, among)
        names = namer.name(namer.traits(np.array(means)), lengths[kept])
        order = np.argsort([(*named.names, "").index(name) for name, _ in names], kind="stable")
        kept, names = kept[order], [names[each] for each in order]
    numbers = np.zeros(len(lengths), int)
    numbers[kept] = 1 + np.arange(len(kept))
    met = [each for each in crossings(fragments, numbers[chains], 2 * LENGTH) if all(each.tracks)]
    return Who(numbers[groups], names, met, _leaps(fragments, numbers[chains]))


def _counts(table: Records) -> Indices:
    """How many objects each frame has."""
    starts, stops = table["first"]["frame"], table["last"]["frame"] + 1
    return np.cumsum(np.bincount(starts, minlength=stops.max() + 1) - np.bincount(stops))


def _weights(table: Records) -> Floats:
    """Frames' worth of looks. Those of objects that touch show some of each other."""
    return frames_of(table) * np.where(table["touching"], 0.25, 1.0)


def _traits(
    table: Records, looks: Floats, groups: Indices, count: int, named: Individuals | None
) -> tuple[Floats, Floats, Floats]:
    """Up to `count` axes along which objects seen together differ, and `groups` do not; the variance among
    individuals on each; and the scatter of looks within the groups.

    Poses and places also differ between objects, for a while. So an axis counts for only as much as one
    from half of the video shows in the other half.
    """
    weights, cells = _weights(table), table["first"]["frame"] // LENGTH
    sample = cells % (1 + len(table) // 10_000) == 0
    company = cells[np.bincount(cells)[cells] > 1]
    early = cells <= (np.median(company) if len(company) else 0)
    trust = named.consistency() if named else 0
    told = trust * np.array([named.between, named.within]) if named else 0

    def scatters(part: Mask) -> Floats:
        among, within = (
            scatter(looks[part].astype(float), by[part], weights[part]) for by in (cells, groups)
        )
        return np.array([among - within, within])

    whole, *halves = (scatters(sample & part) + told for part in (True, early, ~early))
    axes, variety = discriminants(whole[0], whole[1], count)
    shown = np.zeros(len(variety))
    for learned, other in (halves, halves[::-1]):
        own = discriminants(learned[0], learned[1], count)[0]
        between, within = ((own * (each @ own)).sum(axis=0) for each in other)
        shown += between / (within + (own**2).sum(axis=0)) / 2
    kept = (shown := np.minimum(shown, variety)) > 1
    return axes[:, kept] * np.sqrt(shown[kept] / variety[kept]), shown[kept], (whole - told)[1]


def _fragments(table: Records, looks: Floats, axes: Floats, variety: Floats) -> Fragments:
    weights, owners = _weights(table), table["fragment"]
    traits = np.concatenate([part @ axes for part in np.array_split(looks, 1 + len(looks) // 10_000)])
    traits -= weights @ traits / weights.sum()
    totals = np.bincount(owners, weights)
    firsts = np.unique(owners, return_index=True)[1]
    lasts = len(owners) - 1 - np.unique(owners[::-1], return_index=True)[1]
    means = group_sums(traits * weights[:, None], owners) / totals[:, None]
    evidence = EVIDENCE * totals / (totals + 2 * LENGTH)
    first, last = table["first"][firsts], table["last"][lasts]
    return Fragments(first, last, _absences(_counts(table), first["frame"]), evidence, means, variety)


def _absences(counts: Indices, frames: Indices) -> Floats:
    """For each of `frames`, how many lie between it and the last one with as many objects."""
    absences = np.zeros(len(frames))
    for count in np.unique(counts[frames]):
        full, own = np.append(-np.inf, np.flatnonzero(counts >= count)), counts[frames] == count
        absences[own] = frames[own] - 1 - full[np.searchsorted(full, frames[own]) - 1]
    return absences


def _ghosts(table: Records, tracks: Indices, lengths: Floats, expected: int) -> Floats:
    """Brief tracks that lie on other objects: one animal that was found twice."""
    touching = np.bincount(tracks, frames_of(table) * table["touching"]) / lengths
    extra = np.argsort(np.argsort(-lengths, kind="stable")) >= expected
    return extra & (lengths < 0.1 * lengths.max()) & (touching > 0.5)


def _leaps(fragments: Fragments, tracks: Indices) -> list[tuple[int, int]]:
    order = np.argsort(tracks, kind="stable")
    end, start = fragments.last[order[:-1]], fragments.first[order[1:]]
    spans = np.abs(start["centre"] - end["centre"]) / end["span"] / (start["frame"] - end["frame"]).clip(1)
    leapt = (np.diff(tracks[order]) == 0) & (tracks[order[1:]] > 0) & (spans > 1)
    return sorted(zip(start["frame"][leapt].tolist(), tracks[order[1:]][leapt].tolist(), strict=True))
