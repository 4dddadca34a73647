"""Grids of tokens laid over an image. A grid's coordinates count tokens, from the centre of the first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Image, Indices
from models.examples import Progress
from models.features.dinov2 import CHANNELS, PATCH, patch_features
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import similarity
from models.landmarks.cohort import Cohort
from models.landmarks.jitter import relit

Grid = tuple[int, int]  # columns and rows
VIEWS_AT_ONCE = 16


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


@dataclass(frozen=True)
class Views:
    """Training views. They are cut from the images themselves, for their colour and their backgrounds."""

    cohort: Cohort
    drawn: Indices  # (views,) specimens, in order
    to_frame: Floats  # (views, 3, 3), from the grid to the specimen's frame
    grid: Grid
    kept: Indices  # of the grid's places

    def describe(self, layers: Sequence[int], rng: np.random.Generator, progress: Progress) -> Floats:
        """(views, places, channels) tokens, in half precision."""
        tokens = np.empty((len(self.drawn), len(self.kept), CHANNELS * len(layers)), np.float16)
        loaded, waiting = None, []
        for row, (index, to_frame) in enumerate(zip(self.drawn, self.to_frame, strict=True), 1):
            specimen = self.cohort.specimens[index]
            if specimen.example is not loaded:
                loaded, image = specimen.example, Pyramid(specimen.example.load())
            to_image = specimen.to_image @ self.cohort.poses[index] @ to_frame
            waiting.append(relit(rng, view_of(image, to_image, self.grid)))
            if len(waiting) == VIEWS_AT_ONCE or row == len(tokens):
                tokens[row - len(waiting) : row], waiting = patch_features(waiting, layers, self.kept), []
                progress(row / len(tokens), "computing deep features")
        return tokens


def draw_views(cohort: Cohort, usual: int, rng: np.random.Generator) -> Indices:
    """The specimen of each view: `usual` views for twenty specimens, and within bounds more for more."""
    return cohort.draw(round(usual * np.clip(np.sqrt(len(cohort) / 20), 0.5, 4)), rng)
