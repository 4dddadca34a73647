"""What every kind of model is asked, and what it answers."""

from dataclasses import dataclass
from typing import Literal, Protocol

from models.arrays import Floats, Image, Mask

Search = Literal["auto", "whole", "parts"]

LIKELY = 0.5  # the confidence from which something is more likely there than not


@dataclass(frozen=True)
class DetectOptions:
    max_objects: int = 1
    min_confidence: float = LIKELY  # 0 always answers
    search: Search = "auto"
    explain: bool = False


@dataclass(frozen=True)
class Box:
    cx: float
    cy: float
    width: float
    height: float
    rotation: float  # degrees, counter-clockwise as seen


@dataclass(frozen=True)
class Explanation:
    """The parts that were matched, and where they voted for the object to be."""

    fragments: tuple[Box, ...]
    votes: Floats  # (votes, 2)


@dataclass(frozen=True)
class Detection:
    confidence: float  # probability that this is a true object
    mirrored: bool
    box: Box
    points: Floats  # (landmarks, 2), finite
    point_confidences: Floats  # (landmarks,), probability of lying within 5% of the span
    visible: Mask  # (landmarks,), false where a point is hidden or outside the image
    explanation: Explanation | None = None


@dataclass(frozen=True)
class Placement:
    """Where an object was in an earlier picture."""

    points: Floats  # (landmarks, 2)
    mirrored: bool


class Detector(Protocol):
    @property
    def names(self) -> tuple[str, ...]:
        """The landmarks, in the order of `Detection.points`."""

    @property
    def uses_colour(self) -> bool:
        """Whether decoding in colour is worth its time. Either kind of image is accepted."""

    @property
    def most_objects(self) -> int:
        """How many objects to ask for when the user does not say: 1, unless training showed several."""

    def detect(self, image: Image, options: DetectOptions) -> list[Detection]:
        """The objects in the image, most confident first. Safe to call from several threads."""
