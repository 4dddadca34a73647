"""Tells frames that damage has erased from those that a camera never wrote. Only the former get numbers."""

from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Indices
from store.media.packets import UNKNOWN, Packets
from store.media.timeline import period_of

_REACH = 8  # packets between damage and the gap that it leaves, where frames are stored out of order


@dataclass(frozen=True)
class Listing:
    """The frames that are in the file, as they are shown."""

    stamps: Indices
    sources: Indices  # the packet that holds each
    keys: Indices  # the packets at which decoding may start
    faults: Indices  # the packets that the decoder found damaged
    in_order: bool

    def first(self, count: int) -> "Listing":
        return replace(self, stamps=self.stamps[:count], sources=self.sources[:count])


def with_losses(listing: Listing, packets: Packets, most: int) -> tuple[Indices, Indices, Indices, Indices]:
    """A timeline's `stamps`, `sources`, `keyframes` and `lost`.

    A gap in time is a loss if there is damage next to it. It lasts until the next keyframe.
    """
    table, stamps, sources = packets.table, listing.stamps, listing.sources
    damaged = np.union1d(listing.faults, np.flatnonzero(table["corrupt"] | np.roll(table["after_hole"], -1)))
    period, reach = period_of(stamps), 1 if listing.in_order else _REACH
    if packets.origin is not None and packets.origin < stamps[0]:
        stamps, sources, damaged = (
            np.append(packets.origin, stamps),
            np.append(-1, sources),
            np.append(-1, damaged),
        )
    since = np.searchsorted(damaged, np.minimum(sources[:-1], sources[1:]) - reach)
    until = np.searchsorted(damaged, np.maximum(sources[:-1], sources[1:]) + reach - 1, "right")
    steps = np.rint(np.diff(stamps) / period).astype(int).clip(1)
    steps[(since == until) | (steps > most)] = 1
    numbers = np.append(0, steps.cumsum())
    count = int(min(numbers[-1], most)) + 1
    frames = np.full(len(table), -1)  # the first of each packet
    frames[sources[sources >= 0][::-1]] = numbers[sources >= 0][::-1]
    fresh_starts = np.append(np.sort(frames[listing.keys]), numbers[-1] + 1)

    lost = np.zeros(count, bool)
    lost[0] = sources[0] < 0
    for gap in np.flatnonzero(steps > 1):
        near = slice(max(0, gap - 2 * reach), gap + 1)
        start = numbers[near][sources[near] >= damaged[since[gap]]].min(initial=numbers[gap] + 1)
        lost[start : fresh_starts[np.searchsorted(fresh_starts, numbers[gap + 1])]] = True
    all_sources = np.full(count, -1)
    all_sources[numbers[numbers < count]] = sources[numbers < count]
    all_stamps = stamps[0] + np.rint(np.interp(np.arange(count), numbers, stamps - stamps[0])).astype(int)
    return all_stamps, all_sources, _keyframes(listing.keys, frames, packets), np.flatnonzero(lost)


def _keyframes(keys: Indices, frames: Indices, packets: Packets) -> Indices:
    """The start of the file, then each keyframe that its position tells from those before."""
    table = packets.table
    flagged = np.flatnonzero(table["key"])
    before = np.maximum.accumulate(np.append(table["position"][0], table["position"][flagged]))[:-1]
    keys = np.intersect1d(keys, flagged[table["position"][flagged] > before])
    keys = np.append(0, keys[frames[keys] > 0])
    firsts = np.maximum.accumulate(np.append(0, frames[keys[1:]]))
    stamps = np.where(table["pts"] == UNKNOWN, table["dts"], table["pts"])
    return np.column_stack([firsts, keys, table["position"][keys], stamps[keys]])
