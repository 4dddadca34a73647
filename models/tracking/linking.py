"""Chaining fragments into tracks by motion and looks, and how sure each meeting of two tracks is."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from models.tracking.motion import ANYWHERE, NEWCOMER, coasted, motion_cost, newcomer_cost, surprise
from models.tracking.pieces import Records, group_sums

BEAM = 64  # ways of chaining that are kept in play
EVIDENCE = 4.0  # independent looks that a fragment is worth, however long


class Crossing(NamedTuple):
    """A frame from which two tracks might be each other's."""

    frame: int
    tracks: tuple[int, int]
    confidence: float  # that they are right as they are


@dataclass(frozen=True)
class Fragments:
    """In the order of their first frames."""

    first: Records  # (fragments,) moments
    last: Records
    absences: Floats  # (fragments,) frames since there were last as many objects as at its start
    weights: Floats  # (fragments,) up to `EVIDENCE`
    traits: Floats  # (fragments, traits) along which an individual varies by 1
    variety: Floats  # (traits,) variance among individuals

    def way_costs(self, before: Indices, after: Indices) -> Floats:
        """Of one object going from the end of each fragment `before` to the start of each `after`."""
        end, start = self.last[before], self.first[after]
        unseen = np.maximum(start["frame"] - end["frame"] - 1, 0)
        way, span = start["centre"] - end["centre"], (start["span"] + end["span"]) / 2
        turns = (start["heading"] - end["heading"] + np.pi) % (2 * np.pi) - np.pi
        misses = np.abs([way - coasted(unseen) * each["velocity"] for each in (end, start)]) / span
        return motion_cost(misses, turns, unseen).mean(axis=0)

    def look_costs(self, fragments: Indices | int, sums: Floats, weights: Floats) -> Floats:
        """Of fragments being of tracks whose traits so far have these weighted `sums`."""
        precisions = weights[..., None] + 1 / self.variety
        spreads = np.sqrt(1 + 1 / precisions)
        departures = np.linalg.norm((self.traits[fragments] - sums / precisions) / spreads, axis=-1)
        costs = surprise(departures, 1.0, 1.0, len(self.variety)) + np.log(spreads).sum(axis=-1)
        return self.weights[fragments] * costs


def link(fragments: Fragments, most: int, expected: int = 0) -> Indices:
    """Each fragment's track, from 0 in order of appearance, by a beam search.

    There are at most `most`. If some are `expected`, any further track is a last resort.
    """
    count, traits = fragments.traits.shape
    latest, costs = np.full((1, 1), -1), np.zeros(1)  # for each way, each track's last fragment
    sums, weights = np.zeros((1, 1, traits)), np.zeros((1, 1))
    steps = []
    for fragment in range(count):
        if latest.shape[1] < most and (latest[:, -1] >= 0).any():
            latest = np.pad(latest, ((0, 0), (0, 1)), constant_values=-1)
            sums, weights = np.pad(sums, ((0, 0), (0, 1), (0, 0))), np.pad(weights, ((0, 0), (0, 1)))
        totals = costs[:, None] + _choice_costs(fragments, fragment, latest, sums, weights, expected)
        order = np.argsort(totals, axis=None, kind="stable")[: 2 * BEAM]
        order = order[totals.flat[order] < totals.min() + 3 * ANYWHERE]
        ways, tracks = np.divmod(order, latest.shape[1])
        latest = latest[ways]
        latest[np.arange(len(ways)), tracks] = fragment
        # Of ways that now end alike, only the best can win.
        kept = sorted({row.tobytes(): place for place, row in reversed(list(enumerate(latest)))}.values())[
            :BEAM
        ]
        ways, tracks, latest, costs = ways[kept], tracks[kept], latest[kept], totals.flat[order[kept]]
        sums, weights, chosen = sums[ways], weights[ways], (np.arange(len(ways)), tracks)
        sums[chosen] += fragments.weights[fragment] * fragments.traits[fragment]
        weights[chosen] += fragments.weights[fragment]
        steps.append(np.array([ways, tracks], np.int16))
    assigned, way = np.zeros(count, int), 0
    for fragment in reversed(range(count)):
        way, assigned[fragment] = steps[fragment][:, way]
    return assigned


def _choice_costs(
    fragments: Fragments, fragment: int, latest: Indices, sums: Floats, weights: Floats, expected: int
) -> Floats:
    """(ways, tracks) of the fragment going on each track."""
    used = latest >= 0
    free, born = (
        used & (fragments.last["frame"][latest] < fragments.first["frame"][fragment]),
        used.sum(axis=1),
    )
    looks = fragments.look_costs(fragment, sums, weights)
    # An odd look is more often a known animal in a new light than another animal.
    spare = np.argsort(np.argsort(-weights, axis=1, kind="stable"), axis=1) >= (expected or np.inf)
    likest = np.where(born, looks.min(axis=1, where=used & ~spare, initial=np.inf), 0)
    looks = np.where(used & ~spare, looks, np.maximum(looks, likest[:, None]))
    ways = fragments.way_costs(latest, np.array([[fragment]]))
    arrivals = newcomer_cost(fragments.absences[fragment]) + NEWCOMER * spare
    costs = looks + np.where(used, ways, arrivals) + EVIDENCE * fragments.weights[fragment] * spare
    return np.where(free | (np.arange(latest.shape[1]) == born[:, None]), costs, np.inf)


def crossings(fragments: Fragments, tracks: Indices, apart: int) -> list[Crossing]:
    """The least sure first. Those of a pair are at least `apart` frames from each other, and few are sure."""
    sums = group_sums(fragments.traits * fragments.weights[:, None], tracks)
    weights = np.bincount(tracks, fragments.weights)
    chains = {int(track): np.flatnonzero(tracks == track) for track in np.unique(tracks)}
    found = []
    for pair in combinations(chains, 2):
        doubts = [
            fragments.look_costs(chains[own], sums[other], weights[other])
            - fragments.look_costs(chains[own], sums[own], weights[own])
            for own, other in (pair, pair[::-1])
        ]
        frames, leads = _leads(fragments, [chains[each] for each in pair], doubts)
        taken: set[int] = set()
        for place in np.argsort(leads, kind="stable")[: 20 + (leads < ANYWHERE).sum()].tolist():
            if taken.isdisjoint((period := frames[place] // apart) + np.array([-1, 0, 1])):
                taken.add(period)
                found.append((float(leads[place]), int(frames[place]), pair))
    return [Crossing(frame, pair, float(1 / (1 + np.exp(-lead)))) for lead, frame, pair in sorted(found)]


def _leads(fragments: Fragments, chains: list[Indices], looks: list[Floats]) -> tuple[Indices, Floats]:
    """The frames at which both chains are between fragments, and what exchanging them there would cost.

    `looks` is what each of their fragments would cost more on the other track.
    """
    starts, ends = ([side["frame"][chain] for chain in chains] for side in (fragments.first, fragments.last))
    frames = np.union1d(*starts)[1:]
    places = [np.searchsorted(each, frames) for each in starts]
    between = np.all([np.searchsorted(ends[n], frames) == places[n] for n in (0, 1)], axis=0)
    frames, places = frames[between], [each[between] for each in places]
    padded = [np.concatenate([[-1], chain, [-1]]) for chain in chains]

    def way(old: int, new: int) -> Floats:
        before, after = padded[old][places[old]], padded[new][places[new] + 1]
        return np.where(after < 0, 0, np.where(before < 0, NEWCOMER, fragments.way_costs(before, after)))

    sides = np.zeros((2, len(frames)))  # the looks just before, and just after
    for chain, place, costs in zip(chains, places, looks, strict=True):
        weighed, summed = (
            np.concatenate([[0], np.cumsum(each)]) for each in (fragments.weights[chain], costs)
        )
        sides[0] += summed[place] - summed[(np.searchsorted(weighed, weighed[place] - EVIDENCE) - 1).clip(0)]
        sides[1] += (
            summed[np.searchsorted(weighed, weighed[place] + EVIDENCE).clip(0, len(chain))] - summed[place]
        )
    return frames, (way(0, 1) + way(1, 0) - way(0, 0) - way(1, 1) + sides.min(axis=0)).clip(-50)
