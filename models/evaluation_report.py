"""What an evaluation job tells its user. Shares are from 0 to 1."""

from typing import Literal

from pydantic import BaseModel

from models.accuracy.errors import Error, LandmarkError
from models.accuracy.scores import Scores

Yardstick = Literal["first_to_last", "span"]


class Threshold(BaseModel):
    """`threshold` times the object's span, or times the distance from its first landmark to its last."""

    of: Yardstick
    threshold: float


class Accuracy(Threshold):
    within: float  # share of the marked points that were detected this near


class DetectionBars(BaseModel):
    among: int  # best candidates
    objects: list[int]  # entry k counts the objects with exactly k landmarks matched


class CandidateMatches(Threshold):
    cumulative: list[float]  # entry i is the share of points matched by one of their i + 1 best candidates
    bars: list[DetectionBars]


class ObjectError(Error):
    """`pixels` and `percent_of_span` are capped means."""

    image: str
    object: int
    confidence: float
    mean: Error | None = None  # uncapped; None if nothing was detected


class EvaluationReport(Scores):
    images: int
    objects: int
    found: float  # share of objects detected in the right place at the default confidence
    error: Error  # of the best guesses, each point's capped at a quarter of the span
    landmarks: list[LandmarkError]
    thresholds: list[Accuracy]
    candidates: list[CandidateMatches]  # empty for a model without candidates
    worst: list[ObjectError]
    notes: list[str]
