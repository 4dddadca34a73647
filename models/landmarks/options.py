"""What a user may choose when training a landmark model. Nothing has to be chosen."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from models.geometry.hands import Hands
from models.geometry.transforms import TransformKind

Features = Literal["gradient", "network", "dinov2"]


class LandmarkOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    features: Features | None = Field(None, description="Left out, cross-validation chooses.")
    hands: Hands | None = Field(
        None, description="Whether mirror images of the object occur. Left out, the training images decide."
    )
    upright: bool | None = Field(
        None, description="Whether objects nearly always stand one way up. Left out, the labels decide."
    )
    twins: tuple[tuple[str, str], ...] | None = Field(
        None,
        max_length=1000,
        description="Pairs of landmarks that take each other's names in a mirror, or [] for none. Left out, "
        "the data set's settings, the names and the labels suggest them, and the images decide.",
    )
    transform: TransformKind | Literal["none"] = Field(
        "similarity", description="How images are registered to the canonical space for the mixtures."
    )
    gabor: Literal["default", "search"] = Field(
        "default", description="`search` picks the bank's parameters by cross-validation."
    )
    afresh: bool = Field(False, description="Start from nothing, and not from the model's last version.")
    seed: int = Field(0, ge=0, lt=2**32)
