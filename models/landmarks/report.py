"""What a landmark training job tells its user."""

from typing import Literal

from pydantic import BaseModel

from models.landmarks.options import Features

Point = tuple[float, float]
Slip = Literal["exchanged", "flipped_y", "misplaced"]


class Error(BaseModel):
    """Mean distance from the labels."""

    pixels: float
    percent_of_span: float


class LandmarkError(Error):
    name: str


class Suspect(BaseModel):
    """A label that looks wrong."""

    image: str
    object: int
    kind: Slip
    landmarks: list[str]
    detail: str


class AlignedExample(BaseModel):
    image: str
    points: list[Point | None]


class CanonicalSpace(BaseModel):
    """The mean shape, centred and of span 1, with the training objects laid over it."""

    mean: list[Point]
    examples: list[AlignedExample]


class LandmarkReport(BaseModel):
    images: int
    objects: int
    groups: int
    features: Features
    handed: bool  # the object differs from its mirror image, so mirrored ones are searched for and flagged
    validated: bool
    error: Error | None
    found: float | None  # share of held-out objects found at the default confidence
    landmarks: list[LandmarkError]
    suspects: list[Suspect]
    canonical: CanonicalSpace
    notes: list[str]
