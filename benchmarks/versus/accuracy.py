"""Errors, plain and posed, with few and many training images, and of the landmarks that move most."""

import numpy as np

from benchmarks.harness import TRAINING_ROWS, best_guess, error_of, mean_error, point_errors
from benchmarks.rival import SETTINGS
from benchmarks.versus.trial import Figures, Trial
from models.geometry.transforms import apply, estimate

FEW_ROWS = 5
MOVING = 3.0  # percent of the span by which the best-fitted mean shape misses a landmark that moves
MOST_MOVING = 6


def accuracy(trial: Trial) -> Figures:
    rivals = {setting: trial.dlib(setting) for setting in SETTINGS}
    theirs = {setting: [rival.points(e.load()) for e in trial.plain] for setting, rival in rivals.items()}
    better = min(theirs, key=lambda setting: mean_error(theirs[setting], trial.plain))
    ours = [best_guess(trial.model, example.load()) for example in trial.plain]
    truths, shape = [example.objects[0] for example in trial.plain], trial.model.shape
    guesses = {
        "mean_shape": [apply(estimate(shape, truth), shape) for truth in truths],
        "dlib": theirs[better],
        "ours": [guess and guess.points for guess in ours],
    }
    each = {
        who: np.nanmean(list(map(point_errors, points, truths)), axis=0) for who, points in guesses.items()
    }
    return {
        "dlib_setting": better,
        "dlib": mean_error(theirs[better], trial.plain),
        "dlib_posed": mean_error([rivals[better].points(e.load()) for e in trial.posed], trial.posed),
        "plain": mean_error(ours, trial.plain),
        "posed": error_of(trial.model, trial.posed),
        "moving": {
            trial.data.names[index]: {who: float(errors[index]) for who, errors in each.items()}
            for index in np.argsort(-each["mean_shape"])[:MOST_MOVING]
            if each["mean_shape"][index] > MOVING
        },
    }


def learning(trial: Trial) -> Figures:
    figures = {}
    for name, count in (("few", FEW_ROWS), ("usual", TRAINING_ROWS), ("all", None)):
        rows = trial.data.train[:count]
        model = trial.model if count == TRAINING_ROWS else trial.model_of(rows)
        figures[name] = {
            "rows": len(rows),
            "plain": error_of(model, trial.plain),
            "posed": error_of(model, trial.posed),
        }
    return figures
