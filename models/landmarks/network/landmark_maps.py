"""What the landmark network's maps mean, and how points are read from them.

Each landmark has a heat map, whose log-sum says whether it is in the window at all, and then a map of whether
a person would have marked it.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from models.arrays import Floats, Mask
from models.geometry.transforms import apply, scale_of
from models.kernels import kernel
from models.landmarks.confidence import NEAR
from models.landmarks.network.window import LANDMARK_STRIDE, Window

KERNEL = 0.04  # spans, of the mean shift that finds a heat map's mode
OTHER_WEIGHT = 0.7  # of a reading from a window that fits less well
STRAYED = 0.7  # a landmark's chance to be in the window, below which it may lie beyond
SHIFTS = 3
TAIL = 4  # the power by which the prior falls off


@dataclass(frozen=True)
class Reading:
    """What the network saw in one window."""

    pose: Floats  # 3x3, of the window
    points: Floats  # (landmarks, 2) in the image
    evidences: Floats  # (landmarks,) the chance that each lies near its point, by the network's own account
    within: Floats  # (landmarks,) the chance that each is in the window at all
    presence: Floats  # (landmarks,) log odds that a person would have marked it

    @cached_property
    def evidence(self) -> float:
        """For the object. A landmark that is expected to be hidden hardly counts."""
        weights = expit(self.presence) + 0.1
        return float(self.evidences @ weights / weights.sum())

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
    order = window.order(pose)
    logits, presence = np.ascontiguousarray(maps, np.float32).reshape(2, len(order), -1)
    peaks = logits.max(axis=1)
    heat = np.exp(np.maximum(logits - peaks[:, None], -30))
    variances = (window.scatter**2 + slack**2)[order]
    found = _modes(heat, presence, window.cells, window.strangeness, variances, LANDMARK_STRIDE / window.span)
    near, totals, presence = found[order, 2:].T
    within = expit(peaks[order] + np.log(totals))
    return Reading(pose, apply(pose, found[order, :2]), near * within, within, presence)


@kernel("f8[:, ::1](f4[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], f8[::1], f8)", fastmath=True)
def _modes(
    heat: Floats, presence: Floats, cells: Floats, strangeness: Floats, variances: Floats, cell: float
) -> Floats:
    """For each heat map: its mode's x and y, its share near there, its sum and its mean presence."""
    found, width = np.empty((len(heat), 5)), max(KERNEL, cell)
    for n, own in enumerate(heat):
        # A heavy-tailed prior about the places seen, so that a neighbour's landmark is not taken instead.
        total, marked, best, x, y = 0.0, 0.0, -1.0, 0.0, 0.0
        for c in range(len(own)):
            total, marked = total + own[c], marked + own[c] * presence[n, c]
            if own[c] > best:
                score = own[c] / (1 + strangeness[n, c] / (4 * variances[n])) ** TAIL
                if score > best:
                    best, x, y = score, cells[c, 0], cells[c, 1]
        for shift in range(SHIFTS + 1):  # the last only measures
            mass, sum_x, sum_y, near = 1e-300, 0.0, 0.0, 0.0
            rows = cells[:, 1]  # which rise
            for c in range(np.searchsorted(rows, y - 5 * width), np.searchsorted(rows, y + 5 * width)):
                square = (cells[c, 0] - x) ** 2 + (cells[c, 1] - y) ** 2
                if square > (5 * width) ** 2:
                    continue
                if shift == SHIFTS:
                    near += own[c] / (1 + math.exp((math.sqrt(square) - NEAR - cell / 2) / (0.4 * cell)))
                else:
                    weight = own[c] * math.exp(-square / (2 * width**2))
                    mass += weight
                    sum_x, sum_y = sum_x + weight * cells[c, 0], sum_y + weight * cells[c, 1]
            if shift < SHIFTS:
                x, y = sum_x / mass, sum_y / mass
        for column, value in enumerate((x, y, near / total, total, marked / total)):
            found[n, column] = value
    return found
