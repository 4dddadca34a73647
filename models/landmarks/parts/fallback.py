"""Which search answers: for the whole object, for its parts, or the second when the first is unsure."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.detection import Detection, DetectOptions, Explanation
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply, scale_of, span_of
from models.landmarks.detector import LandmarkDetector
from models.landmarks.parts.candidates import PartDetector
from models.landmarks.parts.search import NEAR, PoseProposal, choose_parts, propose_poses
from models.landmarks.proposal import Proposal, best_apart, overlap
from models.landmarks.refine.occlusion import OccludedProposal, OcclusionModel

UNSURE = 0.9  # confidence below which the parts may be asked too
PROBABLE = 0.5  # confidence from which no far smaller object is looked for
HINT = 0.05  # confidence from which something may be there. Most images without the object give less.
TELLING = 10.0  # distinctness from which parts can find what the whole search has no hint of
LEEWAY = 0.8  # of the smallest trained span; smaller sizes cost most, and are only searched on a hint
QUORUM = 0.25  # share of the parts that must agree on a pose for a second opinion
SPARE_POSES = 2


@dataclass(frozen=True)
class PartsFallback:
    """One request to find objects."""

    detector: LandmarkDetector
    parts: PartDetector
    occlusion: OcclusionModel | None
    handed: bool
    image: Pyramid
    options: DetectOptions

    def detections(self) -> list[Detection]:
        """The objects, most confident first."""
        count, search = self.options.max_objects, self.options.search
        proposals = [] if search == "parts" else self.detector.search(self.image, count)
        poses = self._poses if search == "parts" else self._second_opinions(proposals)
        followed = [self.detector.locator.follow(self.image, pose.pose, pose.mirrored) for pose in poses]
        proposals = [self._refitted(each, poses) for each in proposals + best_apart(followed, len(poses))]
        return [found for proposal in best_apart(proposals, count) for found in self._finish(proposal)]

    @cached_property
    def _poses(self) -> list[PoseProposal]:
        return self._propose(least_span=0)

    def _propose(self, least_span: float) -> list[PoseProposal]:
        count = self.options.max_objects + SPARE_POSES
        return propose_poses(
            self.parts, self.detector.frame.shape, self.image, count, self.handed, least_span
        )

    def _second_opinions(self, proposals: list[Proposal]) -> list[PoseProposal]:
        # Deep features are for objects whose parts vary too much for Gabor features, and are slow to follow.
        if self.options.search == "whole" or self.detector.features != "gradient":
            return []
        confidence, shape = self.detector.calibration.of_object, self.detector.frame.shape
        doubts = [confidence(p) for p in proposals if confidence(p) < UNSURE or self._is_covered(p)]
        if len(proposals) - len(doubts) == self.options.max_objects:
            return []
        distinctness = self.parts.distinctness[choose_parts(shape, self.parts.distinctness)]
        if self.options.max_objects == 1 and max(doubts, default=0) >= PROBABLE:
            poses = self._propose(span_of(proposals[0].points) / 4)
        elif max(doubts, default=0) >= HINT:
            poses = self._poses
        elif np.median(distinctness) >= TELLING:
            side = (self.image.width * self.image.height) ** 0.5
            poses = self._propose(LEEWAY * self.parts.sizes.shares[0] * side)
        else:
            return []
        # A part's log-likelihood in its right place is at least about its distinctness.
        backers, strength = max(2, QUORUM * len(distinctness)), QUORUM * distinctness.sum()
        return [pose for pose in poses if len(pose.backers) >= backers and pose.strength >= strength]

    def _is_covered(self, proposal: Proposal) -> bool:
        return self.occlusion is not None and self.occlusion.is_covered(proposal)

    def _refitted(self, proposal: Proposal, poses: list[PoseProposal]) -> Proposal:
        if not (self.occlusion and self._is_covered(proposal)):
            return proposal
        starts = [(apply(pose.pose, self.detector.frame.shape), pose.mirrored) for pose in poses]
        starts = [start for start in starts if overlap(start[0], proposal.points)][:2]
        if not starts and self.detector.calibration.of_object(proposal) < HINT:
            return proposal
        return self.occlusion.refit(self.detector.refiner, self.image, proposal, starts)

    def _finish(self, proposal: Proposal) -> Iterator[Detection]:
        detector = self.detector
        if isinstance(proposal, OccludedProposal):  # its points are judged where they lie
            detector = replace(detector, refiner=replace(detector.refiner, steps=()))
        for found in detector.finish(self.image, [proposal], self.options):
            yield self._explained(found) if self.options.explain else found

    def _explained(self, detection: Detection) -> Detection:
        """With the cluster of votes whose parts were seen where the detection has them, if there is one."""

        def agreeing(pose: PoseProposal) -> int:
            misses = np.linalg.norm(detection.points[pose.backers] - pose.places, axis=1)
            return int((misses < NEAR * scale_of(pose.pose)).sum())

        best = max(self._poses, key=agreeing)
        nothing = Explanation((), np.empty((0, 2)))
        return replace(detection, explanation=best.explanation if agreeing(best) else nothing)
