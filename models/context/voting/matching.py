"""Finding each fragment in an image on its own: section 3 of Goh, West and Okada.

Images are searched at a resolution where the context's unit, about the root's size, is UNIT pixels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Complexes, Floats, Image, Indices, require_range, require_shape
from models.context.options import Distance
from models.features import distances, sift
from models.features.dncc import correlate, difference_of_gaussians
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import similarity
from models.geometry.voting import Matches

UNIT = 24
MOST_FRAGMENTS = 64
ROTATIONS = 18
SCALES = 2.0 ** (np.arange(-3, 4) / 3)
SHORTLIST = 10  # places for each match wanted that are ranked by the exact distance
SIFT_SURROUND = 1.5  # a descriptor's width over its fragment's
DISTANCES = {"chi_square": distances.chi_square, "euclidean": distances.euclidean, "emd_l1": distances.emd_l1}


@dataclass(frozen=True)
class Cutout:
    """A patch of a training image."""

    image: Pyramid
    pose: Floats  # from units about the patch's centre to the image
    width: float  # units
    height: float

    def view(self, margin: int = 0) -> Image:
        """Upright, with odd sides."""
        half = np.round(np.array([self.width, self.height]) * UNIT / 2).astype(int).clip(1) + margin
        return self.image.view(self.pose @ similarity(1 / UNIT, 0, -half / UNIT), tuple(2 * half + 1))

    def filtered(self) -> Floats:
        margin = 8
        return difference_of_gaussians(self.view(margin))[margin:-margin, margin:-margin]


@dataclass(frozen=True)
class Sightings(Matches):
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
        return cls(tuple(cutout.filtered() for cutout in cutouts))

    def __len__(self) -> int:
        return len(self.patches)

    def match(self, grey: Image, count: int) -> Sightings:
        """Up to `count` places for each fragment."""
        filtered, found = difference_of_gaussians(grey), []
        for fragment, patch in enumerate(self.patches):
            scores = correlate(filtered, patch)
            found += [(fragment, (x, y), scores[y, x], 1 + 0j) for y, x in _peaks(scores, UNIT // 2, count)]
        return Sightings(*(np.array(column) for column in zip(*found, strict=True)))


@dataclass(frozen=True)
class SiftMatcher:
    """Describes each fragment at every rotation and scale, so that the image is described only once."""

    descriptors: Floats  # (fragments, scales * rotations, 128)
    steps: Indices  # (fragments,), of the grid on which each is looked for
    distance: Distance

    def __post_init__(self) -> None:
        require_shape("descriptors", self.descriptors, None, len(SCALES) * ROTATIONS, sift.LENGTH)
        require_range("descriptors", self.descriptors, 0, 1)
        require_range("number of fragments", len(self), 1, MOST_FRAGMENTS)
        require_shape("steps", self.steps, len(self))
        require_range("steps", self.steps, 2, UNIT)

    @classmethod
    def of(cls, cutouts: Sequence[Cutout], distance: Distance) -> "SiftMatcher":
        widths = SIFT_SURROUND * UNIT * np.sqrt([cutout.width * cutout.height for cutout in cutouts])
        steps = np.round(widths / (sift.CELLS * sift.STEPS_PER_CELL)).astype(int).clip(2, UNIT)
        views = [
            [_describe(cutout, int(step), turn) for turn in _turns()]
            for cutout, step in zip(cutouts, steps, strict=True)
        ]
        return cls(np.array(views), steps, distance)

    def __len__(self) -> int:
        return len(self.descriptors)

    def match(self, grey: Image, count: int) -> Sightings:
        """Up to `count` places for each fragment."""
        found, turns = [], _turns()
        for step in np.unique(self.steps):
            grid = sift.dense_sift(grey, int(step))
            roots = np.sqrt(grid).reshape(-1, sift.LENGTH)
            for fragment in np.flatnonzero(self.steps == step):
                # The exact distances are too slow for every place and view. One product shortlists them.
                likeness = (np.sqrt(self.descriptors[fragment]) @ roots.T).reshape(-1, *grid.shape[:2])
                rows, columns = _peaks(likeness.max(axis=0), 1, SHORTLIST * count).T
                views = likeness[:, rows, columns].argmax(axis=0)
                pairs = self.descriptors[fragment, views], grid[rows, columns]
                similarities = 1 - 4 * distances.chi_square(*pairs)
                for best in np.argsort(DISTANCES[self.distance](*pairs))[:count]:
                    place = (step * columns[best], step * rows[best])
                    found.append((fragment, place, similarities[best], turns[views[best]]))
        return Sightings(*(np.array(column) for column in zip(*found, strict=True)))


def _turns() -> Complexes:
    return np.outer(SCALES, np.exp(2j * np.pi * np.arange(ROTATIONS) / ROTATIONS)).ravel()


def _describe(cutout: Cutout, step: int, turn: complex) -> Floats:
    """The descriptor at the patch's centre in an image that shows it turned and scaled by `turn`."""
    middle = 8  # steps, beyond the reach of the outer cells
    unturn = similarity(1 / (UNIT * abs(turn)), np.degrees(np.angle(turn)))
    to_image = cutout.pose @ unturn @ similarity(1, 0, (-middle * step, -middle * step))
    view = cutout.image.view(to_image, (2 * middle * step + 1,) * 2)
    return sift.dense_sift(view, step)[middle, middle]


def _peaks(scores: Floats, radius: int, count: int) -> Indices:
    """(row, column) of the `count` highest local maxima."""
    tops = np.argwhere(scores == cv2.dilate(scores, np.ones((2 * radius + 1,) * 2, np.uint8)))
    return tops[np.argsort(-scores[tops[:, 0], tops[:, 1]], kind="stable")[:count]]
