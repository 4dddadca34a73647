"""Finding each fragment by its SIFT descriptor: sections 3.3 and 3.4 of Goh, West and Okada."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Indices, require_range, require_shape
from models.context.options import Distance
from models.context.voting.matching import MOST_FRAGMENTS, UNIT, Cutout, FragmentMatches, highest_peaks
from models.features import distances, sift
from models.geometry.pyramid import Pyramid
from models.geometry.suppression import first_apart
from models.geometry.transforms import similarity

ROTATIONS = 18
OCTAVES = 1  # of scale that are searched on either side of the usual size
SHRINK = 1.5  # which makes a descriptor 1.5 units wide
UNUSUAL = 1.3  # a distance's factor for each octave off the usual size, as every size adds false matches
SHORTLIST = 10  # places for each match wanted that are ranked by the exact distance
DISTANCES = {"chi_square": distances.chi_square, "euclidean": distances.euclidean, "emd_l1": distances.emd_l1}
_DEGREES = np.arange(ROTATIONS) * 360 / ROTATIONS


@dataclass(frozen=True)
class SiftMatcher:
    """Fragments are described at every rotation, and the image at every scale.

    So a descriptor covers the same part of the object whatever its size, on a grid that is as fine.
    """

    descriptors: Floats  # (fragments, scales * rotations, 128); with several scales the image needs only one
    steps: Indices  # (fragments,), of the grid on which each is looked for
    distance: Distance
    shrink: float = 1.0  # of the image, from UNIT pixels a unit
    unusual: float = 1.0  # see UNUSUAL

    def __post_init__(self) -> None:
        require_shape("descriptors", self.descriptors, None, None, sift.LENGTH)
        require_range("number of views", self.descriptors.shape[1], ROTATIONS, 7 * ROTATIONS)
        require_range("views beyond whole turns", self.descriptors.shape[1] % ROTATIONS, 0, 0)
        require_range("shrink", self.shrink, 1, 4)
        require_range("unusual", self.unusual, 1, 4)
        require_range("descriptors", self.descriptors, 0, 1)
        require_range("number of fragments", len(self), 1, MOST_FRAGMENTS)
        require_shape("steps", self.steps, len(self))
        require_range("steps", self.steps, 2, UNIT)

    @classmethod
    def of(
        cls,
        fragments: Sequence[Sequence[Cutout]],
        distance: Distance,
        *,
        averaged: int = 10,  # images in which a fragment is described
    ) -> "SiftMatcher":
        """Each fragment is described by the mean over its cutouts from several images."""
        turns = [similarity(SHRINK * sift.STEP / UNIT, degrees) for degrees in _DEGREES]
        means = [
            np.mean(
                [[sift.sift_grid(c.image, c.pose @ turn, 1)[0, 0] for turn in turns] for c in own[:averaged]],
                0,
            )
            for own in fragments
        ]
        return cls(np.array(means), np.full(len(means), sift.STEP), distance, SHRINK, UNUSUAL)

    def __len__(self) -> int:
        return len(self.descriptors)

    def match(self, image: Pyramid, shrink: float, count: int) -> FragmentMatches:
        """Up to `count` places for each fragment, in the image as `shrink` times smaller."""
        scales = self.descriptors.shape[1] // ROTATIONS
        turns = np.outer(
            2 ** ((np.arange(scales) - scales // 2) / 3), np.exp(1j * np.radians(_DEGREES))
        ).ravel()
        levels = 2 ** (np.arange(-2 * OCTAVES, 2 * OCTAVES + 1) / 2) if scales == 1 else [1]
        shortlists: list[list[tuple[Floats, ...]]] = [[] for _ in self.steps]
        for step, level in itertools.product(np.unique(self.steps).tolist(), levels):
            grid = sift.dense_sift(image.shrunk(shrink * self.shrink * level)[0], step)
            roots = np.sqrt(grid).reshape(-1, sift.LENGTH)
            for fragment in np.flatnonzero(self.steps == step):
                # The exact distances are too slow for every place and view. One product shortlists them.
                products = (np.sqrt(self.descriptors[fragment]) @ roots.T).reshape(-1, *grid.shape[:2])
                best = products.max(axis=0)
                rows, columns = highest_peaks(best, 1, SHORTLIST * count).T
                views = products[:, rows, columns].argmax(axis=0)
                # Only a shrunk image has a grid so coarse that places between its points pay.
                cells = (
                    _interpolated(best, rows, columns) if self.shrink > 1 else np.transpose([columns, rows])
                )
                places = step * self.shrink * level * cells
                pairs = self.descriptors[fragment, views], grid[rows, columns]
                shortlists[fragment].append((best[rows, columns], places, level * turns[views], *pairs))
        found = [(n, *match) for n, own in enumerate(shortlists) for match in self._nearest(own, count)]
        return FragmentMatches(*(np.array(column) for column in zip(*found, strict=True)))

    def _nearest(self, levels: Sequence[tuple[Floats, ...]], count: int) -> Iterator[tuple[Floats, ...]]:
        """The place, similarity and turn of the shortlisted places that are nearest by the exact distance."""
        products, *columns = map(np.concatenate, zip(*levels, strict=True))
        places, turns, *pairs = (each[np.argsort(-products)[: SHORTLIST * count]] for each in columns)
        order = np.argsort(DISTANCES[self.distance](*pairs) * self.unusual ** np.abs(np.log2(np.abs(turns))))
        best = order[first_apart(places[order], UNIT / 2 * np.abs(turns[order]), count)]
        return zip(places[best], 1 - 4 * distances.chi_square(*pairs)[best], turns[best], strict=True)


def _interpolated(scores: Floats, rows: Indices, columns: Indices) -> Floats:
    """(peaks, 2) x and y between the grid's places, by a parabola through each peak and its neighbours."""
    padded, peak = (
        np.pad(scores, 1, mode="reflect"),
        scores[rows, columns],
    )
    before = np.array([padded[rows + 1, columns], padded[rows, columns + 1]])
    after = np.array([padded[rows + 1, columns + 2], padded[rows + 2, columns + 1]])
    return (np.array([columns, rows]) + (after - before) / (2 * (2 * peak - before - after) + 1e-9)).T
