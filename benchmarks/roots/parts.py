"""The parts that roots.csv marks, views of their test images, and the 130% rule."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.harness import TRAINING_ROWS, DataSet, pose_image, turn_image, with_image
from models.arrays import Floats, Image
from models.context.options import RootBox
from models.detection import Detection
from models.examples import Example
from models.geometry.pyramid import to_grey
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

    def training(self, posed: bool = False) -> list[Example]:
        """Without their labels. The image with the box stays upright, as a box is."""
        first, *others = self.data.train[:TRAINING_ROWS]
        images = [pose_image(e.load(), n)[0] if posed else e.load() for n, e in enumerate(others, 2)]
        pairs = zip([first, *others], [first.load(), *images], strict=True)
        return [with_image(example, image, np.empty((0, 0, 2))) for example, image in pairs]

    def painted(self, view: View) -> View:
        box, image = self.boxes[view.example.name], view.image.copy()
        image[round(box.y) : round(box.y + box.height) + 1, round(box.x) : round(box.x + box.width) + 1] = (
            PAINT
        )
        return View(view.example, image, view.from_example)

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


def plain_views(data: DataSet, colour: bool) -> list[View]:
    return [View(e, e.load() if colour else to_grey(e.load()), np.eye(3)) for e in data.test[:TEST_ROWS]]


def posed_views(views: Sequence[View]) -> list[View]:
    return [View(view.example, *pose_image(view.image, number)) for number, view in enumerate(views, 1)]


def turned_views(views: Sequence[View], degrees: float, scale: float) -> list[View]:
    return [View(view.example, *turn_image(view.image, degrees, scale)) for view in views]
