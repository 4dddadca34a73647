"""A collection of shapes seen as a whole: aligned, reduced to components, and searched for outliers."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Indices, Mask
from models.shapes.procrustes import (
    Components,
    align,
    find_mirrored,
    has_shape,
    principal_components,
    reflected,
)

LEAST_OBJECTS = LEAST_LANDMARKS = 3
FENCE = 1.5  # interquartile ranges above the upper quartile


class TooFewShapes(ValueError):
    """The message says what is lacking, for the user."""


@dataclass(frozen=True)
class Morphospace:
    objects: Indices  # of those given, the ones that have a row in the arrays below
    landmarks: Indices  # of those given, the ones that were used
    mirrored: Mask  # (objects,), reflected before alignment
    sizes: Floats  # (objects,), centroid sizes in pixels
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
        distances = self.distances.round(9)  # identical shapes differ by rounding
        lower, upper = np.percentile(distances, [25, 75])
        return np.argsort(-distances, kind="stable")[: np.sum(distances > upper + FENCE * (upper - lower))]


def morphospace(shapes: Floats, reflect: bool | None = None) -> Morphospace:
    """Of (objects, landmarks, 2) shapes, in which points may be missing. Nothing is imputed.

    Landmarks that most objects lack are left out, and then the objects that still lack one. `reflect` says
    whether to mirror those of the rarer hand; by default they are if the hands are clearly two.
    """
    landmarks = np.flatnonzero(2 * np.isfinite(shapes).all(axis=2).sum(axis=0) > len(shapes))
    objects = np.flatnonzero(has_shape(shapes[:, landmarks]))
    if len(objects) < LEAST_OBJECTS or len(landmarks) < LEAST_LANDMARKS:
        raise TooFewShapes(
            f"Comparing shapes takes {LEAST_OBJECTS} objects with the same {LEAST_LANDMARKS} landmarks or "
            f"more. There are {len(objects)} with {len(landmarks)}."
        )
    shapes = shapes[objects][:, landmarks]
    mirrored = (
        np.zeros(len(shapes), bool) if reflect is False else find_mirrored(shapes, always=bool(reflect))
    )
    aligned = align(reflected(shapes, mirrored))
    components = principal_components(aligned)
    sizes = np.linalg.norm(shapes - shapes.mean(axis=1, keepdims=True), axis=(1, 2))
    return Morphospace(objects, landmarks, mirrored, sizes, aligned, components, components.scores(aligned))
