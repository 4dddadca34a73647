"""Weights as small integers."""

import numpy as np

from models.arrays import Floats, Indices

# Processors without VNNI add two products of a byte and a weight in 16 bits. With weights up to 64 that
# never overflows, so every processor gives the same answer.
LARGEST_WEIGHT = 64


def quantised(weights: Floats) -> tuple[Indices, Floats]:
    """(outputs, ...) weights as int8, and the (outputs,) float32 steps that those count."""
    rows = weights.reshape(len(weights), -1).astype(np.float32, copy=False)
    steps = np.maximum(np.abs(rows).max(axis=1), 1e-6) / np.float32(LARGEST_WEIGHT)
    return np.rint(rows / steps[:, None]).astype(np.int8).reshape(weights.shape), steps
