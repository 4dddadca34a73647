"""What a locator hands on: a place where the object may be."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from models.arrays import Floats
from models.detection import Explanation
from models.geometry.hands import ambiguity
from models.geometry.transforms import span_of

PATIENCE = 6  # implausible proposals in a row, after which no further object is expected
REPEAT = 0.3  # what another proposal of a known object counts for, of one that is implausible
OTHER_TURN = 30.0  # degrees between two proposals of one object, from which they are rival poses
OTHER_POINTS = 0.05  # likewise, the mean distance between their points, in spans


@dataclass(frozen=True)
class Proposal:
    points: Floats  # (landmarks, 2) in the image
    mirrored: bool
    evidence: float  # higher for a true object; calibration gives it a meaning
    point_evidence: Floats  # (landmarks,), likewise
    explanation: Explanation | None = None
    ambiguity: float = 0.0  # probability that a rival pose, with the names on other points, is the true one
    prior: float = 1.0  # the pose's weight, see PosePrior
    presence: Floats | float = 0.0  # (landmarks,) log odds that each can be seen, if the locator learns that
    camera: Floats | None = None  # 2x2: how the picture is turned and sized, where the points do not tell

    @cached_property
    def hull(self) -> Floats:
        """(corners, 1, 2) outline of the points, with a margin."""
        return _hull(self.points)

    @property
    def score(self) -> float:
        """What proposals are ranked by."""
        return self.evidence * self.prior


def overlap(first: Floats, second: Floats) -> bool:
    """Whether two (landmarks, 2) shapes cover mostly the same part of the image, in whatever pose."""
    return _hulls_overlap(_hull(first), _hull(second))


def _hull(points: Floats) -> Floats:
    # Padding gives an area to landmarks that lie along a line.
    pad = 0.08 * span_of(points[:: max(1, len(points) // 24)]) * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    return np.asarray(cv2.convexHull((points[:, None] + pad).reshape(-1, 2).astype(np.float32)))


def _hulls_overlap(first: Floats, second: Floats) -> bool:
    shared, _ = cv2.intersectConvexConvex(first, second)
    return bool(shared > 0.5 * min(cv2.contourArea(first), cv2.contourArea(second)))


def best_apart(
    proposals: Iterable[Proposal],
    count: int,
    sure: float = math.inf,
    is_plausible: Callable[[Proposal], bool] | None = None,
) -> list[Proposal]:
    """The `count` best proposals that do not overlap, each with the ambiguity that its rivals give it.

    Stops asking for more once all of those are `sure`, or once several in a row are not plausible.
    """
    seen: list[Proposal] = []
    convincing: list[Proposal] = []
    for proposal in _while_fruitful(proposals, is_plausible) if is_plausible and count > 1 else proposals:
        seen.append(proposal)
        if proposal.evidence >= sure:
            convincing.append(proposal)
            if len(convincing) >= count and len(_clusters(convincing, count)) == count:
                break
    return [_with_ambiguity(*cluster) for cluster in _clusters(seen, count)]


def _while_fruitful(
    proposals: Iterable[Proposal], is_plausible: Callable[[Proposal], bool]
) -> Iterable[Proposal]:
    """So that the cost follows the objects that are there, not the number asked for."""
    found: list[Proposal] = []
    misses = 0.0
    for proposal in proposals:
        yield proposal
        if any(_hulls_overlap(proposal.hull, other.hull) for other in found):
            misses += REPEAT
        elif is_plausible(proposal):
            found, misses = [*found, proposal], 0
        else:
            misses += 1
        if misses >= PATIENCE + len(found) // 2:
            return


def _clusters(proposals: list[Proposal], count: int) -> list[list[Proposal]]:
    """The `count` best that are apart, each followed by the worse ones that overlap it."""
    clusters: list[list[Proposal]] = []
    for proposal in sorted(proposals, key=lambda each: -each.score):
        if home := next((each for each in clusters if _hulls_overlap(proposal.hull, each[0].hull)), None):
            home.append(proposal)
        elif len(clusters) < count:
            clusters.append([proposal])
    return clusters


def _with_ambiguity(best: Proposal, *others: Proposal) -> Proposal:
    poses, known = [best], best.ambiguity
    for other in others:
        if not _are_rivals(best, other):
            known = max(known, other.ambiguity)
        elif all(_are_rivals(other, pose) for pose in poses[1:]):
            poses.append(other)
    doubt = max(known, ambiguity([pose.score for pose in poses])) if others else known
    return best if doubt == best.ambiguity else replace(best, ambiguity=doubt)


def _are_rivals(first: Proposal, second: Proposal) -> bool:
    """Whether they put the names on other points, by another hand or another rotation."""
    z, w = (each.points @ np.array([1, 1j]) for each in (first, second))
    turn = np.angle(np.vdot(z - z.mean(), w - w.mean()), deg=True)
    other_pose = first.mirrored != second.mirrored or abs(turn) > OTHER_TURN
    return bool(other_pose and np.abs(z - w).mean() > OTHER_POINTS * span_of(first.points))
