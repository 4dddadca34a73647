"""DNCC: normalised cross-correlation of images filtered by a difference of Gaussians."""

import cv2
import numpy as np

from models.arrays import Floats, Image

FINE, COARSE = 1.0, 3.0  # the two Gaussians' standard deviations, in pixels


def difference_of_gaussians(grey: Image) -> Floats:
    values = grey.astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), FINE) - cv2.GaussianBlur(values, (0, 0), COARSE)


def correlate(filtered: Floats, patch: Floats) -> Floats:
    """From -1 to 1, for the patch centred on each pixel. Its sides are odd. A flat patch matches nothing."""
    if patch.std() < 1e-3:
        return np.zeros_like(filtered)
    rows, columns = patch.shape[0] // 2, patch.shape[1] // 2
    padded = cv2.copyMakeBorder(filtered, rows, rows, columns, columns, cv2.BORDER_CONSTANT)
    return cv2.matchTemplate(padded, patch.astype(np.float32), cv2.TM_CCOEFF_NORMED)
