"""Non-maximum suppression of points."""

import math

import numpy as np

from models.arrays import Floats, Indices
from models.kernels import kernel


@kernel("i8[::1](f8[:, :], f8[:], i8)")
def first_apart(places: Floats, radii: Floats, count: int) -> Indices:
    """Indices of the first `count` of (n, 2) places that lie beyond the (n,) radii of those before them."""
    kept, taken = np.empty(min(count, len(places)), np.int64), 0
    for index in range(len(places)):
        if taken == len(kept):
            break
        for other in kept[:taken]:
            gap = math.hypot(places[index, 0] - places[other, 0], places[index, 1] - places[other, 1])
            if gap < min(radii[index], radii[other]):
                break
        else:
            kept[taken] = index
            taken += 1
    return kept[:taken]
