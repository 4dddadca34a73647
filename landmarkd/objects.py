"""What a model finds, as arrays."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Box(NamedTuple):
    cx: float
    cy: float
    width: float
    height: float
    rotation: float  # degrees, counter-clockwise as seen


@dataclass(frozen=True, eq=False)
class FoundObject:
    """One object. `found["snout"]` is that landmark's x and y."""

    points: Floats  # (landmarks, 2): x right and y down, in pixels, and always finite
    confidence: float  # the probability that it is a true object
    confidences: Floats = field(repr=False)  # (landmarks,): the probability of lying within 5% of the span
    visible: NDArray[np.bool_] = field(repr=False)  # (landmarks,): false if hidden or outside the image
    names: tuple[str, ...] = field(repr=False)
    mirrored: bool
    box: Box = field(repr=False)
    reply: dict[str, Any] = field(repr=False)  # as the service gave it

    @classmethod
    def from_reply(cls, reply: dict[str, Any]) -> Self:
        landmarks = reply["landmarks"]
        return cls(
            points=np.array([(point["x"], point["y"]) for point in landmarks], float),
            confidence=reply["confidence"],
            confidences=np.array([point["confidence"] for point in landmarks], float),
            visible=np.array([point.get("visible", True) for point in landmarks], bool),
            names=tuple(point["name"] for point in landmarks),
            mirrored=reply["mirrored"],
            box=Box(*(reply["box"][side] for side in Box._fields)),
            reply=reply,
        )

    def __getitem__(self, name: str) -> Floats:
        return dict(zip(self.names, self.points, strict=True))[name]

    @property
    def individual(self) -> str | None:
        """In a tracked video, its name, such as `female`."""
        return self.reply.get("individual")

    @property
    def measurements(self) -> dict[str, float | None]:
        """The model's named measurements. One that needs a hidden point is None."""
        return {each["name"]: each["value"] for each in self.reply.get("measurements") or ()}

    @property
    def units(self) -> dict[str, str]:
        """The unit of each measurement."""
        return {each["name"]: each["unit"] for each in self.reply.get("measurements") or ()}


@dataclass(frozen=True, eq=False)
class ImageResult:
    """One image of a batch."""

    image: str
    width: int
    height: int
    objects: list[FoundObject]  # most confident first
    error: str | None  # why the image could not be read
    reply: dict[str, Any] = field(repr=False)

    @classmethod
    def from_reply(cls, reply: dict[str, Any]) -> Self:
        objects = [FoundObject.from_reply(found) for found in reply["objects"]]
        return cls(reply["image"], reply["width"], reply["height"], objects, reply["error"], reply)
