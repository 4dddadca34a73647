"""Traced curves as semilandmarks."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from models.arrays import Floats

SEMILANDMARKS = 10  # on each curve, unless the user says otherwise
_CURVE_POINT = re.compile(r"curve\d+_\d+")
_CHORD = 8  # pixels. Shorter steps follow the staircase of a traced line, which is longer than the line.


def evenly_spaced(curve: Floats, count: int) -> Floats:
    """`count` points from end to end of the (n, 2) `curve`. All are NaN if any of it is missing."""
    if len(curve) < 2 or not np.isfinite(curve).all():
        return np.full((count, 2), np.nan)
    if np.abs(np.diff(curve, axis=0)).max() <= 1 and len(curve) > _CHORD * count:
        curve = np.vstack([curve[:-1:_CHORD], curve[-1]])
    travelled = np.r_[0, np.linalg.norm(np.diff(curve, axis=0), axis=1).cumsum()]
    stops = np.linspace(0, travelled[-1], count)
    return np.column_stack([np.interp(stops, travelled, axis) for axis in curve.T]).round(3)


def split_into_curves(names: Sequence[str]) -> tuple[int, list[int]]:
    """How many fixed landmarks there are, and how many points on each curve after them."""
    fixed = max(
        (index + 1 for index, name in enumerate(names) if not _CURVE_POINT.fullmatch(name)), default=0
    )
    return fixed, list(Counter(name.partition("_")[0] for name in names[fixed:]).values())
