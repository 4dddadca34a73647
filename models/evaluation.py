"""Scoring any model on marked images, with the measures of Kamarainen and Ilonen too."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, get_args, runtime_checkable

import numpy as np
from scipy.optimize import linear_sum_assignment

from models.accuracy.agreement import Measuring
from models.accuracy.comparison import CAP, Comparison, Pair
from models.accuracy.errors import capped_mean, error_figures, landmark_errors
from models.accuracy.parked import is_parked
from models.accuracy.scores import add_repeats, score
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

    pair: Pair
    index: int
    limits: Floats  # (measures,) in pixels; NaN where the object lacks the yardstick
    ranks: Floats | None  # (measures, landmarks) of the first matching candidate; CANDIDATES if none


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
    model: Detector,
    examples: Sequence[Example],
    names: Sequence[str],
    progress: Progress = no_progress,
    measuring: Measuring | None = None,
) -> EvaluationReport:
    """Score a model's best guesses against labels, which should not be those that trained it.

    `names` are the landmarks of the examples. They may be more than the model's, and in another order.
    Unmarked images are left out, and so are points parked in a corner.

    >>> from app.demo.samples import NAMES, fish_examples
    >>> from models.landmarks.training.train import LandmarkOptions, train_landmarks
    >>> model, _ = train_landmarks(fish_examples(range(4)), NAMES, LandmarkOptions(features="gradient"))
    >>> report = evaluate(model, fish_examples(range(4, 7)), NAMES)
    >>> report.images, report.error.percent_of_span < 2
    (3, True)
    """
    check_evaluable(model.names, examples, names)
    columns = _columns(model.names, names)
    marked = [example for example in examples if len(example.objects)]
    outcomes: list[_Outcome] = []
    parked_in = []
    for done, example in enumerate(marked):
        progress(done / len(marked), "evaluating")
        image = example.load()
        if (parked := is_parked(example.objects, (image.shape[1], image.shape[0]))).any():
            parked_in.append(example.name)
        objects = np.where(parked[..., None], np.nan, example.objects)
        outcomes += _score(model, example.name, image, objects, columns)
    if not outcomes:
        raise TrainingError("Every label of the model's landmarks is parked in a corner of its image.")

    measuring = measuring or Measuring()
    comparison = Comparison.of((outcome.pair for outcome in outcomes), model.names, measuring.curves)
    landmarks = landmark_errors(comparison, model.names)
    notes, scored = [], {landmark.name for landmark in landmarks}
    if unscored := [name for name in model.names if name not in scored]:
        notes.append(f"Not scored, as the data set does not mark them: {', '.join(unscored)}.")
    if len(marked) < len(examples):
        notes.append(f"Unmarked images left out: {len(examples) - len(marked)}.")
    if parked_in:
        notes.append(
            f"Points parked in a corner were not scored, in {len(parked_in)} images: "
            f"{', '.join(parked_in[:10])}."
        )
    scores = score(comparison, model.names, measuring)
    repeats = {each.name: [_reordered(marks, columns) for marks in each.repeats] for each in marked}
    add_repeats(scores, repeats, comparison, model.names, measuring)
    return EvaluationReport(
        **dict(scores),
        images=len(set(comparison.images)),
        objects=len(outcomes),
        found=comparison.found,
        error=capped_mean(comparison.distances, comparison.spans[:, None]),
        landmarks=landmarks,
        thresholds=list(_accuracies(outcomes, comparison.distances)),
        candidates=list(_candidate_matches(outcomes)),
        worst=list(_worst(outcomes, comparison)),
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


def _score(
    model: Detector, name: str, image: Image, objects: Floats, columns: list[int]
) -> Iterator[_Outcome]:
    truths, size = _reordered(objects, columns), (image.shape[1], image.shape[0])
    scorable = np.flatnonzero(is_marked(truths).any(axis=1))
    if not len(scorable):
        return
    detections = model.detect(image, DetectOptions(max_objects=len(truths), min_confidence=0))
    matches = _match(truths[scorable], detections)
    places = _candidate_places(model, image) if isinstance(model, HasCandidates) else None
    for row, index in enumerate(scorable):
        truth, match = truths[index], matches.get(row)
        # One point has no span: the detected box stands in for it, or else the image.
        span = span_of(objects[index]) or math.hypot(
            *((match.box.width, match.box.height) if match else size)
        )
        yardsticks = {"first_to_last": math.dist(truth[0], truth[-1]) or math.nan, "span": span}
        limits = np.array([threshold * yardsticks[of] for of, threshold in MEASURES])
        ranks = None
        if places is not None:
            near = np.linalg.norm(places - truth[:, None], axis=2) <= limits[:, None, None]
            ranks = np.where(near.any(axis=2), near.argmax(axis=2), CANDIDATES)
        if match:
            pair = Pair(name, size, span, truth, match.points, match.visible, match.confidence)
        else:
            pair = Pair(name, size, span, truth, truth * np.nan, np.zeros(len(truth), bool), 0.0)
        yield _Outcome(pair, int(index), limits, ranks)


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


def _worst(outcomes: Sequence[_Outcome], comparison: Comparison) -> Iterator[ObjectError]:
    capped = np.nanmean(np.minimum(comparison.shares, CAP), axis=1)
    for row in np.argsort(-capped, kind="stable")[:WORST]:
        distances, span = comparison.distances[row], comparison.spans[row]
        yield ObjectError(
            **dict(capped_mean(distances, span)),
            image=comparison.images[row],
            object=outcomes[row].index,
            confidence=comparison.confidences[row],
            mean=error_figures(distances, span).mean,
        )


def _accuracies(outcomes: Sequence[_Outcome], distances: Floats) -> Iterator[Accuracy]:
    limits = np.array([outcome.limits for outcome in outcomes])
    for measure, (of, threshold) in enumerate(MEASURES):
        ratios = distances / limits[:, measure, None]
        if (known := ~np.isnan(ratios)).any():
            yield Accuracy(of=of, threshold=threshold, within=float(np.mean(ratios[known] <= 1)))


def _candidate_matches(outcomes: Sequence[_Outcome]) -> Iterator[CandidateMatches]:
    for measure, (of, threshold) in enumerate(MEASURES):
        ranks = [
            outcome.ranks[measure, is_marked(outcome.pair.truth)]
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
