"""What is measured of one project."""

import pickle
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits

from benchmarks.harness import TRAINING_ROWS, DataSet, model_path, take_turns
from benchmarks.projects.scores import best_guesses, by_image, error_of, score
from benchmarks.resnet import STEPS, Rival
from models.detection import DetectOptions
from models.examples import Example
from models.landmarks.model import LandmarkModel
from models.landmarks.network.module import best_device
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks

Figures = dict[str, Any]
STRANGERS_EACH = 5  # test images from each set of another kind of object
TIMED_STEPS, TIMED_IMAGES = 1, 6


@dataclass(frozen=True)
class Project:
    data: DataSet
    others: Sequence[DataSet]
    seed: int
    keep: Path | None  # a folder for the models of twenty images

    @property
    def first(self) -> list[Example]:
        return by_image(self.data.train)[:TRAINING_ROWS]

    @property
    def test(self) -> list[Example]:
        return by_image(self.data.test)

    def train(self, examples: Sequence[Example]) -> tuple[LandmarkModel, Figures]:
        """With no options."""
        start = time.perf_counter()
        model, report = train_landmarks(examples, self.data.names, LandmarkOptions(seed=self.seed))
        return model, {
            "features": model.features,
            "images": len(examples),
            "reported": report.error and report.error.percent_of_span,
            "device": best_device().type,
            "threads": torch.get_num_threads(),
            "seconds": time.perf_counter() - start,
        }


def accuracy(project: Project) -> Figures:
    """Of a model from twenty images. The rival's training is timed from a step before and one after."""
    peer = Rival(project.first)
    peer.step(0)
    before = _seconds_to_train(peer)
    model, figures = project.train(project.first)
    if project.keep:
        model_path(project.keep, project.data, TRAINING_ROWS).write_bytes(pickle.dumps(model))
    figures["rival_seconds"] = (before + _seconds_to_train(peer)) / 2
    figures["milliseconds"] = _detection_times({"ours": model, "rival": peer}, project.test[:TIMED_IMAGES])
    strangers = [each.load() for data in project.others for each in by_image(data.test)[:STRANGERS_EACH]]
    return figures | score(model, project.test, strangers)


def all_images(project: Project) -> Figures:
    model, figures = project.train(by_image(project.data.train))
    return figures | {"error": error_of(best_guesses(model, project.test))}


def rival(project: Project) -> Figures:
    """The ResNet-50, trained afresh. That takes a GPU, or an hour."""
    return {"error": error_of(best_guesses(Rival(project.first, project.seed).train(), project.test))}


def _detection_times(rivals: dict[str, Any], examples: Sequence[Example]) -> dict[str, float]:
    """For one object on one core, in turns."""
    calls = {name: partial(each.detect, options=DetectOptions()) for name, each in rivals.items()}
    with threadpool_limits(1):
        return take_turns(calls, [each.load() for each in examples])


def _seconds_to_train(peer: Rival) -> float:
    start = time.perf_counter()
    for _ in range(TIMED_STEPS):
        peer.step(0)
    return (time.perf_counter() - start) * STEPS / TIMED_STEPS
