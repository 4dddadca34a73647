"""A video's frames: when each is shown, and where decoding starts to reach it."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Indices

ASSUMED_RATE = 25  # frames a second where a file states none, as in FFmpeg
_JITTER = 0.25  # of a period, by which a frame may miss its slot
_MOST_SLOTS_TO_A_FRAME = 20  # a recording with longer pauses has no steady rate
_none = partial(np.zeros, 0, int)


class Keyframe(NamedTuple):
    frame: int  # the first that is sure to be decoded from here
    packet: int
    position: int  # in the file
    stamp: int


@dataclass(frozen=True)
class Timeline:
    stamps: Indices  # (frames,) rising, in ticks
    tick: float  # seconds
    keyframes: Indices  # (keyframes, 4), see Keyframe
    # The packet that holds each frame, or -1. Empty where frames are known by their stamps.
    sources: Indices = field(default_factory=_none)
    lost: Indices = field(default_factory=_none)  # the frames that damage has erased or spoilt
    # (sizes, 4): each width and height that frames have, then the same once evened out. The first comes
    # first. Empty in a video stored by release 0.2.0, which keeps the pictures that its points lie on.
    sizes: Indices = field(default_factory=_none)
    lag: int = -1  # in place of `sources` in release 0.2.0: the packets that the decoder lags by

    def __len__(self) -> int:
        return len(self.stamps)

    def times(self, frames: slice | Indices = slice(None)) -> Floats:
        """Seconds from the first frame."""
        return (self.stamps[frames] - self.stamps[0]) * self.tick

    def slots(self) -> Indices:
        """Each frame's row in a table without times: its number, plus the frames dropped before it.

        Frames count as dropped only where the rate is otherwise steady.
        """
        steps = np.diff(self.stamps) / period_of(self.stamps)
        whole = np.rint(steps)
        steady = (whole >= 1).all() and (abs(steps - whole) <= _JITTER).all()
        if not steady or whole.sum() > _MOST_SLOTS_TO_A_FRAME * len(self):
            return np.arange(len(self))
        return np.append(0, whole.cumsum()).astype(int)

    def keyframe_before(self, frame: int) -> Keyframe:
        index = max(0, int(np.searchsorted(self.keyframes[:, 0], frame, "right")) - 1)
        return Keyframe(*self.keyframes[index].tolist())

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Timeline":
        with np.load(path) as stored:
            return cls(**{name: value if value.ndim else value.item() for name, value in stored.items()})


class Scan(NamedTuple):
    timeline: Timeline
    cut: bool  # the file holds less than its header states
    notes: list[str]  # what else its owner should know


def period_of(stamps: Indices) -> float:
    """The usual ticks from one frame to the next. It is a mean, since each stamp is rounded to a tick."""
    steps = np.diff(stamps)
    if not len(steps := steps[steps > 0]):
        return 1
    return float(steps[steps <= 1.5 * np.quantile(steps, 0.25, method="lower")].mean())


def no_rate(name: str) -> str:
    return f"{name} states no frame rate, so its times assume {ASSUMED_RATE} frames a second."
