"""Finding each fragment in an image on its own: section 3 of Goh, West and Okada.

Images are searched at a resolution where the context's unit, about the root's size, is UNIT pixels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Complexes, Floats, Image, Indices, require_range, require_shape
from models.features.dncc import correlate, difference_of_gaussians
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import similarity
from models.geometry.voting import Matches

UNIT = 24
MOST_FRAGMENTS = 64


@dataclass(frozen=True)
class Cutout:
    """A patch of a training image."""

    image: Pyramid
    pose: Floats  # from units about the patch's centre to the image
    width: float  # units
    height: float

    def view(self, margin: int = 0) -> Image:
        """The upright grey picture, at UNIT pixels a unit and with odd sides."""
        half = np.round(np.array([self.width, self.height]) * UNIT / 2).astype(int).clip(1) + margin
        return self.image.view(self.pose @ similarity(1 / UNIT, 0, -half / UNIT), tuple(2 * half + 1))

    def filtered(self) -> Floats:
        """The view under the difference of Gaussians."""
        margin = 8
        return difference_of_gaussians(self.view(margin))[margin:-margin, margin:-margin]


@dataclass(frozen=True)
class FragmentMatches(Matches):
    similarities: Floats  # (matches,), at most 1
    turns: Complexes  # (matches,), the rotation and scale at which each matched


@dataclass(frozen=True)
class DnccMatcher:
    """Matches upright patches at their own size only."""

    patches: tuple[Floats, ...]

    def __post_init__(self) -> None:
        require_range("number of patches", len(self), 1, MOST_FRAGMENTS)
        for patch in self.patches:
            require_shape("a patch", patch, None, None)
            require_range("a patch's size", np.array(patch.shape), 3, 64 * UNIT)
            require_range("the parity of a patch's size", np.array(patch.shape) % 2, 1, 1)

    @classmethod
    def of(cls, cutouts: Sequence[Cutout]) -> "DnccMatcher":
        """A matcher with one fragment for each cutout."""
        return cls(tuple(cutout.filtered() for cutout in cutouts))

    def __len__(self) -> int:
        return len(self.patches)

    def match(self, image: Pyramid, shrink: float, count: int) -> FragmentMatches:
        """Up to `count` places for each fragment, in the image as `shrink` times smaller."""
        filtered, found = difference_of_gaussians(image.shrunk(shrink)[0]), []
        for fragment, patch in enumerate(self.patches):
            scores = correlate(filtered, patch)
            found += [
                (fragment, (x, y), scores[y, x], 1 + 0j) for y, x in highest_peaks(scores, UNIT // 2, count)
            ]
        return FragmentMatches(*(np.array(column) for column in zip(*found, strict=True)))


def highest_peaks(scores: Floats, radius: int, count: int) -> Indices:
    """(peaks, 2) rows and columns of the `count` highest local maxima of (rows, columns) scores."""
    tops = np.argwhere(scores == cv2.dilate(scores, np.ones((2 * radius + 1,) * 2, np.uint8)))
    return tops[np.argsort(-scores[tops[:, 0], tops[:, 1]], kind="stable")[:count]]
