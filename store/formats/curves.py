"""Traced curves as semilandmarks."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from models.arrays import Floats
from models.shapes.curves import Curve, spaced_along

SEMILANDMARKS = 10  # on each curve, unless the user says otherwise
MOST_SEMILANDMARKS = 200
_CURVE_POINT = re.compile(r"(curve\d+)_(\d{1,9})")
_CHORD = 8  # pixels. Shorter steps follow the staircase of a traced line, which is longer than the line.


def evenly_spaced(curve: Floats, count: int) -> Floats:
    """`count` points from end to end of the (n, 2) `curve`. All are NaN if any of it is missing."""
    if len(curve) < 2 or not np.isfinite(curve).all():
        return np.full((count, 2), np.nan)
    if np.abs(np.diff(curve, axis=0)).max() <= 1 and len(curve) > _CHORD * count:
        curve = np.vstack([curve[:-1:_CHORD], curve[-1]])
    return spaced_along(curve, count).round(3)


def numbered_curves(names: Mapping[str, str]) -> tuple[Curve, ...]:
    """By id, those whose points are called `curve1_01` and so on, or were at first. `names` is by id."""
    curves: dict[str, list[tuple[int, str]]] = {}
    for key, name in names.items():
        if match := _CURVE_POINT.fullmatch(name) or _CURVE_POINT.fullmatch(key):
            curves.setdefault(match[1], []).append((int(match[2]), key))
    return tuple(Curve(name, tuple(key for _, key in sorted(points))) for name, points in curves.items())


def counts_of(names: Sequence[str], curves: Sequence[Curve]) -> tuple[int, list[int]]:
    """How many fixed landmarks there are, and how many points on each curve."""
    counts = [len(curve.points) for curve in curves]
    return len(names) - sum(counts), counts
