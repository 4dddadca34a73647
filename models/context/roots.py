"""A root as it is reported. Its pose leads from units about its centre, upright as drawn, to the image."""

import numpy as np

from models.arrays import Floats
from models.detection import Box, Detection, Explanation
from models.geometry.transforms import is_mirroring, rotation_of, scale_of


def box_at(pose: Floats, size: Floats, centre: Floats | None = None) -> Box:
    """A box of (2,) `size` units, at the root of a 3x3 `pose` or at another (2,) `centre` in the image."""
    (x, y), (width, height) = pose[:2, 2] if centre is None else centre, size * scale_of(pose)
    return Box(float(x), float(y), float(width), float(height), rotation_of(pose))


def root_detection(
    pose: Floats, size: Floats, confidence: float, in_place: float, explanation: Explanation | None
) -> Detection:
    """A root of (2,) `size` in units at a 3x3 `pose`. `in_place` is its one landmark's confidence."""
    mirrored = is_mirroring(pose)
    return Detection(
        confidence,
        mirrored,
        box_at(pose, size),
        pose[None, :2, 2],
        np.array([in_place]),
        np.ones(1, bool),
        explanation,
    )
