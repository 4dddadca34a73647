"""What a landmark training job tells its user."""

from typing import Literal

from pydantic import BaseModel, Field

from models.accuracy.errors import Error, LandmarkError
from models.accuracy.intervals import Interval
from models.accuracy.scores import Scores
from models.landmarks.options import Features
from models.rulers.report import RulerReport

Point = tuple[float, float]
Slip = Literal["exchanged", "flipped_y", "misplaced", "parked"]


class Suspect(BaseModel):
    """A label that looks wrong."""

    image: str
    object: int
    kind: Slip
    landmarks: list[str]
    points: list[Point] = []  # where those lay, so that a label mended since can be told
    witnesses: dict[str, Point] = {}  # the same for a doubt about the whole object: a few of its labels
    detail: str


class AlignedExample(BaseModel):
    image: str
    points: list[Point | None]


class CanonicalSpace(BaseModel):
    """The mean shape, centred and of span 1, with the training objects laid over it."""

    mean: list[Point]
    examples: list[AlignedExample]


class HeldOutPart(BaseModel):
    """The objects that the figures were measured on, by models that had not seen their groups."""

    images: int
    objects: int
    groups: int


class NextImage(BaseModel):
    image: str
    why: str


class MoreLabels(BaseModel):
    gain: tuple[float, float] | None  # the share of the error that twice the images would probably remove
    mark_next: list[NextImage]
    detail: str


class LandmarkReport(Scores):
    images: int
    objects: int
    groups: int
    features: Features
    handed: bool  # the object differs from its mirror image, so mirrored ones are searched for and flagged
    twins: list[tuple[str, str]] = Field([])  # the landmarks that take each other's names in a mirror
    validated: bool
    held_out: HeldOutPart | None = None
    error: Error | None  # the mean, with each point's capped at a quarter of the span
    error_interval: Interval | None = None  # 95%, in percent of the span
    guess: Error | None = None  # the same for the labels' mean place, whatever the image shows
    usable: bool = True  # false if no better than that guess
    problem: str | None = None  # why it is not usable, and the cure
    found: float | None  # share of held-out objects found in the right place at the default confidence
    found_interval: Interval | None = None
    landmarks: list[LandmarkError]
    suspects: list[Suspect]
    more_labels: MoreLabels | None = None
    canonical: CanonicalSpace
    notes: list[str]
    ruler: RulerReport | None = None
