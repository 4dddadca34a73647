"""Which search answers: for the whole object, for its parts, or the second when the first is unsure."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.detection import LIKELY, Detection, DetectOptions, Explanation
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply, scale_of
from models.landmarks.detector import LandmarkDetector
from models.landmarks.parts.candidates import SPARE_POSES, PartDetector
from models.landmarks.parts.search import NEAR, PoseProposal, choose_parts, propose_poses
from models.landmarks.proposal import Proposal, best_apart, overlap
from models.landmarks.refine.occlusion import OccludedProposal, OcclusionModel

HINT = 0.05  # confidence from which something may be there. Most images without the object give less.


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
        count, least = self.options.max_objects, self.options.min_confidence
        if self.options.search == "parts":
            proposals, poses = [], self._poses
        else:
            proposals = self.detector.search(self.image, count, least)
            poses = self._second_opinions(proposals)
        followed = (self.detector.locator.follow(self.image, pose.pose, pose.mirrored) for pose in poses)
        proposals += best_apart(followed, len(poses), is_plausible=self._is_plausible)
        proposals = [self._refitted(each, poses) for each in proposals]
        return [found for proposal in best_apart(proposals, count) for found in self._finish(proposal)]

    @cached_property
    def _poses(self) -> list[PoseProposal]:
        return self._propose(self.options.max_objects, least_span=0)

    def _propose(self, objects: int, least_span: float) -> list[PoseProposal]:
        shape = self.detector.frame.shape
        return propose_poses(self.parts, shape, self.image, objects + SPARE_POSES, self.handed, least_span)

    def _second_opinions(
        self,
        proposals: list[Proposal],
        *,
        distinct: float = 10.0,  # distinctness from which parts can find what the whole search has no hint of
        leeway: float = 0.8,  # of the smallest trained span; smaller ones cost most, and need a hint
        quorum: float = 0.25,  # share of the parts that must agree on a pose for a second opinion
    ) -> list[PoseProposal]:
        # Learned features are for objects whose parts vary too much to be found alone, and are slow.
        if self.options.search == "whole" or self.detector.features != "gradient":
            return []
        confidence, shape = self.detector.calibration.of_object, self.detector.frame.shape
        doubts = [confidence(p) for p in proposals if confidence(p) < LIKELY]
        if len(proposals) - len(doubts) == self.options.max_objects:
            return []
        distinctness = self.parts.distinctness[choose_parts(shape, self.parts.distinctness)]
        # Beside an object that is found, a mere hint is usually background.
        if max(doubts, default=0) >= (HINT if len(doubts) == len(proposals) else LIKELY):
            least_span = 0.0
        elif np.median(distinctness) >= distinct:
            least_span = leeway * self.parts.sizes.shares[0] * (self.image.width * self.image.height) ** 0.5
        else:
            return []
        poses = self._propose(max(1, len(proposals)), least_span)
        # A part's log-likelihood in its right place is at least about its distinctness.
        backers, strength = max(2, quorum * len(distinctness)), quorum * distinctness.sum()
        return [pose for pose in poses if len(pose.backers) >= backers and pose.strength >= strength]

    def _is_plausible(self, proposal: Proposal) -> bool:
        return self.detector.calibration.of_object(proposal) >= min(HINT, self.options.min_confidence)

    def _refitted(self, proposal: Proposal, poses: list[PoseProposal]) -> Proposal:
        if not (self.occlusion and self.occlusion.is_covered(proposal)):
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
