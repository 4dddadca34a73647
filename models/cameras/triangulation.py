"""Points in space from their pixels in several views."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models.arrays import Floats, Mask
from models.cameras.camera import Camera

_LEAST_CONFIDENCE = 0.05  # a point that was given counts for something


class Triangulated(NamedTuple):
    points: Floats  # (..., 3), NaN unless two views agree
    used: Mask  # (cameras, ...): the views that were not dropped
    misfit: Floats  # (...): the sum of their squared errors in pixels, NaN with fewer than two


def triangulate(cameras: Sequence[Camera], sightings: Floats, tolerance: float = np.inf) -> Triangulated:
    """The points that best explain `sightings`, which is (cameras, ..., 3): x, y and confidence.

    A view weighs as the square of its confidence, and NaN is a point that it does not see. While leaving out
    one view lowers the squared errors by more than `tolerance` pixels, squared, that view is dropped. If the
    last two disagree by as much, nothing says which is right, and the point is missing.

    >>> lens = np.array([[500.0, 0, 320], [0, 500, 240], [0, 0, 1]])
    >>> rig = [Camera("", (640, 480), lens, np.zeros(5), np.zeros(3), np.array([x, 0.0, 0])) for x in (0, -1)]
    >>> triangulate(rig, np.array([[370, 290, 1.0], [270, 290, 1.0]])).points.round(3)
    array([0.5, 0.5, 5. ])
    """
    from models.cameras.kernels import meet_all

    shape, flat = sightings.shape[1:-1], sightings.reshape(len(cameras), -1, 3)
    planes = np.stack([camera.planes(view[:, :2]) for camera, view in zip(cameras, flat, strict=True)])
    axes = np.array([camera.pose[2] for camera in cameras])
    trust = np.square(flat[..., 2].clip(_LEAST_CONFIDENCE, 1), dtype=float, order="C")
    points, used, misfit = meet_all(planes, axes, trust, tolerance**2)
    return Triangulated(points.reshape(*shape, 3), used.reshape(len(cameras), *shape), misfit.reshape(shape))


def distances(cameras: Sequence[Camera], sightings: Floats, points: Floats) -> Floats:
    """(cameras, ...): how many pixels each sighting lies from where its camera would see the point."""
    off = np.stack([camera.project(points) for camera in cameras]) - sightings[..., :2]
    return np.sqrt(off[..., 0] ** 2 + off[..., 1] ** 2)


def reprojection_errors(cameras: Sequence[Camera], sightings: Floats, points: Floats, used: Mask) -> Floats:
    """(...): the mean distance in the views that were used."""
    with np.errstate(invalid="ignore"):
        return np.where(used, distances(cameras, sightings, points), 0).sum(axis=0) / used.sum(axis=0)
