"""Keeping the limbs of an animal at one length through a recording."""

import numpy as np

from models.arrays import Floats, Indices


def limb_lengths(points: Floats, limbs: Indices) -> Floats:
    """(animals, limbs) medians, from (frames, animals, landmarks, 3) points and (limbs, 2) landmarks."""
    lengths = np.linalg.norm(points[:, :, limbs[:, 0]] - points[:, :, limbs[:, 1]], axis=3)
    return np.ma.median(np.ma.masked_invalid(lengths), axis=0).filled(np.nan)


def steadied(points: Floats, weights: Floats, limbs: Indices, lengths: Floats, *, sweeps: int = 30) -> Floats:
    """The points moved along their limbs until those have their lengths. The less sure end gives way more.

    `weights` is (frames, animals, landmarks). A limb with a missing end is left alone.
    """
    points, give = points.copy(), 1 / np.maximum(weights, 1e-9)
    with np.errstate(invalid="ignore", divide="ignore"):
        for _ in range(sweeps):
            for (a, b), length in zip(limbs, lengths.T, strict=True):
                limb = points[:, :, b] - points[:, :, a]
                excess = np.nan_to_num(limb * (1 - length / np.linalg.norm(limb, axis=2))[..., None])
                share = (give[:, :, a] / (give[:, :, a] + give[:, :, b]))[..., None]
                points[:, :, a] += share * excess
                points[:, :, b] -= (1 - share) * excess
    return points
