"""The parts to find, views of their test images, and the 130% rule."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.harness import TRAINING_ROWS, DataSet, pose_image, with_image
from models.arrays import Floats, Image
from models.context.options import RootBox
from models.detection import Detection
from models.examples import Example
from models.geometry.transforms import apply

TEST_ROWS = 30
TOLERANCE = 0.15  # of the true box's width and height
PAINT = 128


@dataclass(frozen=True)
class View:
    """A test image, perhaps turned and scaled."""

    example: Example
    image: Image
    from_example: Floats

    def back(self, points: Floats) -> Floats:
        return apply(np.linalg.inv(self.from_example), points)


@dataclass(frozen=True)
class Part:
    data: DataSet
    boxes: dict[str, RootBox]  # by image

    @property
    def root(self) -> RootBox:
        return self.boxes[self.data.train[0].name]

    def training(self) -> list[Example]:
        """Without their labels."""
        return [with_image(e, e.load(), np.empty((0, 0, 2))) for e in self.data.train[:TRAINING_ROWS]]

    def painted(self, view: View) -> View:
        box, image = self.boxes[view.example.name], view.image.copy()
        image[round(box.y) : round(box.y + box.height) + 1, round(box.x) : round(box.x + box.width) + 1] = (
            PAINT
        )
        return View(view.example, image, view.from_example)

    def is_correct(self, view: View, found: Sequence[Detection]) -> bool:
        box = self.boxes[view.example.name]
        misses = (view.back(each.points[0]) - box.centre for each in found[:1])
        return any((np.abs(miss) <= TOLERANCE * np.array((box.width, box.height))).all() for miss in misses)


def read_parts(folder: Path) -> dict[str, dict[str, RootBox]]:
    """A set's boxes, by part and then by image."""
    boxes: dict[str, dict[str, RootBox]] = {}
    with (folder / "roots.csv").open(newline="", encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            part = row.pop("part")
            boxes.setdefault(part, {})[row["image"]] = RootBox.model_validate(row)
    return boxes


def plain_views(data: DataSet) -> list[View]:
    return [View(e, e.load(), np.eye(3)) for e in data.test[:TEST_ROWS]]


def posed_views(views: Sequence[View]) -> list[View]:
    return [View(view.example, *pose_image(view.image, number)) for number, view in enumerate(views, 1)]
