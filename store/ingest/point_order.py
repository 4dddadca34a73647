"""Tells from a file's points which of several orders of landmarks they follow, where that is beyond doubt.

Points are x + iy, NaN where missing. `orders` is (orders, columns): the slot that each column would fill.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats, Indices

Points = NDArray[np.complex128]

_CLICK = 0.002  # spans: the error of a click, below which distances mean nothing
_ONE_SIDED = 0.1  # spans: what a point counts as that only one side has
_SAME_OBJECT = 0.05  # spans
_CLEARLY_NEARER = 3
_ENOUGH_SHAPES = 8  # with fewer, the set shows little of how its objects vary, so more is asked
_MOST = 0.75  # of the objects


def order_by_labels(pairs: Sequence[tuple[Points, Points]], orders: Indices) -> int | None:
    """Each pair is an object's (columns,), and the (objects, slots) that its image has or had."""
    misfits = [_misfits(points, known[:, orders], orders).min(axis=0) for points, known in pairs]
    votes = {_vote(each, _CLEARLY_NEARER) for each in misfits if each.min() < _SAME_OBJECT} - {None}
    return votes.pop() if len(votes) == 1 else None


def order_by_shape(objects: Points, shapes: Points, orders: Indices) -> int | None:
    """`objects` (objects, columns) are the file's, and `shapes` (shapes, slots) the set's."""
    return _agreed([_shape_vote(points, shapes, orders) for points in objects], _MOST)


def shapes_tell_orders_apart(shapes: Points, orders: Indices) -> bool:
    """Whether each of the set's own objects, written in each order, would be read right by the others."""
    if len(shapes) < 2:
        return len(shapes) == 1
    for right, order in enumerate(orders):
        others = (np.delete(shapes, place, axis=0) for place in range(len(shapes)))
        votes = [_shape_vote(each[order], rest, orders) for each, rest in zip(shapes, others, strict=True)]
        if _agreed(votes, _MOST) != right:
            return False
    return True


def _shape_vote(points: Points, shapes: Points, orders: Indices) -> int | None:
    """A mirror image counts as the same shape, so left and right are never told by it."""
    known = shapes[:, orders]
    misfits = np.minimum(
        *(_misfits(_aligned(each, known), known, orders) for each in (points, points.conj()))
    )
    margin = _CLEARLY_NEARER * max(1, _ENOUGH_SHAPES / len(shapes))
    return _vote(np.median(misfits, axis=0), margin)


def _vote(misfits: Floats, margin: float) -> int | None:
    best, next_best = np.sort(misfits)[:2] + _CLICK
    return int(misfits.argmin()) if next_best > margin * best else None


def _agreed(votes: Sequence[int | None], share: float) -> int | None:
    cast = [vote for vote in votes if vote is not None]
    return cast[0] if len(set(cast)) == 1 and len(cast) >= share * len(votes) else None


def _misfits(points: Points, known: Points, orders: Indices) -> Floats:
    """(objects, orders): the mean distance in spans, over the columns on which the orders differ."""
    placed = np.isfinite(known)
    spans = 2 * np.abs(_centred(known, placed)[0]).max(axis=-1, keepdims=True)
    distances = np.nan_to_num(np.abs(points - known) / np.maximum(spans, 1), nan=_ONE_SIDED)
    counted = (placed | np.isfinite(points)) & (orders != orders[0]).any(axis=0)
    counts = counted.sum(axis=-1)
    return np.where(counts, (distances * counted).sum(axis=-1) / np.maximum(counts, 1), _ONE_SIDED)


def _aligned(points: Points, shapes: Points) -> Points:
    """`points` moved, turned and scaled onto each of `shapes`. NaN where too few are shared."""
    shared = np.isfinite(points) & np.isfinite(shapes)
    (source, ours), (target, theirs) = _centred(points, shared), _centred(shapes, shared)
    with np.errstate(invalid="ignore", divide="ignore"):
        turn = (source.conj() * target).sum(-1, keepdims=True) / (abs(source) ** 2).sum(-1, keepdims=True)
        return np.where(shared.sum(axis=-1, keepdims=True) > 2, (points - ours) * turn + theirs, np.nan)


def _centred(points: Points, used: NDArray[np.bool_]) -> tuple[Points, Points]:
    """Those that are `used` about their centre, with 0 for the others; and that centre."""
    centre = np.where(used, points, 0).sum(-1, keepdims=True) / np.maximum(used.sum(-1, keepdims=True), 1)
    return np.where(used, points - centre, 0), centre
