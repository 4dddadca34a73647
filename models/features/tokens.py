"""Grids of tokens laid over an image. A grid's coordinates count tokens, from the centre of the first."""

import numpy as np

from models.arrays import Floats, Image
from models.features.vision_transformer import PATCH
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import similarity

Grid = tuple[int, int]  # columns and rows


def view_of(image: Pyramid, to_image: Floats, grid: Grid) -> Image:
    """The picture whose token t shows the image at `to_image` t."""
    to_tokens = similarity(1 / PATCH, 0, np.full(2, 0.5 / PATCH - 0.5))
    return image.view(to_image @ to_tokens, (grid[0] * PATCH, grid[1] * PATCH))


def places_of(grid: Grid) -> Floats:
    """(places, 2) centres of the tokens, row by row."""
    return np.stack(np.meshgrid(np.arange(grid[0]), np.arange(grid[1])), axis=-1).reshape(-1, 2).astype(float)


def centred(grid: Grid, centre: Floats, step: float) -> Floats:
    """The transform that lays an upright grid about `centre`, with tokens `step` apart."""
    return similarity(step, 0, centre - step * (np.array(grid) - 1) / 2)


def bump(offsets: Floats, width: float | Floats) -> Floats:
    """A Gaussian of height 1, at (..., 2) offsets."""
    return np.exp(-(offsets[..., 0] ** 2 + offsets[..., 1] ** 2) / (2 * width**2))
