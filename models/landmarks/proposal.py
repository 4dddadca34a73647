"""What a locator hands on: a place where the object may be."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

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


def overlap(first: Floats, second: Floats) -> bool:
    """Whether two sets of landmarks cover mostly the same part of the image, in whatever pose."""
    hulls = []
    for points in (first, second):
        # Padding gives an area to landmarks that lie along a line.
        pad = (
            0.08
            * span_of(points[:: max(1, len(points) // 24)])
            * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
        )
        hulls.append(cv2.convexHull((points[:, None] + pad).reshape(-1, 2).astype(np.float32)))
    shared, _ = cv2.intersectConvexConvex(hulls[0], hulls[1])
    return bool(shared > 0.5 * min(cv2.contourArea(hull) for hull in hulls))


def best_apart(proposals: Iterable[Proposal], count: int, sure: float = math.inf) -> list[Proposal]:
    """The `count` best proposals that do not overlap. Stops asking for more once all of those are sure."""
    seen: list[Proposal] = []
    for proposal in proposals:
        seen.append(proposal)
        if proposal.evidence >= sure:
            convincing = _suppress([each for each in seen if each.evidence >= sure], count)
            if len(convincing) == count:
                return convincing
    return _suppress(seen, count)


def _suppress(proposals: list[Proposal], count: int) -> list[Proposal]:
    kept: list[Proposal] = []
    for proposal in sorted(proposals, key=lambda each: -each.evidence):
        if len(kept) < count and not any(overlap(proposal.points, other.points) for other in kept):
            kept.append(proposal)
    return kept
