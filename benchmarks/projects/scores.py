"""How well a model's answers agree with the labels of images that may hold several objects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.harness import point_errors, posed, with_image
from models.arrays import Floats, Image, Mask
from models.detection import Detection, DetectOptions, Detector
from models.examples import Example
from models.geometry.pyramid import to_colour
from models.geometry.transforms import is_marked, span_of

FOUND = 12.0  # mean error, in percent of the span, below which an answer is the object
NEAR = 5.0  # percent of the span within which a landmark is right
BINS = 5


@dataclass(frozen=True)
class Pair:
    image: str
    truth: Floats
    answer: Detection | None

    @property
    def errors(self) -> Floats:
        return point_errors(self.answer.points if self.answer else None, self.truth)

    @property
    def is_found(self) -> bool:
        return bool(np.nanmean(self.errors) < FOUND)


def by_image(rows: Sequence[Example]) -> list[Example]:
    """The rows of a table, which each hold one object, as one example for each image."""
    images: dict[str, list[Example]] = {}
    for row in rows:
        images.setdefault(row.name, []).append(row)
    return [replace(own[0], objects=np.concatenate([row.objects for row in own])) for own in images.values()]


def paired(example: Example, answers: Sequence[Detection]) -> list[Pair]:
    """Each marked object with the answer that gives the least error in all."""
    truths = [truth for truth in example.objects if span_of(truth) > 0]
    costs = np.array([[np.nanmean(point_errors(a.points, truth)) for a in answers] for truth in truths])
    chosen = dict(zip(*linear_sum_assignment(costs.reshape(len(truths), len(answers))), strict=True))
    return [Pair(example.name, t, answers[chosen[n]] if n in chosen else None) for n, t in enumerate(truths)]


def best_guesses(model: Detector, examples: Sequence[Example]) -> list[Pair]:
    """Asking for as many objects as are marked, at any confidence."""
    return [
        pair
        for example in examples
        for pair in paired(example, model.detect(example.load(), DetectOptions(len(example.objects), 0)))
    ]


def error_of(pairs: Sequence[Pair]) -> float:
    return float(np.nanmean([pair.errors for pair in pairs]))


def on_another_day(examples: Sequence[Example]) -> list[Example]:
    """Copies that are dimmer, redder, blurred, noisy and compressed."""
    rng, copies = np.random.default_rng(0), []
    for example in examples:
        dimmed = 255 * (to_colour(example.load()) / 255) ** 1.5 * (0.55, 0.7, 0.8)
        noisy = cv2.GaussianBlur(dimmed, (0, 0), 1.2) + rng.normal(0, 6, dimmed.shape)
        file = cv2.imencode(
            ".jpg", noisy.clip(0, 255).round().astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 40]
        )[1]
        copies.append(with_image(example, cv2.imdecode(file, cv2.IMREAD_COLOR), example.objects))
    return copies


def score(model: Detector, examples: Sequence[Example], strangers: Sequence[Image]) -> dict[str, Any]:
    """`strangers` are images of other kinds of object."""
    guesses, usual = best_guesses(model, examples), DetectOptions(model.most_objects)
    answers = [model.detect(example.load(), usual) for example in examples]
    pairs = [pair for example, own in zip(examples, answers, strict=True) for pair in paired(example, own)]
    false = [
        max((found.confidence for found in model.detect(image, DetectOptions(1, 0))), default=0)
        for image in strangers
    ]
    answered = [pair for pair in guesses if pair.answer]
    said = np.array([pair.answer.confidence for pair in answered])
    return {
        "error": error_of(guesses),
        "posed": error_of(best_guesses(model, posed(examples))),
        "another_day": error_of(best_guesses(model, on_another_day(examples))),
        "found": np.mean([pair.is_found for pair in pairs]),
        "right": sum(pair.is_found for pair in pairs) / max(1, sum(map(len, answers))),
        "rejected": np.mean(np.less(false, usual.min_confidence)),
        "turned_over": np.mean([_is_turned_over(pair) for pair in answered]),
        "object_gap": calibration_gap(said, np.array([pair.is_found for pair in answered])),
        **_of_landmarks([pair for pair in pairs if pair.answer]),
    }


def _is_turned_over(pair: Pair) -> bool:
    """Whether the answer would be the object, and twice as near, if it were reflected about its long axis."""
    points = pair.answer.points
    centred = points - points.mean(axis=0)
    across = np.linalg.svd(centred, full_matrices=False)[2][1]
    error = np.nanmean(point_errors(points - 2 * np.outer(centred @ across, across), pair.truth))
    return bool(error < min(FOUND, np.nanmean(pair.errors) / 2))


def _of_landmarks(pairs: Sequence[Pair]) -> dict[str, Any]:
    """For the answers of the default call."""
    if not pairs:
        return {}
    errors, marked = np.array([p.errors for p in pairs]), np.array([is_marked(p.truth) for p in pairs])
    said, visible = (
        np.array([p.answer.point_confidences for p in pairs]),
        np.array([p.answer.visible for p in pairs]),
    )
    # The review queue puts first the images with most points that are expected to be wrong.
    images = np.unique([pair.image for pair in pairs], return_inverse=True)[1]
    expected, wrong = (
        np.bincount(images, each.sum(axis=1)) for each in ((1 - said) * visible, errors > NEAR)
    )
    fifth = max(1, round(len(expected) / 5))
    first, worst = (np.argsort(-each)[:fifth] for each in (expected, wrong))
    return {
        "landmark_gap": calibration_gap(said[marked], errors[marked] < NEAR),
        "said": said[marked].mean(),
        "wrong": wrong.sum() / marked.sum(),
        "wrong_in_first_fifth": wrong[first].sum() / wrong.sum() if wrong.any() else None,
        "wrong_in_worst_fifth": wrong[worst].sum() / wrong.sum() if wrong.any() else None,
        "marked_written": visible[marked].mean(),
        "missing_written": visible[~marked].mean() if not marked.all() else None,
    }


def calibration_gap(confidences: Floats, right: Mask) -> float:
    """The mean distance between the confidence and the share that is right, over bins of confidence."""
    bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(bins))
