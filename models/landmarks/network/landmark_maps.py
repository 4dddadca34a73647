"""What the landmark network's maps mean, and how points are read from them.

Each landmark has a heat map, whose log-sum says whether it is in the window at all, and then a map of whether
a person would have marked it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from models.arrays import Floats
from models.geometry.transforms import apply, scale_of
from models.landmarks.network.window import Window

LANDMARK_STRIDE = 4
NEAR = 0.05  # spans about a point, within which heat counts for it
KERNEL = 0.04  # spans, of the mean shift that finds a heat map's mode
AGREEING = 0.1  # spans between two readings of a landmark that are averaged
TAIL = 4.0  # the power by which the prior falls off


@dataclass(frozen=True)
class Reading:
    """What the network saw in one window."""

    pose: Floats  # 3x3, of the window
    points: Floats  # (landmarks, 2) in the image
    evidences: Floats  # (landmarks,) the chance that each lies near its point, by the network's own account
    presence: Floats  # (landmarks,) log odds that a person would have marked it

    @property
    def evidence(self) -> float:
        """For the object. A landmark that is expected to be hidden hardly counts."""
        return float(np.average(self.evidences, weights=expit(self.presence) + 0.1))

    def joined(self, earlier: "Reading") -> "Reading":
        """Averaged with an earlier reading where the two agree, which evens out the noise of each."""
        apart = np.linalg.norm(self.points - earlier.points, axis=1) / scale_of(self.pose)
        shares = 0.7 * earlier.evidences / (0.7 * earlier.evidences + self.evidences + 1e-9)
        moves = np.where(apart < AGREEING, shares, 0)[:, None] * (earlier.points - self.points)
        doubts = np.where(apart < AGREEING, 1, 1 - shares)
        return replace(self, points=self.points + moves, evidences=self.evidences * doubts)


def read_landmarks(maps: Floats, window: Window, pose: Floats, slack: float) -> Reading:
    """From the (2 * landmarks, rows, columns) maps of a window whose pose may be off by `slack` spans."""
    count, rows, columns = len(maps) // 2, *maps.shape[1:]
    logits, presence = maps.reshape(2, count, -1)
    peaks = logits.max(axis=1, keepdims=True)
    heat = np.exp(np.maximum(logits - peaks, -30))
    totals = heat.sum(axis=1, keepdims=True)
    heat /= totals
    pixels = LANDMARK_STRIDE * np.mgrid[:rows, :columns][::-1].reshape(2, -1).T
    cells = apply(window.to_frame, pixels).astype(np.float32)

    def squares_from(points: Floats) -> Floats:
        x, y = points.astype(np.float32).T[..., None]
        return (cells[:, 0] - x) ** 2 + (cells[:, 1] - y) ** 2

    # A heavy-tailed prior about the mean shape, so that a neighbour's landmark is not taken for this one's.
    variances = (window.scatter**2 + slack**2).astype(np.float32)[:, None]
    points = cells[(heat / (1 + squares_from(window.frame.shape) / (4 * variances)) ** TAIL).argmax(axis=1)]
    cell = LANDMARK_STRIDE / window.span
    for _ in range(3):
        weights = heat * np.exp(np.maximum(-squares_from(points) / (2 * max(KERNEL, cell) ** 2), -30))
        points = weights @ cells / weights.sum(axis=1, keepdims=True)
    near = (heat * expit((NEAR + cell / 2 - np.sqrt(squares_from(points))) / (0.4 * cell))).sum(axis=1)
    in_window = expit(peaks + np.log(totals))[:, 0]
    return Reading(pose, apply(pose, points), (near * in_window).astype(float), (heat * presence).sum(axis=1))
