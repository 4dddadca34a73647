"""Training the models that every other part uses, and what that and training again cost."""

from benchmarks.accuracy.errors import error_on
from benchmarks.commands import train
from benchmarks.harness import TRAINING_ROWS
from benchmarks.run import Figures, Run

CORRECTIONS = 10  # further images


def first_training(run: Run, name: str) -> Figures:
    seconds = train(run.folders[name], run.model_file(name))
    return {"features": run.description(name).features, "seconds": seconds}


def training_before(run: Run, name: str) -> Figures:
    return {"seconds": train(run.folders[name], run.model_file(name, "before"), code=run.before)}


def error_over_before(run: Run, name: str) -> Figures:
    return {"ratio": error_on(run, name, name) / error_on(run, name, name, "before")}


def retraining(run: Run, name: str) -> Figures:
    file, images = run.model_file(name, "retrained"), TRAINING_ROWS + CORRECTIONS
    return {
        "seconds": train(run.folders[name], file, images=images, parent=run.model_file(name)),
        "errors": [error_on(run, name, name, shelf) for shelf in ("models", "retrained")],
    }
