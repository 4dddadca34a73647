"""Smoothing the paths of landmarks through time."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from models.arrays import Floats

_RIDGE = 1e-6  # on slope and curvature, which one or two points do not decide


def smooth_paths(times: Floats, points: Floats, weights: Floats, window: int) -> Floats:
    """Savitzky-Golay for uneven times and gaps: each point goes onto a parabola through its neighbours.

    `times` is (frames,), `points` (frames, ..., 2) and `weights` (frames, ...). `window` is an odd number of
    frames. A point of weight 0 is neither used nor moved.
    """

    def windows(values: Floats) -> Floats:
        padding = [(window // 2, window // 2)] + [(0, 0)] * (values.ndim - 1)
        return sliding_window_view(np.pad(values, padding), window, axis=0)

    offsets = (windows(times) - times[:, None]) * windows(np.ones(len(times)))
    powers = (offsets / (np.abs(offsets).max(axis=1, keepdims=True) + 1e-12))[..., None] ** np.arange(3)
    used = weights[..., None] > 0
    normal = np.einsum("f...w,fwij->f...ij", windows(weights), powers[..., None] * powers[..., None, :])
    moments = np.einsum("f...cw,fwi->f...ic", windows(np.where(used, points * weights[..., None], 0)), powers)
    ridge = np.where(used[..., None], _RIDGE * weights[..., None, None] * np.diag([0, 1, 1]), np.eye(3))
    return np.where(used, np.linalg.solve(normal + ridge, moments)[..., 0, :], points)
