"""The axes along which samples vary most, for a space in which random patches are white."""

import numpy as np

from models.arrays import Floats


def main_axes(samples: Floats, count: int, shrinkage: float = 0.3) -> tuple[Floats, Floats]:
    """Of (n, length) samples about zero: the `count` greatest variances, and their (length, count) axes.

    Each variance has `shrinkage` times the mean of all added, so that whitening does not blow up noise.
    """
    variances, axes = np.linalg.eigh(samples.T @ samples / len(samples))
    return (variances.clip(0) + shrinkage * variances.mean() + 1e-5)[-count:], axes[:, -count:]
