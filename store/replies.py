"""A detection as users see it, in replies and in the results of a batch."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from models.detection import Box, Detection
from models.shapes.measured import FoundScale, Measured

PIXEL_DIGITS = 3
CONFIDENCE_DIGITS = 6
TIME_DIGITS = 6


def _is_none(value: object) -> bool:
    return value is None


class FoundBox(BaseModel):
    cx: float
    cy: float
    width: float
    height: float
    rotation: float = Field(description="Degrees, counter-clockwise as seen.")


class FoundLandmark(BaseModel):
    name: str
    x: float
    y: float
    confidence: float = Field(description="Probability of lying within 5% of the object's span.")
    visible: bool = Field(  # the default is for stored results that lack it
        default=True, description="False for a hidden point, or one outside the image."
    )


class FoundExplanation(BaseModel):
    fragments: list[FoundBox]
    votes: list[Annotated[list[float], Field(min_length=2, max_length=2)]]


class FoundObject(BaseModel):
    confidence: float = Field(description="Probability of being a true object.")
    mirrored: bool
    box: FoundBox
    landmarks: list[FoundLandmark]
    measurements: list[Measured] | None = Field(default=None, exclude_if=_is_none)
    scale: FoundScale | None = Field(default=None, exclude_if=_is_none)
    explanation: FoundExplanation | None = Field(default=None, exclude_if=_is_none)


def found_object(detection: Detection, names: Sequence[str]) -> FoundObject:
    points = detection.points.astype(float).round(PIXEL_DIGITS).tolist()
    confidences = detection.point_confidences.astype(float).round(CONFIDENCE_DIGITS).tolist()
    found = FoundObject(
        confidence=round(float(detection.confidence), CONFIDENCE_DIGITS),
        mirrored=bool(detection.mirrored),
        box=_found_box(detection.box),
        landmarks=[  # validated in one call, which is quicker than building each
            {"name": name, "x": x, "y": y, "confidence": confidence, "visible": visible}
            for name, (x, y), confidence, visible in zip(
                names, points, confidences, detection.visible.tolist(), strict=True
            )
        ],
    )
    if explanation := detection.explanation:
        found.explanation = FoundExplanation(
            fragments=[_found_box(box) for box in explanation.fragments],
            votes=explanation.votes.astype(float).round(PIXEL_DIGITS).tolist(),
        )
    return found


def _found_box(box: Box) -> FoundBox:
    return FoundBox(**{name: round(float(value), PIXEL_DIGITS) for name, value in vars(box).items()})
