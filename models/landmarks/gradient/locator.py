"""Finding objects by gradients: search poses, likeliest size first, then follow the cascade."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from models.arrays import Floats, require_range
from models.features.gradients import Patch
from models.geometry.frame import Frame
from models.geometry.hands import PosePrior
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply, rotation_of, scale_of, span_of
from models.landmarks.gradient.cascade import ShapeStep, fit_cascades
from models.landmarks.options import Features
from models.landmarks.proposal import Proposal
from models.landmarks.refine.appearance import Appearance, fit_appearances
from models.learning.pose_search import RIVAL_GAP, Peak, PoseSearch, fit_pose_searches
from models.learning.training_set import TrainingSet

SIZES_PER_OCTAVE = 3
SPARE_PROPOSALS = 2  # beyond six for each object wanted
HANDICAP = 0.1  # taken from the score for each size that is likelier
PROMISING = 6.0  # a peak this high is followed at once, before the other sizes are searched
PROBABLE = 0.35  # evidence that chance seldom gives; far smaller sizes are then not worth their cost
HOPEFUL = 0.25  # evidence from which a cascade that started far off is run again
SETTLED = 0.05  # spans that the cascade may move the pose and still have started near
SAME = 0.12  # spans between two peaks that lead to one proposal
HABIT = 0.01  # evidence lost when upside down, so an egg that looks alike both ways lies as in training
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
    prior: PosePrior = PosePrior(turn_odds=0.7)  # noqa: RUF009

    def __post_init__(self) -> None:
        require_range("number of steps", np.array([len(self.cascade), len(self.appearances)]), 1, 8)
        stages: list[ShapeStep | Appearance] = [*self.cascade, *self.appearances]
        for stage in stages:
            stage.check(len(self.frame.shape))

    @property
    def dense_features(self) -> None:
        """Gradient channels are too plain to stand for parts."""

    def propose(self, image: Pyramid, objects: int) -> Iterator[Proposal]:
        """Proposals for up to `objects` objects, made lazily so that a caller who is sure saves the rest."""
        followed: list[Peak] = []
        waiting: list[tuple[float, Peak]] = []
        best, least_span = PROMISING, 0.0
        spans = self.sizes.spans(image.width, image.height, SIZES_PER_OCTAVE)
        for rank, (span, following) in enumerate(zip(spans, [*spans[1:], np.inf], strict=True)):
            if span < least_span:
                continue
            peaks = self.search.peaks(image, span, objects + 2)
            waiting += [(HANDICAP * rank - peak.score, peak) for peak in peaks]
            waiting.sort(key=lambda pair: pair[0])
            # A far smaller size costs so much that even a modest peak is worth following before it.
            if objects == 1 and (peaks[0].score > best or following < spans[0] / 4):
                leaders = peaks if peaks[0].score > best else [peak for _, peak in waiting]
                best = max(best, peaks[0].score)
                rivals = [peak for peak in leaders[:3] if peak.score > (1 - RIVAL_GAP) * leaders[0].score]
                for proposal in self._follow_new(image, rivals, followed):
                    yield proposal
                    least_span = span_of(proposal.points) / 4 if proposal.evidence > PROBABLE else least_span
        budget = len(followed) // 2 + 6 * objects + SPARE_PROPOSALS
        for _, peak in waiting:
            if len(followed) >= budget:
                return
            yield from self._follow_new(image, [peak], followed)

    def follow(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        """Where the cascade leads from a rough pose, and how it looks there."""
        for _ in range(2):
            start, (proposal, pose) = pose, self._run(image, pose, mirrored)
            if proposal.evidence < HOPEFUL or self._apart(pose, [start])[0] < SETTLED:
                break
        return proposal

    def _run(self, image: Pyramid, pose: Floats, mirrored: bool) -> tuple[Proposal, Floats]:
        points = apply(pose, self.frame.shape)
        for step in self.cascade:
            points = step.move(self.frame, image, points, mirrored)
        pose, aligned = self.frame.align(points, mirrored)
        likeness = np.mean([look.likeness(image, pose, aligned) for look in self.appearances], axis=0)
        unusual = (1 - np.cos(np.radians(rotation_of(pose)))) / 2
        return Proposal(points, mirrored, float(likeness.mean() - HABIT * unusual), likeness), pose

    def _follow_new(self, image: Pyramid, peaks: list[Peak], followed: list[Peak]) -> list[Proposal]:
        """Best first, for the peaks that repeat none of those `followed`, which they join."""
        fresh = [peak for peak in peaks if not self._repeats(peak, followed)]
        followed += fresh
        proposals = [self.follow(image, peak.pose, peak.mirrored) for peak in fresh]
        return sorted(proposals, key=lambda proposal: -proposal.evidence)

    def _repeats(self, peak: Peak, others: list[Peak]) -> bool:
        poses = [other.pose for other in others if other.mirrored == peak.mirrored]
        return bool((self._apart(peak.pose, poses) < SAME).any())

    def _apart(self, pose: Floats, others: list[Floats]) -> Floats:
        """The mean distance, in spans, between the shape in this pose and in each other."""
        gaps = (np.reshape(others, (-1, 3, 3)) - pose)[:, :2]
        distances = np.linalg.norm(gaps[..., :2] @ self.frame.shape.T + gaps[..., 2:], axis=1)
        return distances.mean(axis=1) / scale_of(pose)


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
