"""A calibrated camera, with OpenCV's conventions and its two models of a lens."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats

MOST_COEFFICIENTS = 8  # k1, k2, p1, p2, k3, k4, k5, k6
LEAST_NOISE = 0.1  # pixels, below which an error is no better for being smaller
STRAY = 5  # times the noise, from which an error is something else


class RigError(ValueError):
    """A fault in the cameras or in what they saw, which the user can mend."""


@dataclass(frozen=True, eq=False)
class Camera:
    name: str
    size: tuple[int, int]  # width, height
    matrix: Floats  # (3, 3)
    distortions: Floats
    rotation: Floats  # (3,) Rodrigues' vector. With the translation, it takes the world into the camera.
    translation: Floats
    fisheye: bool = False

    @cached_property
    def pose(self) -> Floats:
        """(3, 4)"""
        import cv2

        return np.column_stack([cv2.Rodrigues(self.rotation)[0], self.translation])

    @property
    def centre(self) -> Floats:
        return -self.pose[:, :3].T @ self.translation

    @cached_property
    def _lens(self) -> Floats:
        coefficients = np.pad(self.distortions, (0, MOST_COEFFICIENTS - len(self.distortions)))
        return np.array([*self.matrix[[0, 1, 0, 1], [0, 1, 2, 2]], self.fisheye, *coefficients], float)

    def project(self, points: Floats) -> Floats:
        """(..., 3) points of the world as (..., 2) pixels, NaN for those behind the camera."""
        from models.cameras.kernels import project

        flat = np.ascontiguousarray(points, float).reshape(-1, 3)
        return project(self._lens, self.pose, flat).reshape(*points.shape[:-1], 2)

    def planes(self, pixels: Floats) -> Floats:
        """(..., 2, 4): two planes that meet in the ray of each of the (..., 2) pixels.

        Applied to a point near the ray and divided by its depth, they give how far it is off, in pixels.
        They are NaN for a pixel so far out that the lens's formula does not reach it.
        """
        from models.cameras.kernels import ray_planes

        flat = np.ascontiguousarray(pixels, float).reshape(-1, 2)
        return ray_planes(self._lens, self.pose, flat).reshape(*pixels.shape[:-1], 2, 4)

    def rays(self, pixels: Floats) -> Floats:
        """(..., 3): the direction in the world of each of the (..., 2) pixels."""
        normals = self.planes(pixels)[..., :3]
        rays = np.cross(normals[..., 0, :], normals[..., 1, :])
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)


def epipolar_gaps(first: Camera, second: Camera, rays: Floats, others: Floats) -> Floats:
    """By about how many pixels the (..., 3) rays of two cameras miss each other, with a sign."""
    base = second.centre - first.centre
    with np.errstate(invalid="ignore", divide="ignore"):
        across = np.cross(np.eye(3), base)
        own, other = rays @ across / second.matrix[0, 0], others @ across / first.matrix[0, 0]
        spread = np.einsum("...i,...i", own, own) + np.einsum("...i,...i", other, other)
        return np.einsum("...i,...i", own, others) * second.matrix[0, 0] / np.sqrt(spread)
