"""Pictures that hold no object, for a model to learn and to measure what chance looks like."""

from collections.abc import Sequence

import cv2
import numpy as np

from models.arrays import Image
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import similarity
from models.learning.augmentation import clutter


def collage(rng: np.random.Generator, size: tuple[int, int], sources: Sequence[Pyramid]) -> Image:
    """A (height, width, 3) picture of overlapping shapes, some tinted and some cut from photos.

    The photos give it real textures. They are inverted, with their colours shuffled and at any size,
    so that nothing in them looks like itself.
    """
    shapes = clutter(rng, max(size))[: size[1], : size[0]]
    tones = (
        cv2.resize(rng.random((6, 1, 3)), (1, 256)) * rng.uniform(0, 128)
        + 0.6 * np.arange(256)[:, None, None]
    )
    picture = cv2.LUT(cv2.merge([shapes] * 3), tones.clip(0, 255).astype(np.uint8))
    for low in rng.uniform(0, 200, rng.integers(4) if sources else 0):
        source = sources[int(rng.integers(len(sources)))]
        step = max(source.width, source.height) / max(size) * 2 ** rng.uniform(-2, 1.5)
        centre = rng.uniform(0.2, 0.8, 2) * (source.width, source.height)
        view = source.view(
            similarity(step, rng.uniform(0, 360), centre) @ similarity(1, 0, -np.array(size) / 2), size
        )
        view = (
            cv2.merge([view] * 3) if view.ndim == 2 else np.ascontiguousarray(view[..., rng.permutation(3)])
        )
        picture = cv2.copyTo(255 - view, cv2.inRange(shapes, np.array(low), np.array(low + 90)), picture)
    return picture
