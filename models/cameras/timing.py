"""Finding videos that are some frames out of step with the others."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from models.arrays import Floats, Indices
from models.cameras.agreement import GROSS
from models.cameras.camera import LEAST_NOISE, Camera, epipolar_gaps

MOST_LAG = 30  # frames, either way
_LAGS = np.arange(-MOST_LAG, MOST_LAG + 1)
_STRIDE = 4  # frames over which a gap's change is taken
_LEAST_GAIN = 0.04  # as a share of the gaps
_SIGNIFICANT = 6  # standard errors
_FEWEST_FRAMES = 12


def find_lags(cameras: Sequence[Camera], sightings: Floats) -> Indices:
    """For each view, what to add to a frame's number to get its own frame of that moment. Most have 0.

    `sightings` is (cameras, frames, points, 3). Out of step, the rays of a moving point miss each other.
    """
    rays = [camera.rays(view[..., :2]) for camera, view in zip(cameras, sightings, strict=True)]
    lags = np.zeros(len(cameras), int)
    for _ in cameras:
        moments = np.zeros((len(cameras), len(_LAGS), 3))
        for a, b in combinations(range(len(cameras)), 2):
            pair = _gains(cameras[a], cameras[b], shifted(rays[a], lags[a]), shifted(rays[b], lags[b]))
            moments[a] += pair[::-1]
            moments[b] += pair
        count, total, squares = np.moveaxis(moments, 2, 0)
        gains = np.where(total > _SIGNIFICANT * np.sqrt(squares), total / count.clip(1), 0)
        # Of equals, as in a gait that repeats, the smallest shift wins, and the first view stays.
        gains *= (1 - 0.003 * np.abs(_LAGS)) * (1 + 1e-6 * np.arange(len(cameras))[:, None])
        view, best = np.unravel_index(gains.argmax(), gains.shape)
        if gains[view, best] < _LEAST_GAIN:
            break
        lags[view] += _LAGS[best]
    return lags - max(lags, key=lags.tolist().count)


def shifted(values: Floats, lag: int) -> Floats:
    """Row `n` is what was row `n + lag`, or NaN."""
    result = np.full_like(values, np.nan)
    count = max(0, len(values) - abs(lag))
    result[max(0, -lag) :][:count] = values[max(0, lag) :][:count]
    return result


def _gains(first: Camera, second: Camera, rays: Floats, others: Floats) -> Floats:
    """(lags, 3): how much the gaps shrink with each lag of the second view: count, sum and sum of squares.

    A tracker puts a landmark a little to one side in each view. That leaves a steady gap, beside which a lag
    would not show, so the gap's change counts as much as its size.
    """

    def badness(lag: int) -> Floats:
        gaps = epipolar_gaps(first, second, rays, shifted(others, lag)).astype(np.float32)
        return np.abs([gaps, gaps - shifted(gaps, _STRIDE)]).clip(LEAST_NOISE, GROSS * max(first.size))

    now, moments = badness(0), np.zeros((len(_LAGS), 3))
    if not (known := np.isfinite(now[1])).any():
        return moments
    usual = now[:, known].mean(axis=1)[:, None, None]
    for row, lag in zip(moments, _LAGS.tolist(), strict=True):
        gained = ((now - badness(lag)) / usual).mean(axis=0)
        if (finite := np.isfinite(gained)).any(axis=1).sum() >= _FEWEST_FRAMES:
            values = gained[finite]
            row[:] = len(values), values.sum(), values @ values
    return moments
