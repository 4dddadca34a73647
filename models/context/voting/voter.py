"""The paper's pipelines: each fragment is matched alone, and the matches vote for the root."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.special import expit

from models.arrays import Floats, Image, Indices, require_range, require_shape
from models.context.options import Candidates, Consensus
from models.context.roots import box_at, root_detection
from models.context.voting.matching import UNIT, DnccMatcher, FragmentMatches
from models.context.voting.root_template import RootTemplate
from models.context.voting.sift_matcher import OCTAVES, SiftMatcher
from models.detection import Detection, DetectOptions, Explanation
from models.geometry.mean_shift import clusters, maximum_likelihood
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.transforms import scale_of, similarity
from models.geometry.voting import Layout, Votes, pair_votes, single_votes, triple_votes
from models.landmarks.options import Features

RESIZED = 2.2  # how far an image's size may differ from the usual before the root is taken to follow it
MOST_SIDE = 512  # pixels along a square of the searched area
MOST_MATCHES = 12  # for each fragment
SCALE_SLACK = 1.4  # how far a vote's scale may lie beyond those at which fragments are matched
BACKING = 0.3  # units between a match and the place that a pose gives its fragment
AGREEING = 0.6  # between a vote's turn and its voters' own, in radians and in the logarithm of the scale


@dataclass(frozen=True)
class RootHypothesis:
    """One place for the root, in the pixels that were searched."""

    pose: Floats
    evidence: float
    backers: Indices  # into the matches
    votes: Floats  # (votes, 2)


@dataclass(frozen=True)
class Voter:
    """With the root as its only fragment, this is the paper's direct matching."""

    features: ClassVar[Features] = "gradient"
    uses_colour: ClassVar[bool] = False

    matcher: DnccMatcher | SiftMatcher
    layout: Layout  # in units
    sides: Floats  # (fragments, 2), in units
    candidates: Candidates
    consensus: Consensus
    size: Floats  # the root's width and height, in units
    unit: float  # pixels, in a usual training image
    unit_share: float  # the same over sqrt(image area)
    threshold: float = 0.0  # evidence at which the confidence is a half
    slope: float = 1.0
    root: RootTemplate | None = None

    def __post_init__(self) -> None:
        require_shape("offsets", self.layout.offsets, len(self.matcher), 2)
        require_shape("sides", self.sides, len(self.matcher), 2)
        require_shape("size", self.size, 2)
        require_range(
            "sizes", np.array([*self.size, *self.sides.flat, self.unit, self.unit_share]), 1e-6, 1e6
        )

    def detect(self, image: Image, options: DetectOptions) -> list[Detection]:
        """The roots in the image, most confident first."""
        grey = Pyramid(to_grey(image))
        return self.vote(grey, *self.match(grey, options.max_objects), options)

    def match(self, image: Pyramid, count: int = 1) -> tuple[FragmentMatches, Floats]:
        """Each fragment's best places in a shrunk image, and the transform back from there.

        The root is taken to keep its size in pixels, unless the image's own size is far from usual.
        """
        side = math.sqrt(image.width * image.height)
        unit = np.clip(self.unit, self.unit_share * side / RESIZED, self.unit_share * side * RESIZED)
        step = max(unit / UNIT, side / MOST_SIDE, max(image.width, image.height) / (8 * MOST_SIDE))
        return self.matcher.match(image, step, min(count, MOST_MATCHES)), similarity(step)

    def vote(
        self, image: Pyramid, matches: FragmentMatches, to_image: Floats, options: DetectOptions
    ) -> list[Detection]:
        """The roots that the results of `match` agree on."""
        detections = []
        for hypothesis in self._hypotheses(matches, options.max_objects):
            confidence = float(expit(self.slope * (hypothesis.evidence - self.threshold)))
            if confidence >= options.min_confidence:
                explanation = self._explain(hypothesis, matches, to_image) if options.explain else None
                pose = to_image @ hypothesis.pose
                pose = self.root.adjusted(image, pose) if self.root else pose
                detections.append(root_detection(pose, self.size, confidence, confidence, explanation))
        return detections

    def evidence(self, image: Pyramid) -> float:
        """For the best root: the mean similarity over the fragments, counting only those that back it."""
        return self._hypotheses(self.match(image)[0], 1)[0].evidence

    def _votes(self, matches: FragmentMatches) -> Votes:
        """Single fragments also vote where no pair or triple gives a likely scale."""
        if self.candidates != "single":
            votes = (pair_votes if self.candidates == "pairs" else triple_votes)(self.layout, matches)
            likely = np.abs(np.log2(votes.scales / UNIT + 1e-9)) < OCTAVES + math.log2(SCALE_SLACK)
            twists = np.log(votes.turns[:, None] / UNIT / matches.turns[votes.voters] + 1e-9)
            agreed = likely & (np.abs(twists) < AGREEING).all(axis=1)
            if likely.any():
                return votes[agreed if agreed.any() else likely]
        votes = single_votes(Layout(UNIT * self.layout.offsets, UNIT**2 * self.layout.covariances), matches)
        return replace(votes, turns=UNIT * (matches.turns if len(self.matcher) == 1 else votes.turns))

    def _hypotheses(self, matches: FragmentMatches, count: int) -> list[RootHypothesis]:
        """Best first, at separate places, and never none."""
        votes = self._votes(matches)
        if self.consensus == "maximum_likelihood":
            return [self._hypothesis(maximum_likelihood(votes.points, votes.covariances), votes, matches)]
        kept: list[RootHypothesis] = []
        for cluster in clusters(votes.points, votes.covariances, most=3 * count):
            apart = (np.linalg.norm(cluster.centre - k.pose[:2, 2]) / scale_of(k.pose) for k in kept)
            if len(kept) < count and all(distance > 1 for distance in apart):
                kept.append(self._hypothesis(cluster.centre, votes[cluster.members], matches))
        return sorted(kept, key=lambda hypothesis: -hypothesis.evidence)

    def _hypothesis(self, centre: Floats, votes: Votes, matches: FragmentMatches) -> RootHypothesis:
        """Votes for one place may differ in rotation and scale. The one that most matches back decides."""
        learned, seen = (
            -self.layout.offsets[matches.fragments] @ [1, 1j],
            (matches.points - centre) @ [1, 1j],
        )
        backing = np.abs(seen / votes.turns[:, None] - learned) < BACKING
        backers = np.flatnonzero(backing[best := backing.sum(axis=1).argmax()])
        turn = votes.turns[backing[best][votes.voters].all(axis=1) | (np.arange(len(votes)) == best)].mean()
        evidence = matches.similarities[backers].clip(0).sum() / len(self.matcher)
        pose = similarity(abs(turn), -np.angle(turn, deg=True), centre)
        return RootHypothesis(pose, float(evidence), backers, votes.points)

    def _explain(self, hypothesis: RootHypothesis, matches: FragmentMatches, to_image: Floats) -> Explanation:
        pose, step = to_image @ hypothesis.pose, scale_of(to_image)
        boxes = (
            box_at(pose, self.sides[matches.fragments[index]], step * matches.points[index])
            for index in hypothesis.backers
        )
        return Explanation(tuple(boxes), step * hypothesis.votes)
