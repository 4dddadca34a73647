"""A collection of shapes seen as a whole: aligned, reduced to components, and searched for outliers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Indices, Mask
from models.shapes.curves import Curve, curves_among
from models.shapes.procrustes import (
    Components,
    align,
    best_exchanges,
    beyond_fence,
    find_mirrored,
    has_shape,
    principal_components,
    reflected,
)
from models.shapes.sliding import slide

LEAST_OBJECTS = LEAST_LANDMARKS = 3
EXPLAINED = 0.5  # of an outlier's squared distance, the most that exchanging two landmarks may leave


class TooFewShapes(ValueError):
    """The message says what is lacking, for the user."""


@dataclass(frozen=True)
class Morphospace:
    objects: Indices  # of those given, the ones that have a row in the arrays below
    landmarks: Indices  # of those given, the ones that were used
    mirrored: Mask  # (objects,), reflected before alignment
    sizes: Floats  # (objects,), centroid sizes in pixels
    as_marked: Floats  # (objects, landmarks, 2), aligned before any sliding
    aligned: Floats  # (objects, landmarks, 2)
    components: Components
    scores: Floats  # (objects, components)

    @property
    def departures(self) -> Floats:
        """(objects, landmarks): how far each point lies from the mean shape's."""
        return np.linalg.norm(self.aligned - self.components.mean, axis=2)

    @property
    def distances(self) -> Floats:
        """(objects,): Procrustes distances from the mean shape."""
        return np.linalg.norm(self.departures, axis=1)

    @property
    def outliers(self) -> Indices:
        """The rows beyond Tukey's upper fence of `distances`, farthest first."""
        distances = self.distances
        return np.argsort(-distances, kind="stable")[: beyond_fence(distances).sum()]

    def faults(self, rows: Indices) -> list[list[int]]:
        """For each of these, the landmark that is farthest off, or two that seem to be exchanged."""
        shapes, mean = self.as_marked[rows], self.as_marked.mean(axis=0)
        departures = np.linalg.norm(shapes - mean, axis=2)
        pairs, mended = best_exchanges(shapes, mean)
        exchanged = mended**2 < EXPLAINED * np.square(departures).sum(axis=1)
        farthest = self.departures[rows].argmax(axis=1).tolist()
        return [
            pair if is_exchanged else [far]
            for pair, is_exchanged, far in zip(pairs.tolist(), exchanged, farthest, strict=True)
        ]


def comparable(shapes: Floats) -> tuple[Indices, Indices]:
    """The objects and the landmarks that can be compared, of (objects, landmarks, 2) shapes.

    Landmarks that most objects lack are left out, and then the objects that still lack one.
    """
    landmarks = np.flatnonzero(2 * np.isfinite(shapes).all(axis=2).sum(axis=0) > len(shapes))
    objects = np.flatnonzero(has_shape(shapes[:, landmarks]))
    if len(objects) < LEAST_OBJECTS or len(landmarks) < LEAST_LANDMARKS:
        raise TooFewShapes(
            f"Comparing shapes takes {LEAST_OBJECTS} objects with the same {LEAST_LANDMARKS} landmarks or "
            f"more. There are {len(objects)} with {len(landmarks)}."
        )
    return objects, landmarks


def morphospace(
    shapes: Floats, reflect: bool | None = None, names: Sequence[str] = (), sliding: Sequence[Curve] = ()
) -> Morphospace:
    """Of those (objects, landmarks, 2) shapes that are `comparable`. Nothing is imputed.

    `reflect` says whether to mirror those of the rarer hand; by default they are if the hands are clearly
    two. The points of the curves in `sliding` slide, which takes the landmarks' `names`.

    >>> boxes = np.array([[[0, 0], [width, 0], [width, 1], [0, 1]] for width in (1, 1.1, 1.2, 1.3, 4)])
    >>> space = morphospace(boxes)
    >>> space.scores.shape, space.outliers.tolist()
    ((5, 4), [4])
    """
    objects, landmarks = comparable(shapes)
    shapes = shapes[objects][:, landmarks]
    mirrored = (
        np.zeros(len(shapes), bool) if reflect is False else find_mirrored(shapes, always=bool(reflect))
    )
    aligned = as_marked = align(reflected(shapes, mirrored))
    if sliding:
        kept = [names[index] for index in landmarks]
        aligned = slide(as_marked, kept, curves_among(sliding, kept))
    components = principal_components(aligned)
    sizes = np.linalg.norm(shapes - shapes.mean(axis=1, keepdims=True), axis=(1, 2))
    scores = components.scores(aligned)
    return Morphospace(objects, landmarks, mirrored, sizes, as_marked, aligned, components, scores)
