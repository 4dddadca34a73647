"""Hidden points that a labelling tool or its user left in a corner of the image."""

import numpy as np

from models.arrays import Floats, Mask

PARKED = 2.5  # pixels from a corner along each axis: (0, 0), (1, 1) and (-1, -1), whichever way y runs
FILLING = 0.05  # of the image's sides


def is_parked(objects: Floats, image_size: tuple[int, int]) -> Mask:
    """Which of (objects, landmarks, 2) points lie in a corner, in an image of this width and height.

    An object with points near several corners, such as a cropped page, truly reaches them.
    """
    size = np.array(image_size)
    corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * (size - 1)
    apart = np.abs(objects[:, :, None] - corners)
    reached = (apart <= np.maximum(FILLING * size, PARKED)).all(axis=-1).any(axis=1).sum(axis=-1)
    return np.asarray((apart <= PARKED).all(axis=-1).any(axis=-1) & (reached == 1)[:, None])
