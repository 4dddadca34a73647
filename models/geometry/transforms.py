"""Plane transforms from point correspondences, as 3x3 matrices that act on columns (x, y, 1)."""

import math
from typing import Literal

import numpy as np

from models.arrays import Floats, Mask

TransformKind = Literal["isometry", "similarity", "affinity", "homography"]
POINTS_NEEDED: dict[TransformKind, int] = {"isometry": 2, "similarity": 2, "affinity": 3, "homography": 4}
FLIP = np.diag([-1.0, 1.0, 1.0])  # left to right


class DegenerateError(ValueError):
    """The points are too few, coincide or lie on a line, and so do not fix the transform."""


def is_marked(points: Floats) -> Mask:
    """Which of (..., 2) points are not missing."""
    return np.asarray(np.isfinite(points).all(axis=-1))


def is_inside(points: Floats, width: int, height: int) -> Mask:
    """Which of (..., 2) points lie on a picture of this size."""
    return np.asarray(((points >= -0.5) & (points <= np.array([width, height]) - 0.5)).all(axis=-1))


def span_of(points: Floats) -> float:
    """The greatest distance between two marked points of (n, 2)."""
    marked = points[is_marked(points)] @ np.array([1, 1j])
    return float(np.abs(marked[:, None] - marked).max(initial=0.0))


def apply(matrix: Floats, points: Floats) -> Floats:
    """Transform (..., 2) points. Missing points stay missing."""
    projected = points @ matrix[:, :2].T + matrix[:, 2]
    return projected[..., :2] / projected[..., 2:]


def similarity(
    scale: float = 1.0, degrees: float = 0.0, shift: Floats | tuple[float, float] = (0, 0)
) -> Floats:
    """Scale, turn counter-clockwise as seen with y down, then shift."""
    cos, sin = scale * math.cos(math.radians(degrees)), scale * math.sin(math.radians(degrees))
    return np.array([[cos, sin, shift[0]], [-sin, cos, shift[1]], [0.0, 0.0, 1.0]])


def is_mirroring(matrix: Floats) -> bool:
    """Whether an affine transform turns a shape into its mirror image."""
    return bool(matrix[0, 0] * matrix[1, 1] < matrix[0, 1] * matrix[1, 0])


def scale_of(matrix: Floats) -> float:
    """How much an affine transform enlarges lengths, on average."""
    return float(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]) ** 0.5)


def rotation_of(matrix: Floats) -> float:
    """Degrees counter-clockwise as seen, counted after any left-to-right mirroring."""
    return math.degrees(math.atan2(matrix[0, 1], matrix[1, 1]))


def estimate(source: Floats, target: Floats, kind: TransformKind = "similarity") -> Floats:
    """The transform that best takes (n, 2) `source` to `target`, over the points marked in both."""
    both = is_marked(source) & is_marked(target)
    source, target = source[both], target[both]
    if len(source) < POINTS_NEEDED[kind]:
        raise DegenerateError(f"{kind} needs {POINTS_NEEDED[kind]} points, and there are {len(source)}")
    if not (np.ptp(source, axis=0).any() and np.ptp(target, axis=0).any()):
        raise DegenerateError("the points coincide")
    if kind in ("isometry", "similarity"):
        return _umeyama(source, target, scaled=kind == "similarity")
    return _direct_linear_transform(source, target, projective=kind == "homography")


def _umeyama(source: Floats, target: Floats, scaled: bool) -> Floats:
    """Umeyama (1991). In the plane its SVD reduces to one complex correlation, which never reflects."""
    z, w = source @ np.array([1, 1j]), target @ np.array([1, 1j])
    centred = z - z.mean()
    turn = np.vdot(centred, w) / np.vdot(centred, centred).real
    if not scaled:
        turn = np.exp(1j * np.angle(turn))
    shift = w.mean() - turn * z.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])


def _direct_linear_transform(source: Floats, target: Floats, projective: bool) -> Floats:
    """The normalised DLT, or its restriction to a last row of (0, 0, 1)."""
    from_source, from_target = _normaliser(source), _normaliser(target)
    rows = np.column_stack([apply(from_source, source), np.ones(len(source))])
    goal = apply(from_target, target)
    if projective:
        blank = np.zeros_like(rows)
        system = np.block([[rows, blank, -goal[:, :1] * rows], [blank, rows, -goal[:, 1:] * rows]])
        _, strengths, directions = np.linalg.svd(system.T @ system)
        matrix, fixed = directions[-1].reshape(3, 3), strengths[7] > 1e-10 * strengths[0]
    else:
        solution, _, rank, _ = np.linalg.lstsq(rows, goal, rcond=1e-5)
        matrix, fixed = np.vstack([solution.T, [0, 0, 1]]), rank == 3
    if not fixed or np.linalg.cond(matrix) > 1e5:
        raise DegenerateError("the points lie on a line")
    matrix = np.linalg.inv(from_target) @ matrix @ from_source
    return matrix / matrix[2, 2]


def _normaliser(points: Floats) -> Floats:
    """Hartley's conditioning: the centroid at the origin, and a mean distance of sqrt(2) from it."""
    centre = points.mean(axis=0)
    scale = np.sqrt(2) / np.linalg.norm(points - centre, axis=1).mean()
    return similarity(scale, 0, -scale * centre)
