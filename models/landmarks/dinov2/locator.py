"""Finding objects by deep features: estimate the pose, then place landmarks coarsely and finely."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from models.arrays import Floats, require_shape
from models.examples import Progress, part_of
from models.features.dense import Dinov2Features
from models.features.tokens import centred
from models.geometry.frame import Frame
from models.geometry.hands import PosePrior
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply, is_mirroring, scale_of, similarity, span_of
from models.landmarks.dinov2.landmark_head import HeadDesign, LandmarkHead
from models.landmarks.dinov2.pose_head import SIDE, SPANS, PoseEstimate, PoseHead, fit_pose_heads
from models.landmarks.dinov2.readout import Regression
from models.landmarks.dinov2.scanning import FINER, scan, scan_steps
from models.landmarks.options import Features
from models.landmarks.proposal import Proposal, best_apart, overlap
from models.learning.training_set import TrainingSet

COARSE = HeadDesign(110, margin=0.28, jitter=0.22, views=180, regression=Regression((10,), 2, 5e-5, 768))
FINE = HeadDesign(270, margin=0.2, jitter=0.11, views=160, regression=Regression((7, 9, 11), 2, 5e-5, 1536))
# Of a pose estimate's strength:
FAINT = 0.2  # below this it is not followed
STRONG = 0.33  # from this, more than its likeliest pose is tried
DOUBTFUL_HAND = 0.4  # one hand's fit over the other's, above which both are always tried
# Of a proposal's evidence, which is about 1 for a typical held-out object:
HOPELESS = 0.35  # below this a pose is not worth another pass
FOUND = 0.6  # from this, the same place is not tried again
CONVINCING = 0.85  # and from this, neither are other poses that are as usual
RIVAL = 0.78  # one pose's over another's, above which they are close
SETTLED = 0.12  # spans that a coarse pass may move the pose without being repeated


@dataclass(frozen=True)
class Dinov2Locator:
    features: ClassVar[Features] = "dinov2"
    uses_colour: ClassVar[bool] = True

    frame: Frame
    sizes: SizeRange
    prior: PosePrior
    pose_head: PoseHead
    coarse: LandmarkHead
    fine: LandmarkHead

    def __post_init__(self) -> None:
        for head in (self.coarse, self.fine):
            require_shape("a head's shape", head.prior.mean, *self.frame.shape.shape)

    @property
    def dense_features(self) -> Dinov2Features:
        """The features that the search by parts may share."""
        return Dinov2Features()

    def propose(self, image: Pyramid, objects: int, known: Sequence[Floats] = ()) -> Iterator[Proposal]:
        """Proposals for up to `objects` objects, made lazily so that a caller who is sure saves the rest."""
        found: list[Floats] = []
        for number, step in enumerate(scan_steps(self.sizes, image.width, image.height)):
            # Objects of one image differ in size no more than those of the whole training set did.
            least_span = max(map(span_of, found), default=0) * self.sizes.pixels[0] / self.sizes.pixels[2]
            if least_span >= SPANS[0] * step * FINER:
                return
            for rank, estimate in enumerate(scan(self.pose_head, image, step, 2 * objects + 1, FAINT)):
                if estimate.strength < FAINT and (number or rank):
                    break
                if any(overlap(apply(estimate.poses[0], self.frame.shape), points) for points in found):
                    continue
                yield (proposal := self._examine(image, estimate))
                if proposal.evidence >= FOUND and not any(overlap(proposal.points, each) for each in found):
                    found.append(proposal.points)
                if len(found) == objects:
                    return

    def follow(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        """Where the heads lead from a rough 3x3 pose, and how much it looks like the object there."""
        return self._finely(image, self._coarsely(image, pose, mirrored))

    def follow_all(self, image: Pyramid, poses: Sequence[Floats]) -> list[Proposal]:
        return [self.follow(image, pose, is_mirroring(pose)) for pose in poses]

    def _examine(self, image: Pyramid, estimate: PoseEstimate) -> Proposal:
        """The best proposal from the poses that an estimate may stand for, likeliest first."""
        if estimate.tokens_across < 1.2 * SPANS[0]:
            pose, grid = estimate.poses[0], (SIDE - 2, SIDE - 2)
            closer = centred(grid, pose[:2, 2], scale_of(pose) / 5)
            estimate = next(self.pose_head.estimates(image, closer, grid))
        hands = sorted({False, self.prior.handed}, key=lambda mirrored: -estimate.fits[mirrored])
        poses = [estimate.poses[mirrored] for mirrored in hands]
        poses += [poses[0] @ similarity(1, degrees) for degrees in (120, 240)]
        # A flat object in the wrong hand can be convincing too, so a doubtful hand is settled by comparing.
        compared = len(hands) if min(estimate.fits) > DOUBTFUL_HAND * max(estimate.fits) else 1
        roughs: list[Proposal] = []
        finished: list[Proposal] = []
        for number, pose in enumerate(poses if estimate.strength >= STRONG else poses[:1]):
            if number >= compared and max(p.score for p in finished) >= CONVINCING * self.prior.weight(pose):
                continue
            roughs.append(self._coarsely(image, pose, is_mirroring(pose)))
            if not finished or roughs[-1].evidence >= RIVAL * max(rough.evidence for rough in roughs):
                finished.append(self._finely(image, roughs[-1]))
        return best_apart(self._with_agreement(image, finished), 1)[0]

    def _with_agreement(self, image: Pyramid, proposals: list[Proposal]) -> list[Proposal]:
        """Where both hands fit, the pose head has a say too: it has seen both, and the others only one."""
        best = max(proposal.evidence for proposal in proposals)
        close = [proposal for proposal in proposals if proposal.evidence >= RIVAL * best]
        if best < HOPELESS or len({proposal.mirrored for proposal in close}) == 1:
            return proposals
        poses = [self.frame.align(proposal.points, proposal.mirrored)[0] for proposal in close]
        agreements = np.array([self.pose_head.agreement(image, pose) for pose in poses]) + 1e-9
        shares = (agreements / agreements.max()).tolist()
        return [replace(each, prior=each.prior * share) for each, share in zip(close, shares, strict=True)]

    def _coarsely(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        """Coarse passes, until the pose stays where it is."""
        for _ in range(3):
            before, (proposal, pose) = pose, self._pass(self.coarse, image, pose, mirrored)
            if self.frame.distances(before, [pose])[0] < SETTLED or proposal.evidence < HOPELESS:
                break
        return proposal

    def _finely(self, image: Pyramid, rough: Proposal) -> Proposal:
        if rough.evidence < HOPELESS:
            return rough
        return self._pass(
            self.fine, image, self.frame.align(rough.points, rough.mirrored)[0], rough.mirrored
        )[0]

    def _pass(
        self, head: LandmarkHead, image: Pyramid, pose: Floats, mirrored: bool
    ) -> tuple[Proposal, Floats]:
        points, evidence = head.locate(image, pose)
        pose = self.frame.align(points, mirrored)[0]
        return Proposal(
            points, mirrored, float(evidence.mean()), evidence, prior=self.prior.weight(pose)
        ), pose


def fit_dinov2_locators(
    training_set: TrainingSet, rng: np.random.Generator, progress: Progress
) -> tuple[list[Dinov2Locator], Floats]:
    """The locators, and a sample of the (n, landmarks, 2) errors that they leave, in the frame."""
    prior, sizes = training_set.prior, training_set.sizes()
    pose_heads = fit_pose_heads(training_set, prior.handed, rng, part_of(progress, 0.0, 0.4))
    coarse, _ = COARSE.fit(training_set, rng, part_of(progress, 0.4, 0.6))
    fine, errors = FINE.fit(training_set, rng, part_of(progress, 0.6, 1.0))
    fits = zip(pose_heads, coarse, fine, strict=True)
    return [Dinov2Locator(training_set.frame, sizes, prior, *fit) for fit in fits], errors
