"""Whether reports tell the truth: the shape that predictions keep, and what twice the labels buy."""

from typing import Any

from app.demo.fish import NAMES
from app.demo.samples import fish_examples
from benchmarks.harness import TRAINING_ROWS
from benchmarks.run import Figures, Run
from models.evaluation import evaluate
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks

GRADIENT = LandmarkOptions(features="gradient")
TEST_FISH = range(1000, 1200)


class _Detector:
    """Hides a model's candidates, which an evaluation would take long over."""

    def __init__(self, model: Any) -> None:
        self.names, self.detect = model.names, model.detect


def shape_kept(run: Run, subject: str) -> Figures:
    model, _ = train_landmarks(fish_examples(range(TRAINING_ROWS)), NAMES, GRADIENT)
    report = evaluate(_Detector(model), fish_examples(TEST_FISH), NAMES)
    return report.shape.model_dump() | {"error": report.errors.mean.pixels}


def gain_of_labels(run: Run, name: str) -> Figures:
    data = run.data(name)
    (few, report), (more, _) = (
        train_landmarks(data.train[:rows], data.names, GRADIENT)
        for rows in (TRAINING_ROWS // 2, TRAINING_ROWS)
    )
    before, after = (evaluate(_Detector(model), data.test, data.names) for model in (few, more))
    return {
        "estimated": report.more_labels and report.more_labels.gain,
        "measured": 1 - after.error.percent_of_span / before.error.percent_of_span,
        "variance_kept": after.shape and after.shape.variance_kept,
        "slope": after.shape and after.shape.slope,
    }
