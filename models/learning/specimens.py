"""Marked objects, cut from their images at the resolution that training needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats
from models.examples import Example, Progress, no_progress
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.transforms import apply, is_marked, similarity, span_of

LARGEST_SPAN = 640  # pixels kept of a large object
SURROUND = 0.6  # spans kept beyond the outermost landmarks
STRAY = 0.3  # of the image's longer side
PIXEL_BUDGET = 400e6  # for all crops together


@dataclass(frozen=True)
class Specimen:
    example: Example
    index: int  # which of the example's objects
    crop: Pyramid
    points: Floats  # (landmarks, 2) in the crop, NaN where missing
    to_image: Floats  # from the crop to the example's image
    image_size: tuple[int, int]  # width and height of the example's image

    def mirrored(self) -> "Specimen":
        """The same object in a crop that is flipped left to right."""
        flip = np.array([[-1.0, 0, self.crop.width - 1], [0, 1, 0], [0, 0, 1]])
        crop = Pyramid(np.ascontiguousarray(self.crop.image[:, ::-1]))
        return replace(self, crop=crop, points=apply(flip, self.points), to_image=self.to_image @ flip)


def cut_specimens(examples: Sequence[Example], progress: Progress = no_progress) -> list[Specimen]:
    """Every object with two distinct points or more, strays apart. One image is in memory at a time."""
    pixels_each = PIXEL_BUDGET / sum(len(example.objects) for example in examples)
    specimens = []
    for done, example in enumerate(examples):
        progress(done / len(examples), "reading images")
        if is_marked(example.objects).any():
            image = Pyramid(to_grey(example.load()))
            kept = replace(example, objects=_without_strays(example.objects, image))
            usable = [index for index, points in enumerate(kept.objects) if span_of(points) > 0]
            specimens += [_cut(kept, index, image, pixels_each) for index in usable]
    return specimens


def _without_strays(objects: Floats, image: Pyramid) -> Floats:
    """A point may lie a little beyond the edge. One far beyond, or an object wholly so, is a slip."""
    size = np.array([image.width, image.height])
    beyond = np.maximum(-objects, objects - size).max(axis=-1, keepdims=True)
    return np.where((beyond < STRAY * size.max()) & (beyond <= 0).any(axis=1, keepdims=True), objects, np.nan)


def _cut(example: Example, index: int, image: Pyramid, most_pixels: float) -> Specimen:
    points, size = example.objects[index], (image.width, image.height)
    span, last = span_of(points), np.array(size) - 1
    low = np.clip(np.floor(np.nanmin(points, axis=0) - SURROUND * span), 0, last)
    extent = np.clip(np.ceil(np.nanmax(points, axis=0) + SURROUND * span), 0, last) - low + 1
    step = max(1.0, span / LARGEST_SPAN, math.sqrt(extent.prod() / most_pixels))
    to_image = similarity(step, 0, low)
    crop = image.view(to_image, (math.ceil(extent[0] / step), math.ceil(extent[1] / step)))
    return Specimen(example, index, Pyramid(crop), (points - low) / step, to_image, size)
