"""Array types. Points are (x, y) in pixels: x right, y down, (0, 0) the centre of the top-left pixel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Image = NDArray[Any]  # uint8, (height, width) grey or (height, width, 3) BGR
Floats = NDArray[Any]
Complexes = NDArray[Any]
Indices = NDArray[Any]
Mask = NDArray[np.bool_]


def require_shape(name: str, array: NDArray[Any], *shape: int | None) -> None:
    """Refuse a stored array that is not finite or not of `shape`, in which None is any length.

    Models arrive from outside, and compiled kernels do not check their indices.
    """
    fits = array.ndim == len(shape) and all(n in (None, m) for n, m in zip(shape, array.shape, strict=True))
    if not fits:
        raise ValueError(f"{name} has shape {array.shape}, not {shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} is not finite")


def require_range(name: str, value: float | NDArray[Any], low: float, high: float | NDArray[Any]) -> None:
    """Refuse a stored value that would let a model claim unbounded time or memory."""
    if not np.all((low <= value) & (value <= high)):
        raise ValueError(f"{name} is outside {low} to {high}")
