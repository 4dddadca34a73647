"""What a user gives, and may choose, when learning a context. Nothing has to be chosen."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from models.geometry.hands import Hands
from models.landmarks.options import Features

Pipeline = Literal["landmarks", "voting", "direct"]
Matcher = Literal["sift", "dncc"]
Distance = Literal["chi_square", "euclidean", "emd_l1"]
Candidates = Literal["pairs", "triples", "single"]
Consensus = Literal["mean_shift", "maximum_likelihood"]

_READ_BY: dict[str, tuple[Pipeline, ...]] = {
    "matcher": ("voting", "direct"),
    "distance": ("voting", "direct"),
    "candidates": ("voting",),
    "consensus": ("voting",),
    "hands": ("landmarks",),
    "upright": ("landmarks",),
}


class RootBox(BaseModel):
    """The part to find, as drawn on one image. x and y are the top-left corner."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    image: str
    x: float
    y: float
    width: float = Field(gt=0)
    height: float = Field(gt=0)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2


class ContextOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    pipeline: Pipeline = Field(
        "landmarks",
        description="`landmarks` finds the fragments and the root together. `voting` matches each fragment "
        "alone and lets them vote. `direct` matches the root itself, without a context.",
    )
    features: Features | None = Field(
        None, description="The locator of `landmarks`. Left out, the training images decide."
    )
    hands: Hands | None = Field(None, description="Whether mirror images occur. Left out, the images decide.")
    upright: bool | None = Field(None, description="Whether objects stand one way up. Left out, likewise.")
    matcher: Matcher = Field("sift", description="How `voting` and `direct` match a patch.")
    distance: Distance = Field("chi_square", description="How SIFT descriptors are compared.")
    candidates: Candidates = Field("pairs", description="How many fragments cast one vote, in `voting`.")
    consensus: Consensus = Field("mean_shift", description="How votes are joined, in `voting`.")
    entropy_threshold: float = Field(
        3.5, ge=0, le=5.5, description="Nats. Fragments whose grey levels have less entropy are dropped."
    )
    seed: int = Field(0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _refuse_idle_choices(self) -> Self:
        for name, pipelines in _READ_BY.items():
            if (
                self.pipeline not in pipelines
                and getattr(self, name) != type(self).model_fields[name].default
            ):
                raise ValueError(f"`{name}` needs `pipeline` to be {' or '.join(pipelines)}")
        if self.matcher == "dncc" and self.distance != "chi_square":
            raise ValueError("`distance` needs `matcher` to be sift")
        if self.features not in (None, "gradient") and self.pipeline != "landmarks":
            raise ValueError(f"{self.features} features need `pipeline` to be landmarks")
        return self
