"""Weights as small integers."""

import numpy as np

from models.arrays import Floats, Indices

# Processors without VNNI add two products of a byte and a weight in 16 bits. With weights up to 64 that
# never overflows, so every processor gives the same answer.
LARGEST_WEIGHT = 64


def quantised(weights: Floats, carrying: bool = False) -> tuple[Indices, Floats]:
    """(outputs, ...) weights as int8, and the (outputs,) float32 steps that those count.

    With `carrying`, each weight makes up for the rounding of the one before. That pays where they meet
    much the same input, as neighbours in a kernel do.
    """
    rows = weights.reshape(len(weights), -1).astype(np.float32, copy=False)
    steps = np.maximum(np.abs(rows).max(axis=1), 1e-6) / np.float32(LARGEST_WEIGHT - carrying)
    exact = rows / steps[:, None]
    counts = np.diff(np.rint(np.cumsum(exact, 1, float)), prepend=0) if carrying else np.rint(exact)
    return counts.astype(np.int8).reshape(weights.shape), steps
