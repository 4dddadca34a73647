"""Whether two labels mark different objects, or one object twice."""

import numpy as np

from models.arrays import Floats


def lie_apart(first: Floats, second: Floats) -> bool:
    """Each is (landmarks, 2), with some point placed. One point does not show how large an object is.

    Medians keep the points of a ruler, which two objects in a scan may share, from deciding.
    """
    shapes = [points[np.isfinite(points[:, 0])] for points in (first, second)]
    if min(map(len, shapes)) < 2:
        return False
    centres = [np.median(shape, axis=0) for shape in shapes]
    radii = [np.median(np.linalg.norm(shape - np.median(shape, axis=0), axis=1)) for shape in shapes]
    return bool(np.linalg.norm(centres[0] - centres[1]) > max(radii))
