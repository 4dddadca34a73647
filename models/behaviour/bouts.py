"""Stretches of time in which something holds."""

from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices
from models.behaviour.movement import Clock


class Bout(NamedTuple):
    first_frame: int
    last_frame: int
    start: float  # seconds
    seconds: float
    bridged_frames: int  # in it, in which the condition did not hold or was not known
    cut: bool  # by a gap or an end of the video, so it may have lasted longer


def passing(values: Floats, above: float | None, below: float | None) -> Floats:
    """For (n, measurements): 1 where any is within the bounds, 0 where none is, NaN where that is unknown."""
    within = (values > (-np.inf if above is None else above)) & (
        values < (np.inf if below is None else below)
    )
    return np.where(within.any(axis=1), 1, np.where(np.isnan(values).any(axis=1), np.nan, 0))


def find_bouts(
    clock: Clock, frames: Indices, states: Floats, shortest: float = 0, bridge: float = 0
) -> list[Bout]:
    """The runs of `frames` whose state is 1. A frame that is left out, or NaN, ends a bout.

    Bouts up to `bridge` seconds apart are joined, and then those under `shortest` seconds are dropped.

    >>> clock = Clock.of(np.arange(6.0), np.arange(6), rate=1)
    >>> find_bouts(clock, np.arange(6), np.array([0, 1, 1, 0, np.nan, 1]))[0]
    Bout(first_frame=1, last_frame=2, start=1.0, seconds=2.0, bridged_frames=0, cut=False)
    """
    frames, holds = frames[np.isfinite(states)], states[np.isfinite(states)] == 1
    if not len(held := np.flatnonzero(holds)):
        return []
    starts = clock.times[frames[held]]
    ends = starts + clock.durations[frames[held]]
    joined = clock.unbroken(frames[held]) | ((starts[1:] - ends[:-1] <= bridge + 1e-6) & (bridge > 0))
    firsts, lasts = np.flatnonzero(np.append(True, ~joined)), np.flatnonzero(np.append(~joined, True))
    broken = np.pad(~clock.unbroken(frames), 1, constant_values=True)
    first, last = frames[held[firsts]], frames[held[lasts]]
    columns = (
        first,
        last,
        starts[firsts],
        ends[lasts] - starts[firsts],
        (last - first) - (lasts - firsts),
        broken[held[firsts]] | broken[held[lasts] + 1],
    )
    bouts = map(Bout, *(each.tolist() for each in columns))
    return [bout for bout in bouts if bout.seconds >= shortest - 1e-6]
