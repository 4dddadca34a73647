"""The light and the camera of a set of pictures, to tell when others are unlike those of training."""

from collections.abc import Sequence

import cv2
import numpy as np

from models.arrays import Floats, Image
from models.geometry.pyramid import to_grey

# For each measure: what less and more of it are called, and the factor within which it is not worth a word.
_MEASURES = (
    ("darker", "brighter", 1.5),
    ("of lower contrast", "of higher contrast", 1.7),
    ("bluer", "redder", 1.25),
    ("more purple", "greener", 1.25),
    ("more blurred", None, 1.7),
    (None, "noisier", 2.5),
)


def conditions_of(image: Image) -> list[float]:
    """The logarithms of a picture's brightness, contrast, redness, greenness, sharpness and noise."""
    blue, green, red = np.resize(cv2.mean(image)[: 3 if image.ndim == 3 else 1], 3) + 4
    grey = to_grey(image)
    small = cv2.resize(grey, (256, 256), interpolation=cv2.INTER_AREA).astype(np.float32)
    smooth = cv2.GaussianBlur(small, (0, 0), 2)
    edges = [np.percentile(np.hypot(*np.gradient(each)), 99) + 0.1 for each in (small, smooth)]
    top, left = (max(0, side // 2 - 256) for side in grey.shape)
    grain = np.abs(cv2.Laplacian(grey[top : top + 512, left : left + 512], cv2.CV_32F))
    brightness = (blue + green + red) / 3
    measures = [brightness, small.std() + 1, red / blue, green / brightness, edges[0] / edges[1]]
    return np.log([*measures, np.median(grain) + 1]).round(3).tolist()


def differences(training: Sequence[Sequence[float]], others: Sequence[Sequence[float]]) -> list[str]:
    """In words, how most of some pictures lie beyond all those of training. Both are `conditions_of` each.

    >>> day = [conditions_of(np.full((9, 9), tone, np.uint8)) for tone in (150, 200)]
    >>> differences(day, [conditions_of(np.full((9, 9), 60, np.uint8))])
    ['darker']
    """
    if not len(training) or not len(others) or np.shape(training)[1:] != (len(_MEASURES),):
        return []
    usual: Floats = np.median(others, axis=0)
    shifts = usual - np.median(training, axis=0)
    beyond = (usual < np.min(training, axis=0)) | (usual > np.max(training, axis=0))
    words = [
        more if shift > 0 else less
        for (less, more, factor), shift, is_beyond in zip(_MEASURES, shifts, beyond, strict=True)
        if is_beyond and abs(shift) > np.log(factor)
    ]
    return [word for word in words if word]
