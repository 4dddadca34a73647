"""How well a model's answers agree with the labels of images that may hold several objects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.harness import point_errors, posed, with_image
from benchmarks.run import Figures
from models.arrays import Floats, Image, Mask
from models.detection import Detection, DetectOptions, Detector
from models.examples import Example
from models.geometry.pyramid import to_colour
from models.geometry.transforms import span_of

FOUND = 12.0  # mean error, in percent of the span, below which an answer is the object
NEAR = 5.0  # percent of the span within which a landmark is right
BINS = 5


@dataclass(frozen=True)
class Pair:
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
    return [Pair(t, answers[chosen[n]] if n in chosen else None) for n, t in enumerate(truths)]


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


def score(model: Detector, examples: Sequence[Example], strangers: Sequence[Image]) -> Figures:
    """`strangers` are images of other kinds of object."""
    guesses, usual = best_guesses(model, examples), DetectOptions(model.most_objects)
    answers = [model.detect(example.load(), usual) for example in examples]
    pairs = [pair for example, own in zip(examples, answers, strict=True) for pair in paired(example, own)]
    answered = [pair for pair in guesses if pair.answer]
    said = np.array([pair.answer.confidence for pair in answered])
    return {
        "error": error_of(guesses),
        "posed": error_of(best_guesses(model, posed(examples))),
        "another_day": error_of(best_guesses(model, on_another_day(examples))),
        "found": np.mean([pair.is_found for pair in pairs]),
        "right": sum(pair.is_found for pair in pairs) / max(1, sum(map(len, answers))),
        "rejected": np.mean([not model.detect(image, usual) for image in strangers]) if strangers else None,
        "object_gap": calibration_gap(said, np.array([pair.is_found for pair in answered])),
        "landmark_gap": _landmark_gap([pair for pair in pairs if pair.answer]),
    }


def _landmark_gap(pairs: Sequence[Pair]) -> float | None:
    """For the answers of the default call."""
    if not pairs:
        return None
    errors, said = np.array([(pair.errors, pair.answer.point_confidences) for pair in pairs]).swapaxes(0, 1)
    marked = ~np.isnan(errors)
    return calibration_gap(said[marked], errors[marked] < NEAR)


def calibration_gap(confidences: Floats, right: Mask) -> float:
    """The mean distance between the confidence and the share that is right, over bins of confidence."""
    bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(bins))
