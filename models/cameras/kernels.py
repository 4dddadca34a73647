"""The compiled loops of cameras. Importing them takes a while, so it waits for their first use.

A lens is fx, fy, cx, cy, whether it is a fisheye, and eight coefficients. A pose is (3, 4).
"""

import math

import numpy as np
from numba import njit

from models.arrays import Floats, Mask

_NEWTON_STEPS = 12
_NEAR_ENOUGH = 0.01  # pixels
_PARALLEL = 1e-9  # rays whose equations are this near to singular do not meet


@njit(inline="always", error_model="numpy")
def _through(lens: Floats, x: float, y: float) -> tuple[float, float, float, float, float, float]:
    """The pixel of the direction (x, y, 1), and its derivatives row by row."""
    fx, fy, r2 = lens[0], lens[1], x * x + y * y + 1e-18
    if lens[4]:
        r, p1, p2 = math.sqrt(r2), 0.0, 0.0
        angle = math.atan(r)
        a2 = angle * angle
        gain = angle * (1 + a2 * (lens[5] + a2 * (lens[6] + a2 * (lens[7] + a2 * lens[8])))) / r
        growth = 1 + a2 * (3 * lens[5] + a2 * (5 * lens[6] + a2 * (7 * lens[7] + a2 * 9 * lens[8])))
        slope = (growth / (1 + r2) - gain) / r2
    else:
        p1, p2 = lens[7], lens[8]
        below = 1 / (1 + r2 * (lens[10] + r2 * (lens[11] + r2 * lens[12])))
        gain = (1 + r2 * (lens[5] + r2 * (lens[6] + r2 * lens[9]))) * below
        rise = lens[5] + r2 * (2 * lens[6] + r2 * 3 * lens[9])
        slope = 2 * (rise - gain * (lens[10] + r2 * (2 * lens[11] + r2 * 3 * lens[12]))) * below
    cross = slope * x * y + 2 * (p1 * x + p2 * y)
    return (
        fx * (gain * x + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)) + lens[2],
        fy * (gain * y + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)) + lens[3],
        fx * (gain + slope * x * x + 2 * p1 * y + 6 * p2 * x),
        fx * cross,
        fy * cross,
        fy * (gain + slope * y * y + 2 * p2 * x + 6 * p1 * y),
    )


@njit("(f8[::1], f8[:, :], f8[:, ::1])", cache=True, nogil=True, error_model="numpy")
def project(lens: Floats, pose: Floats, points: Floats) -> Floats:
    pixels = np.full((len(points), 2), np.nan)
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        across = pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3]
        down = pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + pose[1, 3]
        depth = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3]
        if depth > 0:
            pixels[n, 0], pixels[n, 1] = _through(lens, across / depth, down / depth)[:2]
    return pixels


@njit("(f8[::1], f8[:, :], f8[:, ::1])", cache=True, nogil=True, error_model="numpy")
def ray_planes(lens: Floats, pose: Floats, pixels: Floats) -> Floats:
    planes = np.full((len(pixels), 2, 4), np.nan)
    for n in range(len(pixels)):
        x, y = (pixels[n, 0] - lens[2]) / lens[0], (pixels[n, 1] - lens[3]) / lens[1]
        for _ in range(_NEWTON_STEPS):
            u, v, a, b, c, d = _through(lens, x, y)
            u, v, area = u - pixels[n, 0], v - pixels[n, 1], a * d - b * c
            if not (area > 0 and a > 0):  # missing, or past where the formula folds back
                break
            x, y = x - (d * u - b * v) / area, y - (a * v - c * u) / area
            if abs(u) + abs(v) < _NEAR_ENOUGH:  # the step just taken squares the error
                for k in range(4):
                    across, down = pose[0, k] - x * pose[2, k], pose[1, k] - y * pose[2, k]
                    planes[n, 0, k], planes[n, 1, k] = a * across + b * down, c * across + d * down
                break
    return planes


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


@njit("(f8[:, :, :, ::1], f8[:, ::1], f8[:, ::1], f8)", cache=True, nogil=True, error_model="numpy")
def meet_all(planes: Floats, axes: Floats, trust: Floats, limit: float) -> tuple[Floats, Mask, Floats]:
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
