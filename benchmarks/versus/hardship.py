"""Objects that are mirrored, several to an image, or partly covered."""

from typing import get_args

import numpy as np

from benchmarks.harness import WORST_ERROR, best_guess, error_of, mean_error, point_errors
from benchmarks.versus.scenes import mirrored, partly_covered, side_by_side
from benchmarks.versus.trial import Figures, Trial
from benchmarks.versus.trust import is_found
from models.detection import DetectOptions, Search
from models.geometry.transforms import span_of

IN_A_ROW, MOST_ROWS, MOST_OBJECTS = 3, 10, 5
COVERED_IMAGES = 40


def mirrors(trial: Trial) -> Figures:
    model, reversed_ = trial.model, [mirrored(example) for example in trial.plain]
    plain, reflected = ([best_guess(model, e.load()) for e in each] for each in (trial.plain, reversed_))
    figures = {
        "handed": model.handed,
        "flagged_plain": np.mean([guess.mirrored for guess in plain]),
        "flagged_mirrored": np.mean([guess.mirrored for guess in reflected]),
        "plain": mean_error(plain, trial.plain),
    }
    if model.handed:  # the reflection of a symmetric object has no labels: its left and right change places
        mixed = trial.model_of([mirrored(row) if n % 2 else row for n, row in enumerate(trial.rows)])
        figures |= {"mirrored": mean_error(reflected, reversed_), "mixed": error_of(mixed, trial.plain)}
    return figures


def several(trial: Trial) -> Figures:
    found, errors, extra = [], [], 0
    for start in range(0, len(trial.plain), IN_A_ROW)[:MOST_ROWS]:
        scene = side_by_side(trial.plain[start : start + IN_A_ROW])
        guesses = trial.model.detect(scene.load(), DetectOptions(max_objects=MOST_OBJECTS))
        extra += sum(not any(is_found(guess, truth) for truth in scene.objects) for guess in guesses)
        for truth in scene.objects:
            own = [guess for guess in guesses if is_found(guess, truth)]
            found.append(bool(own))
            errors += [np.nanmean(point_errors(guess.points, truth)) for guess in own[:1]]
    pairs = [side_by_side(trial.rows[start : start + 2]) for start in range(0, len(trial.rows), 2)]
    return {
        "found": np.mean(found),
        "extra": extra,
        "error": np.mean(errors or WORST_ERROR),
        "trained_on_pairs": error_of(trial.model_of(pairs), trial.plain),
    }


def cover(trial: Trial) -> Figures:
    """The error of the landmarks left visible, in percent of the whole object's span."""
    wholes = [trial.plain[number % len(trial.plain)] for number in range(COVERED_IMAGES)]
    covered = [partly_covered(example, number) for number, example in enumerate(wholes)]
    visible = np.array([example.objects[0] for example in covered])
    spans = np.array([[span_of(example.objects[0])] for example in wholes])
    figures = {}
    for name, examples, search in [
        ("uncovered", wholes, "auto"),
        *((s, covered, s) for s in get_args(Search)),
    ]:
        options = DetectOptions(min_confidence=0, search=search)
        guesses = [best_guess(trial.model, example.load(), options) for example in examples]
        distances = np.linalg.norm([guess.points for guess in guesses] - visible, axis=2)
        figures[name] = {
            "error": np.nanmean(np.minimum(100 * distances / spans, WORST_ERROR)),
            "found": np.mean([is_found(g, e.objects[0]) for g, e in zip(guesses, wholes, strict=True)]),
        }
    return figures
