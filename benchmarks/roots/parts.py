"""The parts to find, views of their test images, and the 130% rule."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import TRAINING_ROWS, DataSet, pose_image, turn_image, with_image
from models.arrays import Floats, Image
from models.context.options import RootBox
from models.detection import Detection
from models.examples import Example
from models.geometry.transforms import apply, span_of

TEST_ROWS = 30
TOLERANCE = 0.15  # of the true box's width and height
PAINT = 128
# Sets without a roots.csv: each part is a square about the mean of these landmarks.
LAID_PARTS = {
    "willow-motorbike": {"wheel": ["p01"], "lamp": ["p08"]},
    "willow-duck": {"head": ["p01", "p02", "p03"], "tail": ["p08"]},
    "cat-faces": {"eye": ["left_eye"], "mouth": ["mouth"]},
}
LAID_SIDE = 1 / 3  # of the span, so that a correct root is within 5% of it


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
    name: str
    boxes: dict[str, RootBox]  # by image

    @property
    def label(self) -> str:
        return f"{self.data.name} {self.name}"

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

    def miss(self, image: str, point: Iterable[float]) -> Floats:
        """From the true box's centre to the point, in that box's widths and heights."""
        box = self.boxes[image]
        return (np.array(point) - box.centre) / (box.width, box.height)

    def is_correct(self, view: View, found: Sequence[Detection]) -> bool:
        box = self.boxes[view.example.name]
        return bool(found) and is_within(view.back(found[0].points[0]), box.centre, (box.width, box.height))


def is_within(point: Floats, centre: Iterable[float], size: Iterable[float]) -> bool:
    return bool((np.abs(point - np.array(centre)) <= TOLERANCE * np.array(size)).all())


def read_parts(data: DataSet) -> list[Part]:
    boxes: dict[str, dict[str, RootBox]] = {}
    if (table := data.folder / "roots.csv").exists():
        with table.open(newline="", encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                part = row.pop("part")
                boxes.setdefault(part, {})[row["image"]] = RootBox.model_validate(row)
    for part, names in LAID_PARTS.get(data.name, {}).items():
        landmarks = [data.names.index(name) for name in names]
        boxes[part] = {example.name: _laid_box(example, landmarks) for example in data.train + data.test}
    return [Part(data, name, by_image) for name, by_image in boxes.items()]


def _laid_box(example: Example, landmarks: list[int]) -> RootBox:
    side = LAID_SIDE * span_of(example.objects[0])
    x, y = example.objects[0, landmarks].mean(axis=0) - side / 2
    return RootBox(image=example.name, x=x, y=y, width=side, height=side)


def plain_views(data: DataSet) -> list[View]:
    return [View(e, e.load(), np.eye(3)) for e in data.test[:TEST_ROWS]]


def posed_views(views: Sequence[View]) -> list[View]:
    return [View(view.example, *pose_image(view.image, number)) for number, view in enumerate(views, 1)]


def turned_views(views: Sequence[View], degrees: float, scale: float) -> list[View]:
    return [View(view.example, *turn_image(view.image, degrees, scale)) for view in views]
