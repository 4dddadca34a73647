"""Which search answers: for the whole object, for its parts, or the second when the first is unsure."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.detection import Detection, DetectOptions, Explanation
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply, scale_of
from models.landmarks.candidates import PartDetector
from models.landmarks.finder import Finder
from models.landmarks.parts_search import MOST_PARTS, NEAR, PoseProposal, propose_poses
from models.landmarks.proposal import Proposal, best_apart, overlap
from models.landmarks.salvage import Salvage

UNSURE = 0.9  # confidence below which the parts are asked too
HINT = 0.01  # confidence from which something may be there, so that the costly small sizes are worth a look
LEEWAY = 0.8  # of the smallest trained span; without a hint nothing smaller is looked for
QUORUM = 0.25  # share of the parts that must agree on a pose for a second opinion
SPARE_POSES = 2


@dataclass(frozen=True)
class Inquiry:
    """One request to find objects."""

    finder: Finder
    parts: PartDetector
    salvage: Salvage | None
    handed: bool
    image: Pyramid
    options: DetectOptions

    def detections(self) -> list[Detection]:
        count, search = self.options.max_objects, self.options.search
        if search == "parts":
            proposals = best_apart(map(self._follow, self._poses), count)
        else:
            proposals = self.finder.search(self.image, count)
        # Deep features are for objects whose parts vary too much for Gabor features, and are slow to follow.
        if search == "auto" and self.finder.features == "gradient":
            proposals = best_apart(proposals + self._second_opinions(proposals), count)
        found = [detection for proposal in proposals for detection in self._finish(proposal)]
        return [self._explained(detection) for detection in found] if self.options.explain else found

    @cached_property
    def _poses(self) -> list[PoseProposal]:
        return self._propose(least_span=0)

    def _propose(self, least_span: float) -> list[PoseProposal]:
        count = self.options.max_objects + SPARE_POSES
        return propose_poses(self.parts, self.finder.frame.shape, self.image, count, self.handed, least_span)

    def _second_opinions(self, proposals: list[Proposal]) -> list[Proposal]:
        confidences = [self.finder.calibration.of_object(proposal) for proposal in proposals]
        doubts = [confidence for confidence in confidences if confidence < UNSURE]
        if len(confidences) - len(doubts) == self.options.max_objects:
            return []
        if max(doubts, default=0) >= HINT:
            poses = self._poses
        else:
            sizes, side = self.parts.sizes, (self.image.width * self.image.height) ** 0.5
            poses = self._propose(LEEWAY * sizes.shares[0] * side)
        quorum = QUORUM * min(MOST_PARTS, len(self.finder.frame.shape))
        return [self._follow(pose) for pose in poses if len(pose.backers) >= max(quorum, 2)]

    def _finish(self, proposal: Proposal) -> list[Detection]:
        finder, salvage = self.finder, self.salvage
        believed = finder.calibration.of_object(proposal) >= self.options.min_confidence
        if not (believed and salvage and salvage.is_needed(proposal)):
            return finder.finish(self.image, [proposal], self.options)
        starts = [proposal.points]
        if self.options.search != "whole":
            rivals = (
                apply(p.pose, finder.frame.shape) for p in self._poses if p.mirrored == proposal.mirrored
            )
            starts += [points for points in rivals if overlap(points, proposal.points)][:1]
        points = salvage.place(finder.polisher, self.image, starts, proposal.mirrored)
        (found,) = finder.finish(self.image, [replace(proposal, points=points)], self.options)
        return [replace(found, points=points, box=finder.box(points, proposal.mirrored))]

    def _follow(self, pose: PoseProposal) -> Proposal:
        return self.finder.locator.follow(self.image, pose.pose, pose.mirrored)

    def _explained(self, detection: Detection) -> Detection:
        """With the cluster of votes whose parts were seen where the detection has them, if there is one."""

        def agreeing(pose: PoseProposal) -> int:
            misses = np.linalg.norm(detection.points[pose.backers] - pose.places, axis=1)
            return int((misses < NEAR * scale_of(pose.pose)).sum())

        best = max(self._poses, key=agreeing)
        nothing = Explanation((), np.empty((0, 2)))
        return replace(detection, explanation=best.explanation if agreeing(best) else nothing)
