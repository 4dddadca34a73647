"""What the benchmarks share: reading a data set, posing, scoring and timing."""

import csv
import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from models.arrays import Floats, Image
from models.detection import Detection, DetectOptions, Detector
from models.examples import Example
from models.geometry.transforms import apply, is_marked, similarity, span_of

TRAINING_ROWS = 20
WORST_ERROR = 25.0  # percent of the span: the cap, and the score of an object that is not found
ALWAYS_ANSWER = DetectOptions(min_confidence=0)


@dataclass(frozen=True)
class DataSet:
    """A folder with images/, train.csv and test.csv. Each row is an example with one object."""

    folder: Path
    names: tuple[str, ...]
    train: list[Example]
    test: list[Example]

    @property
    def name(self) -> str:
        return self.folder.name

    def path_of(self, example: Example) -> Path:
        return self.folder / "images" / example.name


def read_set(folder: Path) -> DataSet:
    (names, train), (_, test) = read_rows(folder / "train.csv"), read_rows(folder / "test.csv")
    return DataSet(folder, names, train, test)


def read_image(path: Path) -> Image:
    image = cv2.imread(str(path), cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise ValueError(f"{path} is not an image")
    return image


def read_rows(table: Path) -> tuple[tuple[str, ...], list[Example]]:
    with table.open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    names = tuple(column[:-2] for column in rows[0] if column.endswith("_x"))
    return names, [
        Example(
            row["image"],
            row.get("group") or row["image"],
            np.array([[[float(row[f"{name}_{axis}"] or "nan") for axis in "xy"] for name in names]]),
            partial(read_image, table.parent / "images" / row["image"]),
        )
        for row in rows
    ]


def turn_image(image: Image, degrees: float, scale: float = 1.0) -> tuple[Image, Floats]:
    """Turn and scale bicubically on a canvas that holds the result. Also gives the 3x3 transform."""
    size = np.array(image.shape[1::-1])
    turn = similarity(scale, degrees)
    canvas = np.ceil(np.abs(turn[:2, :2]) @ size - 1e-6).astype(int)
    matrix = similarity(1, 0, (canvas - 1) / 2) @ turn @ similarity(1, 0, (1 - size) / 2)
    flags, border = cv2.INTER_CUBIC, cv2.BORDER_REPLICATE
    return cv2.warpAffine(image, matrix[:2], canvas.tolist(), flags=flags, borderMode=border), matrix


def pose_image(image: Image, number: int) -> tuple[Image, Floats]:
    """The posed copy of test image `number`, counted from 1, and the transform to it."""
    return turn_image(image, 137.5 * number, 0.5 * 3 ** (0.7549 * number % 1))


def with_image(example: Example, image: Image, objects: Floats) -> Example:
    return Example(example.name, example.group, objects, lambda: image)


def posed(examples: Sequence[Example]) -> list[Example]:
    """Posed copies, held in memory."""
    copies = []
    for number, example in enumerate(examples, 1):
        image, matrix = pose_image(example.load(), number)
        copies.append(with_image(example, image, apply(matrix, example.objects)))
    return copies


def point_errors(found: Floats | None, truth: Floats) -> Floats:
    """Each landmark's distance from its label in percent of the span, capped; NaN where it has no label."""
    if found is None:
        return np.where(is_marked(truth), WORST_ERROR, np.nan)
    return np.minimum(100 * np.linalg.norm(found - truth, axis=1) / span_of(truth), WORST_ERROR)


def best_guess(model: Detector, image: Image, options: DetectOptions = ALWAYS_ANSWER) -> Detection | None:
    return next(iter(model.detect(image, options)), None)


def mean_error(guesses: Sequence[Detection | Floats | None], examples: Sequence[Example]) -> float:
    """A set's error: the mean over its labelled points."""
    points = (guess.points if isinstance(guess, Detection) else guess for guess in guesses)
    return float(np.nanmean([point_errors(p, e.objects[0]) for p, e in zip(points, examples, strict=True)]))


def error_of(model: Detector, examples: Sequence[Example], options: DetectOptions = ALWAYS_ANSWER) -> float:
    return mean_error([best_guess(model, example.load(), options) for example in examples], examples)


def geometric_mean(values: Sequence[float]) -> float:
    return math.exp(np.mean(np.log(values)))


def take_turns(
    rivals: Mapping[str, Callable[[Any], object]],
    inputs: Sequence[Any],
    clock: Callable[[], float] = time.process_time,
) -> dict[str, float]:
    """Each rival's mean milliseconds for an input, after a warm-up."""
    seconds = dict.fromkeys(rivals, 0.0)
    for run in rivals.values():
        run(inputs[0])
    for item in inputs:
        for name, run in rivals.items():
            start = clock()
            run(item)
            seconds[name] += clock() - start
    return {name: 1000 * total / len(inputs) for name, total in seconds.items()}
