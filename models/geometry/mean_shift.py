"""Consensus among votes by variable-bandwidth mean shift: section 4.3 of Goh, West and Okada."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from models.arrays import Floats, Indices
from models.kernels import kernel

MOST_STEPS = 100
# Squared Mahalanobis distances:
OUT_OF_REACH = 25.0  # a kernel's weight is below 4e-6
SETTLED = 1e-5  # a step this short ends the climb
SAME_PATH = 0.1  # a climb that passes this near an earlier start ends where that one did
SAME_MODE = 0.25


@dataclass(frozen=True)
class Cluster:
    centre: Floats  # (2,), a mode of the density
    members: Indices  # the votes that climb to it
    weight: float  # their number, or their total weight


def clusters(
    points: Floats, covariances: Floats, weights: Floats | None = None, most: int = 1
) -> list[Cluster]:
    """Climb equation 11 from each of (n, 2) points and return the `most` largest clusters, largest first."""
    weights = np.ones(len(points)) if weights is None else weights
    precisions = np.linalg.inv(covariances)
    heights = weights * np.sqrt(np.linalg.det(precisions))
    kernels = np.column_stack([points, precisions.reshape(-1, 4)[:, [0, 1, 3]], heights])
    modes, labels = _climb_all(np.ascontiguousarray(kernels, dtype=np.float64))
    totals = np.bincount(labels, weights)
    return [
        Cluster(modes[label], np.flatnonzero(labels == label), float(totals[label]))
        for label in np.argsort(-totals, kind="stable")[:most]
    ]


def maximum_likelihood(points: Floats, covariances: Floats) -> Floats:
    """The peak of the Gaussians' product, which one wrong vote can drag away. The paper's baseline."""
    precisions = np.linalg.inv(covariances)
    return np.linalg.solve(precisions.sum(axis=0), np.einsum("vij,vj->i", precisions, points))


@numba.njit(inline="always")
def _distance(row: Floats, dx: float, dy: float) -> float:
    return row[2] * dx * dx + 2 * row[3] * dx * dy + row[4] * dy * dy


@kernel("Tuple((f8[:, ::1], i8[::1]))(f8[:, ::1])")
def _climb_all(kernels: Floats) -> tuple[Floats, Indices]:
    """Rows of `kernels` are x, y, the precision's xx, xy and yy, and the height."""
    modes, labels, found = np.empty((len(kernels), 2)), np.full(len(kernels), -1), 0
    for start in range(len(kernels)):
        x, y = kernels[start, 0], kernels[start, 1]
        for _ in range(MOST_STEPS):
            # Equation 12: solve (sum of w P) x = sum of w P p. Normalising the weights changes nothing.
            xx = xy = yy = pull_x = pull_y = total = 0.0
            for k in range(len(kernels)):
                dx, dy = kernels[k, 0] - x, kernels[k, 1] - y
                along_x = kernels[k, 2] * dx + kernels[k, 3] * dy
                along_y = kernels[k, 3] * dx + kernels[k, 4] * dy
                distance = dx * along_x + dy * along_y
                if distance > OUT_OF_REACH:
                    continue
                if k < start and distance < SAME_PATH and _distance(kernels[start], dx, dy) < SAME_PATH:
                    labels[start] = labels[k]
                    break
                weight = kernels[k, 5] * math.exp(-distance / 2)
                xx, xy, yy = (
                    xx + weight * kernels[k, 2],
                    xy + weight * kernels[k, 3],
                    yy + weight * kernels[k, 4],
                )
                pull_x, pull_y, total = pull_x + weight * along_x, pull_y + weight * along_y, total + weight
            determinant = xx * yy - xy * xy
            if labels[start] >= 0 or not determinant > 0:
                break
            dx, dy = (yy * pull_x - xy * pull_y) / determinant, (xx * pull_y - xy * pull_x) / determinant
            x, y = x + dx, y + dy
            if dx * pull_x + dy * pull_y < SETTLED * total:
                break
        for mode in range(found if labels[start] < 0 else 0):
            if _distance(kernels[start], modes[mode, 0] - x, modes[mode, 1] - y) < SAME_MODE:
                labels[start] = mode
                break
        if labels[start] < 0:
            modes[found], labels[start] = (x, y), found
            found += 1
    return modes[:found], labels
