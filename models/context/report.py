"""What a context job tells its user."""

from typing import Literal

from pydantic import BaseModel

from models.context.options import Pipeline
from models.detection import Box
from models.landmarks.options import Features


class Placement(BaseModel):
    """Where the root was placed in one training image."""

    image: str
    status: Literal[
        "drawn", "placed", "skipped"
    ]  # skipped: the object was not found, and nothing was learned
    box: Box | None  # None where skipped
    agreement: float  # 0 to 1: how much the root's surround looks as it does in the other images


class Fragment(BaseModel):
    """A patch of the context."""

    box: Box  # in the image of the first drawn root
    posterior: float  # probability that the root is there, given a match of this patch
    spread: float  # root mean square deviation of its offset to the root, in pixels of that image
    entropy: float  # nats


class ContextReport(BaseModel):
    images: int
    used: int  # images in which the root was drawn or placed
    pipeline: Pipeline
    features: Features
    placements: list[Placement]
    fragments: list[Fragment]
    notes: list[str]
