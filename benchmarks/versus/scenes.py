"""Harder pictures made from marked ones. All are grey."""

from collections.abc import Sequence

import cv2
import numpy as np

from benchmarks.harness import with_image
from models.arrays import Floats, Image, Mask
from models.examples import Example
from models.geometry.pyramid import to_grey
from models.geometry.transforms import is_marked, span_of

COVERED = 0.4
SPOT = 0.08  # of the span, the radius of what hides one landmark


def blanks_and_noise(shape: tuple[int, ...]) -> dict[str, list[Image]]:
    rng = np.random.default_rng(0)
    blurred = (
        cv2.GaussianBlur(rng.random(shape, np.float32), (0, 0), blur) for blur in (0.1, 1, 2, 4, 8, 16) * 2
    )
    return {
        "blank": [np.full(shape, level, np.uint8) for level in (0, 60, 128, 200, 255)],
        "noise": [cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U) for noise in blurred],
    }


def mirrored(example: Example) -> Example:
    image = cv2.flip(example.load(), 1)
    return with_image(example, image, example.objects * [-1, 1] + [image.shape[1] - 1, 0])


def resized(example: Example, width: int, height: int) -> Example:
    image = to_grey(example.load())
    objects = (example.objects + 0.5) * [width / image.shape[1], height / image.shape[0]] - 0.5
    interpolation = cv2.INTER_AREA if width < image.shape[1] else cv2.INTER_CUBIC
    return with_image(example, cv2.resize(image, (width, height), interpolation=interpolation), objects)


def side_by_side(examples: Sequence[Example]) -> Example:
    images = [to_grey(example.load()) for example in examples]
    height, lefts = max(len(image) for image in images), np.cumsum([0, *(i.shape[1] for i in images[:-1])])
    row = np.hstack([np.pad(image, ((0, height - len(image)), (0, 0)), "edge") for image in images])
    objects = [example.objects + np.array([left, 0]) for example, left in zip(examples, lefts, strict=True)]
    return with_image(examples[0], row, np.concatenate(objects))


def partly_covered(example: Example, number: int) -> Example:
    """A band over 40% of the landmarks' bounds: left, right, middle, top or bottom, in turn.

    The labels under it are removed.
    """
    truth = example.objects[0]
    low, sides = np.nanmin(truth, axis=0), np.nanmax(truth, axis=0) - np.nanmin(truth, axis=0)
    axis, start, end = (
        (0, -0.1, COVERED),
        (0, 1 - COVERED, 1.1),
        (0, (1 - COVERED) / 2, (1 + COVERED) / 2),
        (1, -0.1, COVERED),
        (1, 1 - COVERED, 1.1),
    )[number % 5]
    corners = np.array([[-0.1, -0.1], [1.1, 1.1]])
    corners[:, axis] = start, end
    first, last = low + corners * sides

    def inside(points: Floats) -> Mask:
        return ((first <= points) & (points <= last)).all(axis=-1)

    image = _painted(example.load(), inside(_pixels(example.load())), number)
    return with_image(example, image, np.where(inside(truth)[:, None], np.nan, truth)[None])


def spotted(example: Example, number: int) -> tuple[Image, int]:
    """The image with a disc over one landmark, and which."""
    image, truth = example.load(), example.objects[0]
    landmark = int(np.random.default_rng(number).choice(np.flatnonzero(is_marked(truth))))
    disc = np.linalg.norm(_pixels(image) - truth[landmark], axis=-1) < SPOT * span_of(truth)
    return _painted(image, disc, number), landmark


def _pixels(image: Image) -> Floats:
    return np.indices(image.shape)[::-1].transpose(1, 2, 0)


def _painted(image: Image, where: Mask, number: int) -> Image:
    """In grey, black, noise or the image's own median, in turn."""
    noise = np.random.default_rng(number).integers(256, size=image.shape)
    return np.where(where, (128, 0, noise, np.median(image))[number % 4], image).astype(np.uint8)
