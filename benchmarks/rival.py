"""dlib's HOG detector and shape predictor, given every advantage, and kept in a cache once trained."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dlib
import numpy as np

from models.arrays import Floats, Image
from models.examples import Example
from models.geometry.pyramid import to_grey
from models.geometry.transforms import is_marked

SETTINGS: dict[str, dict[str, float]] = {
    "shallow": {
        "tree_depth": 2,
        "cascade_depth": 10,
        "nu": 0.1,
        "oversampling_amount": 100,
        "oversampling_translation_jitter": 0.1,
    },
    "ml-morph": {
        "tree_depth": 3,
        "cascade_depth": 20,
        "nu": 0.08,
        "oversampling_amount": 200,
        "feature_pool_size": 700,
    },
}
SMALLEST_BOX = 45  # pixels a side; dlib refuses to train on less
LOWERED_THRESHOLD = -1.0
CACHE = Path.home() / ".cache/landmarkd-benchmarks"


@dataclass(frozen=True)
class Dlib:
    detector: Any
    predictor: Any

    def detect(self, grey: Image) -> Any:
        """dlib's own answer, or None. This is what is timed."""
        box = _best_box(self.detector, grey)
        return None if box is None else self.predictor(grey, box)

    def points(self, image: Image) -> Floats | None:
        shape = self.detect(to_grey(image))
        return None if shape is None else np.array([(part.x, part.y) for part in shape.parts()], float)


def trained_dlib(examples: Sequence[Example], setting: str) -> Dlib:
    images = [to_grey(example.load()) for example in examples]
    shapes = np.array([example.objects[0] for example in examples])
    digest = hashlib.sha256(f"{dlib.__version__} {SETTINGS[setting]}".encode() + shapes.tobytes())
    for image in images:
        digest.update(image.tobytes())
    folder = CACHE / f"{setting}-{digest.hexdigest()[:16]}"
    detector, predictor, done = (folder / name for name in ("detector.svm", "predictor.dat", "done"))
    if not done.exists():
        folder.mkdir(parents=True, exist_ok=True)
        _train(images, shapes, SETTINGS[setting], detector, predictor)
        done.touch()
    return Dlib(dlib.fhog_object_detector(str(detector)), dlib.shape_predictor(str(predictor)))


def _train(
    images: Sequence[Image],
    shapes: Floats,
    setting: dict[str, float],
    detector_file: Path,
    predictor_file: Path,
) -> None:
    boxes = _boxes(shapes)
    large = [index for index, box in enumerate(boxes) if box.area() >= SMALLEST_BOX**2]
    options = dlib.simple_object_detector_training_options()
    options.C, options.num_threads = 5, 1
    trained = dlib.train_simple_object_detector(
        [images[i] for i in large], [[boxes[i]] for i in large], options
    )
    trained.save(str(detector_file))  # only a detector read from a file takes a threshold
    detector = dlib.fhog_object_detector(str(detector_file))

    boxes = [_own_box(detector, image, box) for image, box in zip(images, boxes, strict=True)]
    corners = np.array([[(box.left(), box.top())] for box in boxes])
    sides = np.array([[(box.width(), box.height())] for box in boxes])
    mean = corners + sides * np.nanmean((shapes - corners) / sides, axis=0)
    filled = np.rint(np.where(is_marked(shapes)[..., None], shapes, mean)).astype(int).tolist()
    objects = [
        [dlib.full_object_detection(box, [dlib.point(*point) for point in points])]
        for box, points in zip(boxes, filled, strict=True)
    ]
    options = dlib.shape_predictor_training_options()
    options.num_threads = 1
    for name, value in setting.items():
        setattr(options, name, value)
    dlib.train_shape_predictor(images, objects, options).save(str(predictor_file))


def _boxes(shapes: Floats) -> list[Any]:
    """Boxes of one aspect ratio, each with the area and centre of its landmarks' bounds."""
    low, high = np.nanmin(shapes, axis=1), np.nanmax(shapes, axis=1)
    sides = np.maximum(high - low, 1)
    aspect = np.median(sides[:, 0] / sides[:, 1])
    halves = np.sqrt(sides.prod(axis=1, keepdims=True) * [aspect, 1 / aspect]) / 2
    corners = np.rint(np.hstack([(low + high) / 2 - halves, (low + high) / 2 + halves])).astype(int)
    return [dlib.rectangle(*row) for row in corners.tolist()]


def _own_box(detector: Any, grey: Image, truth: Any) -> Any:
    """The detector's box on the object, so that the predictor learns its habits; else the true one."""
    for box in detector.run(grey, 0, LOWERED_THRESHOLD)[0]:
        shared = box.intersect(truth).area()
        if shared > 0.5 * (box.area() + truth.area() - shared):
            return box
    return truth


def _best_box(detector: Any, grey: Image) -> Any:
    return next(iter(detector.run(grey, 0, LOWERED_THRESHOLD)[0]), None)
