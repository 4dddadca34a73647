"""How well the scale is read from rulers that are drawn into photos, at any place, turn and size."""

import cv2
import numpy as np

from app.demo.samples import fish_examples
from benchmarks.run import Figures, Run
from models.geometry.pyramid import to_grey
from models.rulers.ruler import ClickedScale, train_ruler

_FINE, _START = 16, 48  # pixels to a millimetre, and before the first tick, as it is drawn


def ruler_picture(numbered=True):
    """40 mm."""
    picture = np.full((170, 2 * _START + 40 * _FINE + 1, 3), (205, 228, 235), np.uint8)
    for mark in range(41):
        x, length = _START + mark * _FINE, 80 if mark % 10 == 0 else 60 if mark % 5 == 0 else 40
        picture[:length, x - 2 : x + 3] = 30
        if numbered and mark % 10 == 0:
            cv2.putText(
                picture, str(mark // 10), (x - 16, 145), cv2.FONT_HERSHEY_SIMPLEX, 1.8, (30, 30, 30), 4
            )
    return picture


def with_ruler(photo, seed, numbered=True, box=None, sizes=(4, 9)):
    """The photo, its millimetres to a pixel, and where each of the ruler's 41 ticks is.

    `box` is (left, top, right, bottom) for the ruler's centre, and `sizes` are pixels to a millimetre.
    """
    rng, ruler, (height, width) = np.random.default_rng(seed), ruler_picture(numbered), photo.shape[:2]
    pixels = rng.uniform(*sizes)
    low, high = np.reshape(
        box or (24 * pixels, 24 * pixels, width - 24 * pixels, height - 24 * pixels), (2, 2)
    )
    warp = cv2.getRotationMatrix2D((ruler.shape[1] / 2, 85), rng.uniform(0, 360), pixels / _FINE)
    warp[:, 2] += rng.uniform(low, high) - (ruler.shape[1] / 2, 85)
    layers = cv2.GaussianBlur(
        np.dstack([ruler, np.full(ruler.shape[:2], 255, np.uint8)]), (0, 0), 0.5 * _FINE / pixels
    )
    drawn = cv2.warpAffine(layers, warp, (width, height)).astype(float)
    mixed = (drawn[..., :3] + photo * (1 - drawn[..., 3:] / 255)) * rng.uniform(0.7, 1) + rng.normal(
        0, 3, photo.shape
    )
    ticks = np.array([(_START + mark * _FINE, 22, 1) for mark in range(41)]) @ warp.T
    return mixed.clip(0, 255).astype(np.uint8), 1 / pixels, ticks


def clicked(photo, ends, millimetres):
    return ClickedScale(lambda: to_grey(photo), ends, millimetres / np.linalg.norm(ends[1] - ends[0]))


def scales_read(run: Run, kind: str) -> Figures:
    """Errors are in percent of the scale."""
    rng, numbered = np.random.default_rng(1), kind == "With numbers"
    photos = [cv2.resize(example.load(), (800, 600)) for example in fish_examples(range(20, 25))]
    drawn = (with_ruler(photo, 1000 + seed, numbered) for seed, photo in enumerate(photos))
    scales = [clicked(photo, ticks[[0, 30]] + rng.normal(0, 0.8, (2, 2)), 30) for photo, _, ticks in drawn]
    ruler, _ = train_ruler(scales, "mm")
    new = (with_ruler(photos[seed % 5], seed, numbered, sizes=(3, 12)) for seed in range(2000, 2040))
    errors = [100 * abs(read[0] / true - 1) for photo, true, _ in new if (read := ruler.read(to_grey(photo)))]
    false = sum(ruler.read(to_grey(photo)) is not None for photo in photos)
    return {"found": len(errors), "median": np.median(errors), "worst": max(errors), "false": false}
