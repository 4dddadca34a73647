"""A calibrated camera, with OpenCV's conventions and its two models of a lens."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit

from models.arrays import Floats

MOST_COEFFICIENTS = 8  # k1, k2, p1, p2, k3, k4, k5, k6
_NEWTON_STEPS = 12
_NEAR_ENOUGH = 0.01  # pixels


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
        flat = np.ascontiguousarray(points, float).reshape(-1, 3)
        return _project(self._lens, self.pose, flat).reshape(*points.shape[:-1], 2)

    def planes(self, pixels: Floats) -> Floats:
        """(..., 2, 4): two planes that meet in the ray of each of the (..., 2) pixels.

        Applied to a point near the ray and divided by its depth, they give how far it is off, in pixels.
        They are NaN for a pixel so far out that the lens's formula does not reach it.
        """
        flat = np.ascontiguousarray(pixels, float).reshape(-1, 2)
        return _planes(self._lens, self.pose, flat).reshape(*pixels.shape[:-1], 2, 4)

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


@njit(inline="always", error_model="numpy")
def _through(lens: Floats, x: float, y: float) -> tuple[float, float, float, float, float, float]:
    """The pixel of the direction (x, y, 1), and its derivatives row by row."""
    fx, fy, r2 = lens[0], lens[1], x * x + y * y + 1e-18
    if lens[4]:
        r, p1, p2 = math.sqrt(r2), 0.0, 0.0
        angle = math.atan(r)
        a2 = angle * angle
        gain = angle * (1 + a2 * (lens[5] + a2 * (lens[6] + a2 * (lens[7] + a2 * lens[8])))) / r
        growth = 1 + a2 * (3 * lens[5] + a2 * (5 * lens[6] + a2 * (7 * lens[7] + a2 * 9 * lens[8])))
        slope = (growth / (1 + r2) - gain) / r2
    else:
        p1, p2 = lens[7], lens[8]
        below = 1 / (1 + r2 * (lens[10] + r2 * (lens[11] + r2 * lens[12])))
        gain = (1 + r2 * (lens[5] + r2 * (lens[6] + r2 * lens[9]))) * below
        rise = lens[5] + r2 * (2 * lens[6] + r2 * 3 * lens[9])
        slope = 2 * (rise - gain * (lens[10] + r2 * (2 * lens[11] + r2 * 3 * lens[12]))) * below
    cross = slope * x * y + 2 * (p1 * x + p2 * y)
    return (
        fx * (gain * x + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)) + lens[2],
        fy * (gain * y + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)) + lens[3],
        fx * (gain + slope * x * x + 2 * p1 * y + 6 * p2 * x),
        fx * cross,
        fy * cross,
        fy * (gain + slope * y * y + 2 * p2 * x + 6 * p1 * y),
    )


@njit(cache=True, nogil=True, error_model="numpy")
def _project(lens: Floats, pose: Floats, points: Floats) -> Floats:
    pixels = np.full((len(points), 2), np.nan)
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        across = pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3]
        down = pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + pose[1, 3]
        depth = pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3]
        if depth > 0:
            pixels[n, 0], pixels[n, 1] = _through(lens, across / depth, down / depth)[:2]
    return pixels


@njit(cache=True, nogil=True, error_model="numpy")
def _planes(lens: Floats, pose: Floats, pixels: Floats) -> Floats:
    planes = np.full((len(pixels), 2, 4), np.nan)
    for n in range(len(pixels)):
        x, y = (pixels[n, 0] - lens[2]) / lens[0], (pixels[n, 1] - lens[3]) / lens[1]
        for _ in range(_NEWTON_STEPS):
            u, v, a, b, c, d = _through(lens, x, y)
            u, v, area = u - pixels[n, 0], v - pixels[n, 1], a * d - b * c
            if not (area > 0 and a > 0):  # missing, or past where the formula folds back
                break
            x, y = x - (d * u - b * v) / area, y - (a * v - c * u) / area
            if abs(u) + abs(v) < _NEAR_ENOUGH:  # the step just taken squares the error
                for k in range(4):
                    across, down = pose[0, k] - x * pose[2, k], pose[1, k] - y * pose[2, k]
                    planes[n, 0, k], planes[n, 1, k] = a * across + b * down, c * across + d * down
                break
    return planes
