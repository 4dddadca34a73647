"""One data set, with the models and pictures that several sections share."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.harness import TRAINING_ROWS, DataSet, posed, with_image
from benchmarks.rival import Dlib, trained_dlib
from benchmarks.versus.scenes import blanks_and_noise
from models.arrays import Image
from models.examples import Example
from models.geometry.pyramid import to_grey
from models.landmarks.model import LandmarkModel
from models.landmarks.options import LandmarkOptions
from models.landmarks.report import LandmarkReport
from models.landmarks.training.train import train_landmarks

Figures = dict[str, Any]
STRANGERS_EACH = 20  # images from each set of another category


@dataclass(frozen=True)
class Trained:
    model: LandmarkModel
    report: LandmarkReport
    seconds: float  # CPU, decoding and report included


def train(examples: Sequence[Example], names: Sequence[str]) -> Trained:
    start = time.process_time()
    model, report = train_landmarks(examples, names, LandmarkOptions(features="gradient"))
    return Trained(model, report, time.process_time() - start)


@dataclass(frozen=True)
class Trial:
    data: DataSet
    other_categories: Sequence[DataSet]
    cache: Path

    @property
    def rows(self) -> list[Example]:
        return self.data.train[:TRAINING_ROWS]

    @cached_property
    def trained(self) -> Trained:
        return train(self.rows, self.data.names)

    @property
    def model(self) -> LandmarkModel:
        return self.trained.model

    def model_of(self, examples: Sequence[Example]) -> LandmarkModel:
        return train(examples, self.data.names).model

    def dlib(self, setting: str = "shallow") -> Dlib:
        return trained_dlib(self.rows, setting, self.cache)

    @cached_property
    def plain(self) -> list[Example]:
        """The test images, grey and in memory."""
        return [with_image(example, to_grey(example.load()), example.objects) for example in self.data.test]

    @cached_property
    def posed(self) -> list[Example]:
        return posed(self.plain)

    @cached_property
    def empty(self) -> dict[str, list[Image]]:
        """Images without the object, by kind."""
        strangers = [e for data in self.other_categories for e in data.test[:STRANGERS_EACH]]
        kinds = blanks_and_noise(self.plain[0].load().shape)
        return kinds | ({"other": [to_grey(example.load()) for example in strangers]} if strangers else {})
