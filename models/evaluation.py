"""Scoring any model on marked images, with the measures of Kamarainen and Ilonen too."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, get_args, runtime_checkable

import numpy as np
from scipy.optimize import linear_sum_assignment

from models.arrays import Floats, Image
from models.detection import Detection, DetectOptions, Detector
from models.evaluation_report import (
    Accuracy,
    CandidateMatches,
    DetectionBars,
    EvaluationReport,
    ObjectError,
    Yardstick,
)
from models.examples import Example, Progress, TrainingError, no_progress
from models.geometry.transforms import is_marked, span_of
from models.landmarks.report import Error, LandmarkError

CAP = 0.25  # of the span: the most that one point's error counts, so that a miss cannot swamp the mean
THRESHOLDS = (0.05, 0.10, 0.25)
MEASURES: tuple[tuple[Yardstick, float], ...] = tuple((y, t) for y in get_args(Yardstick) for t in THRESHOLDS)
CANDIDATES = 100
BARS_AMONG = (10, CANDIDATES)
WORST = 20


@runtime_checkable
class HasCandidates(Protocol):
    def candidates(self, image: Image, count: int) -> Sequence[Sequence[Any]]:
        """For each landmark its likeliest places, which have an x and a y."""


@dataclass(frozen=True)
class _Outcome:
    """How one marked object fared. Arrays follow the model's landmarks, with NaN where there is no label."""

    image: str
    index: int
    confidence: float
    span: float
    limits: Floats  # (measures,) in pixels; NaN where the object lacks the yardstick
    distances: Floats  # (landmarks,) in pixels; infinite if nothing was detected
    ranks: Floats | None  # (measures, landmarks) of the first matching candidate; CANDIDATES if none

    @property
    def pixels(self) -> Floats:
        return np.minimum(self.distances, CAP * self.span)

    @property
    def found(self) -> bool:
        placed = np.nanmedian(self.pixels) < CAP * self.span
        return bool(placed and self.confidence >= DetectOptions.min_confidence)


def check_evaluable(model_names: Sequence[str], examples: Sequence[Example], names: Sequence[str]) -> None:
    """Refuse what cannot be scored, without reading an image."""
    if not any(is_marked(example.objects).any() for example in examples):
        raise TrainingError("No image is marked. Upload labels to score the model against.")
    columns = _columns(model_names, names)
    if not any(is_marked(_reordered(e.objects, columns)).any() for e in examples if len(e.objects)):
        raise TrainingError(
            f"The data set marks none of the model's landmarks ({', '.join(model_names[:10])}); "
            f"it has {', '.join(names[:10])}. Landmarks are matched by name, so rename them to match."
        )


def evaluate(
    model: Detector, examples: Sequence[Example], names: Sequence[str], progress: Progress = no_progress
) -> EvaluationReport:
    """Unmarked images are left out: nothing says that they hold no object."""
    check_evaluable(model.names, examples, names)
    columns = _columns(model.names, names)
    marked = [example for example in examples if len(example.objects)]
    outcomes: list[_Outcome] = []
    for done, example in enumerate(marked):
        progress(done / len(marked), "evaluating")
        outcomes += _score(model, example, _reordered(example.objects, columns))

    pixels = np.array([outcome.pixels for outcome in outcomes])
    percents = 100 * pixels / np.array([[outcome.span] for outcome in outcomes])
    scored = ~np.isnan(pixels).all(axis=0)
    notes = []
    if unscored := [name for name, has in zip(model.names, scored, strict=True) if not has]:
        notes.append(f"Not scored, as the data set does not mark them: {', '.join(unscored)}.")
    if len(marked) < len(examples):
        notes.append(f"Unmarked images left out: {len(examples) - len(marked)}.")
    return EvaluationReport(
        images=len({outcome.image for outcome in outcomes}),
        objects=len(outcomes),
        found=float(np.mean([outcome.found for outcome in outcomes])),
        error=Error(**_means(pixels, percents)),
        landmarks=[
            LandmarkError(name=model.names[i], **_means(pixels[:, i], percents[:, i]))
            for i in np.flatnonzero(scored)
        ],
        thresholds=list(_accuracies(outcomes)),
        candidates=list(_candidate_matches(outcomes)),
        worst=[
            ObjectError(
                image=outcomes[i].image,
                object=outcomes[i].index,
                confidence=outcomes[i].confidence,
                **_means(pixels[i], percents[i]),
            )
            for i in np.argsort(-np.nanmean(percents, axis=1), kind="stable")[:WORST]
        ],
        notes=notes,
    )


def _columns(model_names: Sequence[str], names: Sequence[str]) -> list[int]:
    """Each model landmark's index in the data set, or -1. A lone landmark needs no matching name."""
    if len(model_names) == len(names) == 1:
        return [0]
    indices = {name: index for index, name in enumerate(names)}
    return [indices.get(name, -1) for name in model_names]


def _reordered(objects: Floats, columns: list[int]) -> Floats:
    return np.where(np.array(columns)[:, None] >= 0, objects[:, columns], np.nan)


def _score(model: Detector, example: Example, truths: Floats) -> Iterator[_Outcome]:
    scorable = np.flatnonzero(is_marked(truths).any(axis=1))
    if not len(scorable):
        return
    image = example.load()
    detections = model.detect(image, DetectOptions(max_objects=len(truths), min_confidence=0))
    matches = _match(truths[scorable], detections)
    places = _candidate_places(model, image) if isinstance(model, HasCandidates) else None
    for row, index in enumerate(scorable):
        truth, match = truths[index], matches.get(row)
        # One point has no span: the detected box stands in for it, or else the image.
        extent = (match.box.width, match.box.height) if match else image.shape[:2]
        span = span_of(example.objects[index]) or math.hypot(*extent)
        yardsticks = {"first_to_last": math.dist(truth[0], truth[-1]) or math.nan, "span": span}
        limits = np.array([threshold * yardsticks[of] for of, threshold in MEASURES])
        distances = np.linalg.norm((match.points if match else np.inf) - truth, axis=1)
        distances[~is_marked(truth)] = np.nan
        ranks = None
        if places is not None:
            near = np.linalg.norm(places - truth[:, None], axis=2) <= limits[:, None, None]
            ranks = np.where(near.any(axis=2), near.argmax(axis=2), CANDIDATES)
        confidence = match.confidence if match else 0.0
        yield _Outcome(example.name, int(index), confidence, span, limits, distances, ranks)


def _match(truths: Floats, detections: Sequence[Detection]) -> dict[int, Detection]:
    """Pair objects with detections. Roots of distances keep one wild guess from displacing a good one."""
    if not detections:
        return {}
    costs = [np.nanmean(np.linalg.norm(d.points - truths, axis=2), axis=1) ** 0.5 for d in detections]
    return {int(row): detections[column] for column, row in zip(*linear_sum_assignment(costs), strict=True)}


def _candidate_places(model: HasCandidates, image: Image) -> Floats:
    """(landmarks, CANDIDATES, 2), with NaN where there are fewer."""
    found = model.candidates(image, CANDIDATES)
    places = np.full((len(found), CANDIDATES, 2), np.nan)
    for row, candidates in zip(places, found, strict=True):
        row[: len(candidates)] = np.reshape([(each.x, each.y) for each in candidates], (-1, 2))
    return places


def _means(pixels: Floats, percents: Floats) -> dict[str, float]:
    return {"pixels": float(np.nanmean(pixels)), "percent_of_span": float(np.nanmean(percents))}


def _accuracies(outcomes: Sequence[_Outcome]) -> Iterator[Accuracy]:
    for measure, (of, threshold) in enumerate(MEASURES):
        ratios = np.concatenate([outcome.distances / outcome.limits[measure] for outcome in outcomes])
        if (known := ~np.isnan(ratios)).any():
            yield Accuracy(of=of, threshold=threshold, within=float(np.mean(ratios[known] <= 1)))


def _candidate_matches(outcomes: Sequence[_Outcome]) -> Iterator[CandidateMatches]:
    for measure, (of, threshold) in enumerate(MEASURES):
        ranks = [
            outcome.ranks[measure, ~np.isnan(outcome.distances)]
            for outcome in outcomes
            if outcome.ranks is not None and not np.isnan(outcome.limits[measure])
        ]
        if not ranks:
            continue
        counts = np.bincount(np.concatenate(ranks), minlength=CANDIDATES + 1)
        slots = max(map(len, ranks)) + 1
        bars = [
            DetectionBars(
                among=n, objects=np.bincount([(r < n).sum() for r in ranks], minlength=slots).tolist()
            )
            for n in BARS_AMONG
        ]
        cumulative = (counts.cumsum()[:-1] / counts.sum()).round(4).tolist()
        yield CandidateMatches(of=of, threshold=threshold, cumulative=cumulative, bars=bars)
