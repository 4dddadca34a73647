"""What training is given."""

from collections.abc import Callable
from dataclasses import dataclass

from models.arrays import Floats, Image

Progress = Callable[[float, str], None]  # share done, name of the stage


class TrainingError(ValueError):
    """The data or options cannot give a model. The message says why, for the user."""


@dataclass(frozen=True)
class Example:
    """One image, decoded only on demand so that a large set never sits in memory."""

    name: str
    group: str  # images of one individual stay on one side of a validation split
    objects: Floats  # (objects, landmarks, 2), NaN where a point is missing; no objects if unmarked
    load: Callable[[], Image]
    empty: bool = False  # known to hold no object, which an image that is merely unmarked is not
    part: str = ""  # of a video: the stretch that stands in for the group where groups are too few
    repeats: tuple[Floats, ...] = ()  # (markings, landmarks, 2) of each object that is the mean of several


def no_progress(share: float, stage: str) -> None:
    """For callers that do not watch."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Report a step's own 0 to 1 as `start` to `end` of the whole."""
    return lambda share, stage: progress(start + share * (end - start), stage)
