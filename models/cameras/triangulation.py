"""Points in space from their pixels in several views."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from models.arrays import Floats, Mask
from models.cameras.camera import Camera

_LEAST_CONFIDENCE = 0.05  # a point that was given counts for something
_PARALLEL = 1e-9  # rays whose equations are this near to singular do not meet


class Triangulated(NamedTuple):
    points: Floats  # (..., 3), NaN unless two views agree
    used: Mask  # (cameras, ...): the views that were not dropped
    misfit: Floats  # (...): the sum of their squared errors in pixels, NaN with fewer than two


def triangulate(cameras: Sequence[Camera], sightings: Floats, tolerance: float = np.inf) -> Triangulated:
    """The points that best explain `sightings`, which is (cameras, ..., 3): x, y and confidence.

    A view weighs as the square of its confidence, and NaN is a point that it does not see. While leaving out
    one view lowers the squared errors by more than `tolerance` pixels, squared, that view is dropped. If the
    last two disagree by as much, nothing says which is right, and the point is missing.

    >>> lens = np.array([[500.0, 0, 320], [0, 500, 240], [0, 0, 1]])
    >>> rig = [Camera("", (640, 480), lens, np.zeros(5), np.zeros(3), np.array([x, 0.0, 0])) for x in (0, -1)]
    >>> triangulate(rig, np.array([[370, 290, 1.0], [270, 290, 1.0]])).points.round(3)
    array([0.5, 0.5, 5. ])
    """
    shape, flat = sightings.shape[1:-1], sightings.reshape(len(cameras), -1, 3)
    planes = np.stack([camera.planes(view[:, :2]) for camera, view in zip(cameras, flat, strict=True)])
    axes = np.array([camera.pose[2] for camera in cameras])
    trust = np.square(flat[..., 2].clip(_LEAST_CONFIDENCE, 1), dtype=float)
    points, used, misfit = _meet_all(planes, axes, trust, tolerance**2)
    return Triangulated(points.reshape(*shape, 3), used.reshape(len(cameras), *shape), misfit.reshape(shape))


def distances(cameras: Sequence[Camera], sightings: Floats, points: Floats) -> Floats:
    """(cameras, ...): how many pixels each sighting lies from where its camera would see the point."""
    off = np.stack([camera.project(points) for camera in cameras]) - sightings[..., :2]
    return np.sqrt(off[..., 0] ** 2 + off[..., 1] ** 2)


def reprojection_errors(cameras: Sequence[Camera], sightings: Floats, points: Floats, used: Mask) -> Floats:
    """(...): the mean distance in the views that were used."""
    with np.errstate(invalid="ignore"):
        return np.where(used, distances(cameras, sightings, points), 0).sum(axis=0) / used.sum(axis=0)


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "reassoc", "arcp"})
def _meet(planes: Floats, n: int, axes: Floats, weights: Floats) -> tuple[float, float, float, float, float]:
    """Point `n`, and its plain and its weighted sum of squared errors. A first solution gives the depths."""
    x = y = z = 0.0
    for again in range(2):
        xx = xy = xz = yy = yz = zz = xd = yd = zd = 0.0
        for view in range(len(weights)):
            weight = weights[view]
            if weight == 0:
                continue
            if again:
                weight /= (axes[view, 0] * x + axes[view, 1] * y + axes[view, 2] * z + axes[view, 3]) ** 2
            for row in range(2):
                a, b, c = planes[view, n, row, 0], planes[view, n, row, 1], planes[view, n, row, 2]
                d, wa, wb, wc = planes[view, n, row, 3], weight * a, weight * b, weight * c
                xx, xy, xz, yy, yz, zz = (
                    xx + wa * a,
                    xy + wa * b,
                    xz + wa * c,
                    yy + wb * b,
                    yz + wb * c,
                    zz + wc * c,
                )
                xd, yd, zd = xd - wa * d, yd - wb * d, zd - wc * d
        p, q, r = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
        s, volume = xy * xz - xx * yz, xx * p + xy * q + xz * r
        if not volume > _PARALLEL * (xx + yy + zz) ** 3:
            return np.nan, np.nan, np.nan, np.inf, np.inf
        x = (p * xd + q * yd + r * zd) / volume
        y = (q * xd + (xx * zz - xz * xz) * yd + s * zd) / volume
        z = (r * xd + s * yd + (xx * yy - xy * xy) * zd) / volume
    plain = weighted = 0.0
    for view in range(len(weights)):
        if weights[view] == 0:
            continue
        depth = axes[view, 0] * x + axes[view, 1] * y + axes[view, 2] * z + axes[view, 3]
        if not depth > 0:
            return np.nan, np.nan, np.nan, np.inf, np.inf
        for row in range(2):
            off = planes[view, n, row, 0] * x + planes[view, n, row, 1] * y + planes[view, n, row, 2] * z
            squared = ((off + planes[view, n, row, 3]) / depth) ** 2
            plain, weighted = plain + squared, weighted + weights[view] * squared
    return x, y, z, plain, weighted


@njit(cache=True, nogil=True, error_model="numpy")
def _meet_all(planes: Floats, axes: Floats, trust: Floats, limit: float) -> tuple[Floats, Mask, Floats]:
    views, count = trust.shape
    points, misfit = np.full((count, 3), np.nan), np.full(count, np.nan)
    used, weights = np.zeros((views, count), np.bool_), np.empty(views)
    for n in range(count):
        left = 0
        for view in range(views):
            sees = trust[view, n] > 0 and np.isfinite(planes[view, n, 0, 0])
            weights[view], left = trust[view, n] if sees else 0.0, left + sees
        if left < 2:
            continue
        fit = _meet(planes, n, axes, weights)
        while left > 2 and fit[3] > limit:
            worst, lowest, without = -1, np.inf, fit
            for view in range(views):
                weight = weights[view]
                if weight > 0:
                    weights[view] = 0
                    trial = _meet(planes, n, axes, weights)
                    weights[view] = weight
                    cost = trial[4] + weight * limit  # a sure view is dearer to drop
                    if cost < lowest:
                        worst, lowest, without = view, cost, trial
            if not fit[3] - without[3] > limit:
                break
            weights[worst], left, fit = 0, left - 1, without
        misfit[n] = fit[3]
        if np.isfinite(fit[3]) and (left > 2 or fit[3] <= limit):
            points[n, 0], points[n, 1], points[n, 2] = fit[:3]
            for view in range(views):
                used[view, n] = weights[view] > 0
    return points, used, misfit
