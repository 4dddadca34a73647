"""Whether confidences mean what they say, and whether the report sees what is wrong."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.harness import best_guess, point_errors
from benchmarks.versus.scenes import spotted
from benchmarks.versus.trial import Figures, Trial, train
from models.arrays import Floats
from models.detection import Detection, DetectOptions
from models.examples import Example

BELIEVED = DetectOptions().min_confidence
NEAR = 5.0  # percent of the span within which a landmark is right
PLACED = 12.0  # mean error in percent of the span below which a detection is the object
BINS = 5


def trust(trial: Trial) -> Figures:
    model, examples = trial.model, trial.plain + trial.posed
    guesses = [best_guess(model, example.load()) for example in examples]
    errors = np.array([point_errors(g.points, e.objects[0]) for g, e in zip(guesses, examples, strict=True)])
    found = [is_found(guess, e.objects[0]) for guess, e in zip(guesses, examples, strict=True)]
    false = {
        kind: np.array([best_guess(model, image).confidence for image in images])
        for kind, images in trial.empty.items()
    }
    confidences = np.concatenate([[guess.confidence for guess in guesses], *false.values()])
    true = np.pad(np.nanmean(errors, axis=1) < PLACED, (0, len(confidences) - len(guesses)))
    marked, of_points = ~np.isnan(errors), np.array([guess.point_confidences for guess in guesses])
    spots = [spotted(example, number) for number, example in enumerate(trial.plain)]
    hidden = np.array([best_guess(model, image).point_confidences[index] for image, index in spots])
    return {
        "found": {"plain": np.mean(found[: len(trial.plain)]), "posed": np.mean(found[len(trial.plain) :])},
        "rejected": {kind: [int((each < BELIEVED).sum()), len(each)] for kind, each in false.items()},
        "objects": _reliability(confidences, true),
        "points": _reliability(of_points[marked], errors[marked] < NEAR),
        "hidden": {
            "confidence": float(hidden.mean()),
            "low": np.mean(hidden < BELIEVED),
            "uncovered": float(np.mean([of_points[n, index] for n, (_, index) in enumerate(spots)])),
        },
        "report": _report(trial),
    }


def is_found(guess: Detection, truth: Floats) -> bool:
    return bool(guess.confidence >= BELIEVED and np.nanmean(point_errors(guess.points, truth)) < PLACED)


def _reliability(confidences: Floats, right: Floats) -> list[Figures]:
    bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
    return [
        {"count": int(own.sum()), "said": float(confidences[own].mean()), "right": float(right[own].mean())}
        for own in (bins == index for index in np.unique(bins))
    ]


def _report(trial: Trial) -> Figures:
    clean, faulty = trial.trained.report, _with_faults(trial.rows)
    named = {(suspect.image, suspect.kind) for suspect in train(faulty, trial.data.names).report.suspects}
    return {
        "error": clean.error and clean.error.percent_of_span,
        "suspects": len(clean.suspects),
        "exchanged": (faulty[0].name, "exchanged") in named,
        "flipped_y": (faulty[1].name, "flipped_y") in named,
    }


def _with_faults(rows: Sequence[Example]) -> list[Example]:
    """The first row has two points exchanged, a typical distance apart, and the second has y upwards."""
    exchanged = rows[0].objects.copy()
    distances = cdist(exchanged[0], exchanged[0])
    first, second = np.divmod(np.nanargmin(np.abs(distances - np.nanmedian(distances))), len(distances))
    exchanged[0, [first, second]] = exchanged[0, [second, first]]
    flipped = rows[1].objects * [1, -1] + [0, len(rows[1].load()) - 1]
    return [replace(rows[0], objects=exchanged), replace(rows[1], objects=flipped), *rows[2:]]
