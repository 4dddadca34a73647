"""How one animal moves. It is seen in some of a video's frames, and nothing is assumed about the others."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Complexes, Floats, Indices, Mask


@dataclass(frozen=True)
class Clock:
    """A video's frames in time."""

    times: Floats  # (frames,) seconds
    durations: Floats  # (frames,)
    pauses: Indices  # (frames,) how often the recording has broken off before each

    @classmethod
    def of(cls, times: Floats, slots: Indices, rate: float) -> "Clock":
        """`slots` skip a number where a frame was dropped. A wait of over five frames is a pause too."""
        waits = np.diff(times)
        usual = float(np.median(waits)) if len(waits) else 1 / rate
        paused = (np.diff(slots) > 1) | (waits > 5 * usual) | (waits <= 0)
        return cls(times, np.append(np.where(paused, usual, waits), usual), np.append(0, np.cumsum(paused)))

    @property
    def length(self) -> float:
        return float(self.times[-1] + self.durations[-1] - self.times[0])

    def unbroken(self, frames: Indices) -> Mask:
        """(n - 1,) whether each of (n,) rising frames leads straight to the next."""
        return np.asarray((np.diff(frames) == 1) & (np.diff(self.pauses[frames]) == 0))


@dataclass(frozen=True)
class Path:
    """Places are x + iy, with y down.

    >>> clock = Clock.of(np.arange(5) / 2, np.arange(5), rate=2)
    >>> path = Path(clock, np.array([0, 1, 3, 4]), np.array([0, 3 + 4j, 100, 101]))
    >>> path.distance, path.gaps, path.speeds.tolist()
    (6.0, 1, [10.0, 10.0, 2.0, 2.0])
    """

    clock: Clock
    frames: Indices  # (n,) rising
    places: Complexes  # (n,)

    @cached_property
    def steps(self) -> Complexes:
        """(n - 1,) from each place to the next; NaN across a gap."""
        return np.where(self.clock.unbroken(self.frames), np.diff(self.places), np.nan)

    @property
    def distance(self) -> float:
        return float(np.nansum(np.abs(self.steps)))

    @property
    def mean_speed(self) -> float:
        """The distance over the time in which it was covered."""
        seconds = np.diff(self.clock.times[self.frames])[np.isfinite(self.steps)].sum()
        return float(self.distance / seconds) if seconds else np.nan

    @cached_property
    def velocities(self) -> Complexes:
        """(n,) by central differences, as `numpy.gradient`, and one-sided beside a gap."""
        waits = np.where(np.isfinite(self.steps), np.diff(self.clock.times[self.frames]), np.nan)
        with np.errstate(invalid="ignore"):
            slopes, waits = (np.pad(each, 1, constant_values=np.nan) for each in (self.steps / waits, waits))
            central = (slopes[:-1] * waits[1:] + slopes[1:] * waits[:-1]) / (waits[:-1] + waits[1:])
        sided = np.where(np.isfinite(slopes[1:]), slopes[1:], slopes[:-1])
        return np.where(np.isfinite(central), central, sided)[: len(self.frames)]

    @property
    def speeds(self) -> Floats:
        return np.abs(self.velocities)

    @property
    def seconds(self) -> float:
        return float(self.clock.durations[self.frames].sum())

    @property
    def gaps(self) -> int:
        """The stretches in which it was not seen, those at the video's ends included."""
        if not len(self.frames):
            return 1
        ends = int(self.frames[0] > 0) + int(self.frames[-1] < len(self.clock.times) - 1)
        return int(np.isnan(self.steps).sum()) + ends


def degrees_of(vectors: Complexes) -> Floats:
    """From -180 to 180: 0 points right and 90 up, as seen. NaN for no vector at all."""
    return np.where(vectors == 0, np.nan, 0 - np.angle(vectors, deg=True))


def mean_direction(degrees: Floats) -> float:
    """The circular mean of those that are known."""
    return float(degrees_of(np.nansum(np.exp(-1j * np.radians(degrees)))))


def is_inside(points: Floats, corners: Floats) -> Mask:
    """Which of (n, 2) points lie in a polygon, by the even-odd rule. Two that share a side share no point."""
    inside, (x, y) = np.zeros(len(points), bool), points.T
    for ends in zip(corners.tolist(), np.roll(corners, 1, axis=0).tolist(), strict=True):
        (x0, y0), (x1, y1) = sorted(ends, key=lambda end: end[1])
        inside ^= (y0 <= y) & (y < y1) & ((x - x0) * (y1 - y0) < (x1 - x0) * (y - y0))
    return inside
