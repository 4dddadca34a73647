"""DNCC: normalised cross-correlation of images filtered by a difference of Gaussians."""

import cv2
import numpy as np

from models.arrays import Floats, Image


def difference_of_gaussians(grey: Image, fine: float = 1.0, coarse: float = 3.0) -> Floats:
    """`fine` and `coarse` are their standard deviations, in pixels."""
    values = grey.astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), fine) - cv2.GaussianBlur(values, (0, 0), coarse)


def correlate(filtered: Floats, patch: Floats) -> Floats:
    """From -1 to 1, for the patch centred on each pixel. Its sides are odd. A flat patch matches nothing."""
    if patch.std() < 1e-3:
        return np.zeros_like(filtered)
    rows, columns = patch.shape[0] // 2, patch.shape[1] // 2
    padded = cv2.copyMakeBorder(filtered, rows, rows, columns, columns, cv2.BORDER_CONSTANT)
    return cv2.matchTemplate(padded, patch.astype(np.float32), cv2.TM_CCOEFF_NORMED)
