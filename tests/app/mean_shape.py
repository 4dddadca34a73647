"""A stand-in for training, for the tests that train many times."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from models.arrays import Floats
from models.detection import Box, Detection
from store.models.tree import TreeReader

ANATOMY = [(20, 30), (90, 15), (170, 45), (150, 120), (60, 135), (100, 75), (25, 90), (135, 70)]


@dataclass(frozen=True)
class MeanShape:
    """Stands in for training, which would take minutes. Its answer shows which anatomy each name meant."""

    names: tuple[str, ...]
    points: Floats
    features, uses_colour, most_objects = "gradient", False, 1

    def detect(self, image, options):
        ones = np.ones(len(self.names))
        return [Detection(0.9, False, Box(1, 1, 1, 1, 0), self.points, ones, ones > 0)]


class NoReport(BaseModel):
    pass


def learn_the_mean(request, dataset, parent, progress):
    objects = np.concatenate([example.objects for example in dataset.examples()])
    return MeanShape(dataset.landmarks(), np.nanmean(objects, axis=0)), NoReport()


def train_the_mean(monkeypatch):
    monkeypatch.setattr("worker.tasks._learn", learn_the_mean)
    monkeypatch.setattr("worker.tasks.rehearse", lambda model: None)
    monkeypatch.setattr("worker.submission.check_trainable", lambda *_: None)
    monkeypatch.setattr(
        "store.models.file._read_tree", lambda _, tree, arrays: TreeReader(arrays, {}).read(MeanShape, tree)
    )


def anatomy_at(x, y):
    return int(np.linalg.norm(np.subtract(ANATOMY, (x, y)), axis=1).argmin())
