"""Finding objects by gradients: search poses, likeliest size first, then follow the cascade."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import cv2
import numpy as np

from models.arrays import Floats, require_range
from models.features.gradients import Patch
from models.geometry.frame import Frame
from models.geometry.hands import PosePrior
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply, is_mirroring, span_of
from models.landmarks.gradient.cascade import ShapeStep, fit_cascades
from models.landmarks.options import Features
from models.landmarks.proposal import Proposal, best_apart
from models.landmarks.refine.appearance import Appearance, fit_appearances
from models.learning.pose_search import RIVAL_GAP, Place, PoseSearch, fit_pose_searches
from models.learning.training_set import TrainingSet

SIZES_PER_OCTAVE = 3
FOLLOWS_EACH = 6  # peaks that may be followed for each object wanted
SPARE_PROPOSALS = 2
HANDICAP = 0.1  # taken from the score for each size that is likelier
PROMISING = 6.0  # a peak this high is followed at once, before the other sizes are searched
PROBABLE = 0.35  # evidence that chance seldom gives; far smaller sizes are then not worth their cost
HOPEFUL = 0.25  # evidence from which a cascade that started far off is run again
SETTLED = 0.05  # spans that the cascade may move the pose and still have started near
SAME = 0.12  # spans between two peaks that lead to one proposal
TIE_BREAK = PosePrior(turn_odds=0.7)  # for a model that was stored without a prior
PATCHES = (Patch(48, 2, 4, 5), Patch(96, 2, 4, 5))


@dataclass(frozen=True)
class GradientLocator:
    features: ClassVar[Features] = "gradient"
    uses_colour: ClassVar[bool] = False

    frame: Frame
    sizes: SizeRange
    search: PoseSearch
    cascade: tuple[ShapeStep, ...]
    appearances: tuple[Appearance, ...]
    prior: PosePrior = TIE_BREAK

    def __post_init__(self) -> None:
        require_range("number of steps", np.array([len(self.cascade), len(self.appearances)]), 1, 8)
        stages: list[ShapeStep | Appearance] = [*self.cascade, *self.appearances]
        for stage in stages:
            stage.check(len(self.frame.shape))

    @property
    def dense_features(self) -> None:
        """Gradient channels are too plain to stand for parts."""

    def propose(self, image: Pyramid, objects: int, known: Sequence[Floats] = ()) -> Iterator[Proposal]:
        """Proposals for up to `objects` objects, made lazily so that a caller who is sure saves the rest."""
        trail = _Trail(self, image)
        for pose in known:
            trail.poses[is_mirroring(pose)].append(pose)
        waiting: list[tuple[float, Place]] = []
        best, least_span = PROMISING, 0.0
        spans = self.sizes.spans(image.width, image.height, SIZES_PER_OCTAVE)
        for rank, (span, following) in enumerate(zip(spans, [*spans[1:], np.inf], strict=True)):
            if span < least_span:
                continue
            places = self.search.places(image, span, objects + SPARE_PROPOSALS)
            waiting += [(HANDICAP * rank - place.score, place) for place in places]
            waiting.sort(key=lambda pair: pair[0])
            # A far smaller size costs so much that even a modest peak is worth following before it.
            if objects == 1 and (places[0].score > best or following < spans[0] / 4):
                leaders = places if places[0].score > best else [place for _, place in waiting]
                best = max(best, places[0].score)
                close = [place for place in leaders[:3] if place.score > (1 - RIVAL_GAP) * leaders[0].score]
                for proposal in trail.follow(close):
                    yield proposal
                    least_span = span_of(proposal.points) / 4 if proposal.evidence > PROBABLE else least_span
        budget = trail.followed // 2 + FOLLOWS_EACH * objects + SPARE_PROPOSALS
        for _, place in waiting:
            if trail.followed >= budget:
                return
            # One object can afford further starts, which may reach a part that has moved.
            if objects == 1 or trail.is_new(place):
                yield from trail.follow([place])

    def follow(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        """Where the cascade leads from a rough 3x3 pose, and how much it looks like the object there."""
        for _ in range(2):
            start, (proposal, pose) = pose, self._run(image, pose, mirrored)
            if proposal.evidence < HOPEFUL or self.frame.distances(pose, [start])[0] < SETTLED:
                break
        return proposal

    def follow_all(self, image: Pyramid, poses: Sequence[Floats]) -> list[Proposal]:
        return [self.follow(image, pose, is_mirroring(pose)) for pose in poses]

    def _run(self, image: Pyramid, pose: Floats, mirrored: bool) -> tuple[Proposal, Floats]:
        points = apply(pose, self.frame.shape)
        for step in self.cascade:
            points = step.move(self.frame, image, points, mirrored)
        pose, aligned = self.frame.align(points, mirrored)
        likeness = np.mean([each.likeness(image, pose, aligned) for each in self.appearances], axis=0)
        return Proposal(
            points, mirrored, float(likeness.mean()), likeness, prior=self.prior.weight(pose)
        ), pose


@dataclass
class _Trail:
    """The poses that one search has followed, so that none is followed twice."""

    locator: GradientLocator
    image: Pyramid
    followed: int = 0
    poses: tuple[list[Floats], list[Floats]] = field(default_factory=lambda: ([], []))  # of each hand
    found: list[tuple[Floats, float]] = field(default_factory=list)  # each probable object's hull, and score

    def follow(self, places: list[Place]) -> list[Proposal]:
        """For each object at these places its likeliest pose, best first."""
        locator, proposals = self.locator, []
        for peak in (peak for place in places for peak in place.rivals(locator.prior)):
            known = self.poses[peak.mirrored]
            if not known or locator.frame.distances(peak.pose, known).min() >= SAME:
                proposals.append(proposal := locator.follow(self.image, peak.pose, peak.mirrored))
                known.append(peak.pose)
                if proposal.evidence > PROBABLE:
                    known.append(locator.frame.align(proposal.points, peak.mirrored)[0])
                    self.found.append((proposal.hull, peak.score))
        self.followed += len(proposals)
        return best_apart(proposals, len(proposals))

    def is_new(self, place: Place) -> bool:
        """Not so a weaker place within an object that is found: that is some part of it."""
        stronger = (hull for hull, score in self.found if place.score < (1 - RIVAL_GAP) * score)
        return all(cv2.pointPolygonTest(hull, place.centre.tolist(), False) < 0 for hull in stronger)


def fit_gradient_locators(
    training_set: TrainingSet, rng: np.random.Generator
) -> tuple[list[GradientLocator], Floats]:
    """The locators, and a sample of the (n, landmarks, 2) errors that they leave, in the frame."""
    sizes = training_set.sizes()
    searches = fit_pose_searches(training_set, rng)
    if not training_set.prior.handed:
        searches = [search.one_handed() for search in searches]
    cascades, errors = fit_cascades(training_set, rng)
    appearances = zip(*(fit_appearances(training_set, patch, rng) for patch in PATCHES), strict=True)
    fits = zip(searches, cascades, appearances, strict=True)
    return [GradientLocator(training_set.frame, sizes, *fit, training_set.prior) for fit in fits], errors
