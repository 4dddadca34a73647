"""What the landmark network's maps mean, and how points are read from them.

Each landmark has a heat map, whose log-sum says whether it is in the window at all, and then a map of whether
a person would have marked it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from models.arrays import Floats, Mask
from models.geometry.transforms import apply, scale_of
from models.landmarks.confidence import NEAR
from models.landmarks.network.window import LANDMARK_STRIDE, Window

KERNEL = 0.04  # spans, of the mean shift that finds a heat map's mode
OTHER_WEIGHT = 0.7  # of a reading from a window that fits less well
STRAYED = 0.7  # a landmark's chance to be in the window, below which it may lie beyond
TAIL = 4.0  # the power by which the prior falls off


@dataclass(frozen=True)
class Reading:
    """What the network saw in one window."""

    pose: Floats  # 3x3, of the window
    points: Floats  # (landmarks, 2) in the image
    evidences: Floats  # (landmarks,) the chance that each lies near its point, by the network's own account
    within: Floats  # (landmarks,) the chance that each is in the window at all
    presence: Floats  # (landmarks,) log odds that a person would have marked it

    @property
    def evidence(self) -> float:
        """For the object. A landmark that is expected to be hidden hardly counts."""
        return float(np.average(self.evidences, weights=expit(self.presence) + 0.1))

    @property
    def strays(self) -> Mask:
        """(landmarks,): those that should be visible, but may not be in the window."""
        return (self.within < STRAYED) & (self.presence > 0)

    def joined(self, other: "Reading") -> "Reading":
        """Averaged with another reading where the two agree. Elsewhere the stronger stands, in some doubt."""
        agreed = np.linalg.norm(self.points - other.points, axis=1) < 2 * NEAR * scale_of(self.pose)
        theirs = OTHER_WEIGHT * other.evidences
        shares = theirs / (theirs + self.evidences + 1e-9)
        moves = np.where(agreed, shares, shares > 0.5)[:, None] * (other.points - self.points)
        disputed = np.where(shares > 0.5, shares * other.evidences, (1 - shares) * self.evidences)
        return replace(self, points=self.points + moves, evidences=np.where(agreed, self.evidences, disputed))


def read_landmarks(maps: Floats, window: Window, pose: Floats, slack: float) -> Reading:
    """From the (2 * landmarks, rows, columns) maps of a window whose pose may be off by `slack` spans."""
    order, cells = window.order(pose), window.cells
    logits, presence = maps.reshape(2, len(order), -1)[:, order]
    peaks = logits.max(axis=1, keepdims=True)
    heat = np.exp(np.maximum(logits - peaks, -30))
    totals = heat.sum(axis=1, keepdims=True)
    heat /= totals

    def squares_from(points: Floats) -> Floats:
        x, y = points.astype(np.float32).T[..., None]
        return (cells[:, 0] - x) ** 2 + (cells[:, 1] - y) ** 2

    # A heavy-tailed prior about the places seen, so that a neighbour's landmark is not taken for this one's.
    variances = (window.scatter**2 + slack**2).astype(np.float32)[:, None]
    points = cells[(heat / (1 + window.strangeness[order] / (4 * variances)) ** TAIL).argmax(axis=1)]
    cell = LANDMARK_STRIDE / window.span
    for _ in range(3):
        weights = heat * np.exp(np.maximum(-squares_from(points) / (2 * max(KERNEL, cell) ** 2), -30))
        points = weights @ cells / weights.sum(axis=1, keepdims=True)
    near = (heat * expit((NEAR + cell / 2 - np.sqrt(squares_from(points))) / (0.4 * cell))).sum(axis=1)
    within = expit(peaks + np.log(totals))[:, 0]
    evidences = (near * within).astype(float)
    return Reading(pose, apply(pose, points), evidences, within, (heat * presence).sum(axis=1))
