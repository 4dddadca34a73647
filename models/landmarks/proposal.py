"""What a locator hands on: a place where the object may be."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from models.arrays import Floats
from models.detection import Explanation
from models.geometry.transforms import span_of


@dataclass(frozen=True)
class Proposal:
    points: Floats  # (landmarks, 2) in the image
    mirrored: bool
    evidence: float  # higher for a true object; calibration gives it a meaning
    point_evidence: Floats  # (landmarks,), likewise
    explanation: Explanation | None = None
    ambiguity: float = 0.0  # probability that a rival pose, with the names on other points, is the true one

    @cached_property
    def hull(self) -> Floats:
        return _hull(self.points)


def overlap(first: Floats, second: Floats) -> bool:
    """Whether two sets of landmarks cover mostly the same part of the image, in whatever pose."""
    return _hulls_overlap(_hull(first), _hull(second))


def _hull(points: Floats) -> Floats:
    # Padding gives an area to landmarks that lie along a line.
    pad = 0.08 * span_of(points[:: max(1, len(points) // 24)]) * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    return np.asarray(cv2.convexHull((points[:, None] + pad).reshape(-1, 2).astype(np.float32)))


def _hulls_overlap(first: Floats, second: Floats) -> bool:
    shared, _ = cv2.intersectConvexConvex(first, second)
    return bool(shared > 0.5 * min(cv2.contourArea(first), cv2.contourArea(second)))


def best_apart(proposals: Iterable[Proposal], count: int, sure: float = math.inf) -> list[Proposal]:
    """The `count` best proposals that do not overlap. Stops asking for more once all of those are sure."""
    seen: list[Proposal] = []
    convincing: list[Proposal] = []
    for proposal in proposals:
        seen.append(proposal)
        if proposal.evidence >= sure:
            convincing.append(proposal)
            if len(convincing) >= count and len(apart := _suppress(convincing, count)) == count:
                return apart
    return _suppress(seen, count)


def _suppress(proposals: list[Proposal], count: int) -> list[Proposal]:
    kept: list[Proposal] = []
    for proposal in sorted(proposals, key=lambda each: -each.evidence):
        if len(kept) < count and not any(_hulls_overlap(proposal.hull, other.hull) for other in kept):
            kept.append(proposal)
    return kept
