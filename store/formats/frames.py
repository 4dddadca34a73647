"""The coordinates that other programs use, to and from pixels of the image as displayed."""

from enum import IntEnum

import numpy as np

from models.arrays import Floats

_DIGITS = 9  # hides the rounding error of a conversion
# By EXIF orientation: after any transposition, whether x and whether y is reversed.
_REVERSED = {2: (1, 0), 3: (1, 1), 4: (0, 1), 6: (1, 0), 7: (1, 1), 8: (0, 1)}
_TRANSPOSED = (5, 6, 7, 8)


class Frame(IntEnum):
    """The numbers are stored."""

    DISPLAYED = 0
    Y_UP = 1
    UNTURNED = 2  # the pixels as the file holds them, whatever its EXIF orientation
    UNTURNED_Y_UP = 3
    FRACTIONS = 4  # 0 to 1, from edge to edge


def to_displayed(points: Floats, frame: int, width: int, height: int, orientation: int = 1) -> Floats:
    """Points (..., 2) in `frame`, on an image whose displayed size is `width` by `height`."""
    if frame == Frame.FRACTIONS:
        return np.round(points * (width, height) - 0.5, _DIGITS)
    if frame == Frame.Y_UP:
        return flip_y(points, height)
    if frame == Frame.DISPLAYED:
        return points
    if frame == Frame.UNTURNED_Y_UP:
        points = flip_y(points, unturned_size(width, height, orientation)[1])
    return _reverse(points[..., ::-1] if orientation in _TRANSPOSED else points, width, height, orientation)


def ignoring_orientation(frame: Frame) -> Frame:
    return {Frame.DISPLAYED: Frame.UNTURNED, Frame.Y_UP: Frame.UNTURNED_Y_UP}.get(frame, frame)


def to_unturned(points: Floats, width: int, height: int, orientation: int) -> Floats:
    points = _reverse(points, width, height, orientation)
    return points[..., ::-1] if orientation in _TRANSPOSED else points


def unturned_size(width: int, height: int, orientation: int) -> tuple[int, int]:
    return (height, width) if orientation in _TRANSPOSED else (width, height)


def flip_y(points: Floats, height: int) -> Floats:
    """Between y down and y up, either way."""
    return np.round(points * (1, -1) + (0, height - 1), _DIGITS)


def _reverse(points: Floats, width: int, height: int, orientation: int) -> Floats:
    reversed_points = np.round((width - 1, height - 1) - points, _DIGITS)
    return np.where(_REVERSED.get(orientation, (0, 0)), reversed_points, points)
