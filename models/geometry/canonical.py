"""The canonical object space: Algorithm 1 of Kamarainen and Ilonen."""

import numpy as np

from models.arrays import Floats
from models.geometry.transforms import (
    DegenerateError,
    TransformKind,
    apply,
    estimate,
    is_marked,
    rotation_of,
    similarity,
    span_of,
)


def canonical_shape(
    shapes: Floats,
    kind: TransformKind,
    rng: np.random.Generator,
    *,
    passes: int = 3,  # the paper makes one; more remove the seed's own shape from the mean
) -> Floats:
    """The mean of (objects, landmarks, 2) shapes: centred, of span 1, and turned as they are on average.

    Points may be missing. A landmark that no usable shape marks is missing from the result.
    """
    counts = is_marked(shapes).sum(axis=1)
    space = shapes[rng.choice(np.flatnonzero(counts == counts.max()))]
    for _ in range(passes):
        total, seen = np.zeros_like(space), np.zeros((len(space), 1))
        for shape in shapes:
            try:
                aligned = apply(estimate(shape, space, kind), shape)
            except DegenerateError:
                continue
            total += np.nan_to_num(aligned)
            seen += is_marked(aligned)[:, None]
            space = np.where(seen > 0, total / np.maximum(seen, 1), space)
    return turned_like((space - np.nanmean(space, axis=0)) / span_of(space), shapes)


def turned_like(space: Floats, shapes: Floats) -> Floats:
    """A centred (landmarks, 2) shape, at the mean rotation of the (objects, landmarks, 2) `shapes`."""
    usable = [shape for shape in shapes if span_of(np.where(np.isnan(space), np.nan, shape)) > 0]
    turns = np.radians([rotation_of(estimate(space, shape)) for shape in usable])
    return apply(similarity(degrees=np.degrees(np.angle(np.exp(1j * turns).sum()))), space)
