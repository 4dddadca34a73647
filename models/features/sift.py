"""Lowe's descriptor, 4 by 4 cells of 8 orientations, on a regular grid instead of at key points."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.arrays import Floats, Image
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import similarity

CELLS = 4
ORIENTATIONS = 8
LENGTH = CELLS * CELLS * ORIENTATIONS
STEPS_PER_CELL = 3
STEP = 2  # pixels between descriptors, where an image is resampled for them
CLIP = 0.2  # of the descriptor's length, so that one strong edge does not drown the rest
FLAT = 1e-3  # is added to every bin, which makes the descriptor of a blank region uniform


def dense_sift(grey: Image, step: int) -> Floats:
    """(rows, columns, 128) histograms of sum 1, with cells of 3 * `step` pixels.

    Descriptor (i, j) is centred on pixel `step` * (j, i).
    """
    cell = STEPS_PER_CELL * step
    # Cells' centres lie one and a half cells either side of the descriptor's, hence the even kernel.
    tent = 1 - np.abs(np.arange(2 * cell - 1 + cell % 2) - (2 * cell - 2 + cell % 2) / 2) / cell
    planes = _orientation_planes(grey)
    reach = (3 * cell + 1) // 2
    planes = np.pad(planes, ((reach, reach), (reach, reach), (0, 0)))
    anchor = (cell - 1, cell - 1)
    pooled = cv2.sepFilter2D(planes, -1, tent / cell, tent / cell, anchor=anchor)[::step, ::step]
    across = (CELLS - 1) * STEPS_PER_CELL + 1
    windows = sliding_window_view(pooled, (across, across), axis=(0, 1))[
        ..., ::STEPS_PER_CELL, ::STEPS_PER_CELL
    ]
    falloff = np.exp(-((np.arange(CELLS, dtype=np.float32) - 1.5) ** 2) / 8)
    weighted = windows.transpose(0, 1, 3, 4, 2) * np.outer(falloff, falloff)[..., None]
    descriptors = weighted.reshape(*weighted.shape[:2], LENGTH) + np.float32(FLAT)
    lengths = np.sqrt(np.einsum("yxd,yxd->yx", descriptors, descriptors))
    np.minimum(descriptors, CLIP * lengths[..., None], out=descriptors)
    return descriptors / descriptors.sum(axis=-1, keepdims=True)


def sift_grid(image: Pyramid, to_image: Floats, size: int) -> Floats:
    """(size, size, 128) descriptors of a grey image. 3x3 `to_image` takes (column, row) to each centre."""
    margin = 8  # steps, beyond the reach of the outer cells
    to_grid = similarity(1 / STEP, 0, (-margin, -margin))
    view = image.view(to_image @ to_grid, (STEP * (size - 1 + 2 * margin) + 1,) * 2)
    return dense_sift(view, STEP)[margin:-margin, margin:-margin]


def _orientation_planes(grey: Image) -> Floats:
    """(height, width, 8): each gradient's length, shared between its two nearest orientations."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.8)
    across, down = (cv2.Sobel(smooth, -1, *order, ksize=1) for order in ((1, 0), (0, 1)))
    length, angle = cv2.cartToPolar(across, down)
    position = angle.ravel() * np.float32(ORIENTATIONS / (2 * np.pi))
    lower, pixels = position.astype(np.intp), np.arange(grey.size)
    upper_share = length.ravel() * (position - lower)
    planes = np.zeros((grey.size, ORIENTATIONS), np.float32)
    planes[pixels, lower % ORIENTATIONS] = length.ravel() - upper_share
    planes[pixels, (lower + 1) % ORIENTATIONS] = upper_share
    return planes.reshape(*grey.shape, ORIENTATIONS)
