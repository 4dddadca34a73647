"""Dense features: a vector for each cell of a grid that is laid over an image."""

from dataclasses import dataclass
from typing import Protocol

from models.arrays import Floats
from models.features.dinov2 import patch_features
from models.features.tokens import Grid, view_of
from models.geometry.pyramid import Pyramid


class DenseFeatures(Protocol):
    @property
    def cells_per_span(self) -> float:
        """Cells across an object of the size that these features describe best."""

    @property
    def turns(self) -> bool:
        """Whether they are of objects in the canonical pose, and not as the camera stood in training."""

    def describe(self, image: Pyramid, to_image: Floats, grid: Grid) -> Floats:
        """Float32 (rows, columns, channels). The 3x3 `to_image` takes (column, row) to a cell's centre."""


@dataclass(frozen=True)
class Dinov2Features:
    cells_per_span: float = 14.0
    turns: bool = True

    def describe(self, image: Pyramid, to_image: Floats, grid: Grid) -> Floats:
        """The tokens of two late layers, which tell parts apart better than the last one does."""
        (tokens,) = patch_features([view_of(image, to_image, grid)], (9, 11))
        return tokens.reshape(grid[1], grid[0], -1)
