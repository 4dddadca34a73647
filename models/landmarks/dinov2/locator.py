"""Finding objects by deep features: estimate the pose, then place landmarks coarsely and finely."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.examples import Progress, part_of
from models.features.dense import Dinov2Features
from models.features.tokens import Grid, centred
from models.geometry.frame import Frame
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply, scale_of, similarity
from models.landmarks.dinov2.landmark_head import HeadDesign, LandmarkHead
from models.landmarks.dinov2.pose_head import SIDE, SPANS, PoseEstimate, PoseHead, fit_pose_heads
from models.landmarks.dinov2.readout import Regression
from models.landmarks.options import Features
from models.landmarks.proposal import Proposal, overlap
from models.learning.training_set import TrainingSet

COARSE = HeadDesign(110, margin=0.28, jitter=0.22, views=180, regression=Regression((10,), 2, 5e-5, 768))
FINE = HeadDesign(270, margin=0.2, jitter=0.11, views=160, regression=Regression((7, 9, 11), 2, 5e-5, 1536))
MOST_TOKENS = 1600  # in one look at the whole image
FAINT = 0.2  # a sighting's strength below which it is not followed
STRONG = 0.33  # and from which more than its likeliest pose is tried
DOUBTFUL_HAND = 0.4  # one hand's fit over the other's
HOPELESS = 0.35  # evidence below which a pose is not worth another pass
KINDRED = 0.45  # evidence that a related kind gives, such as a person to a cat's model; clutter gives less
CLEAR = 0.6  # evidence at which an object counts as found, so that other places are not tried
CONVINCING = 0.85  # and at which other poses are not
RIVAL = 0.78  # one pose's evidence over another's, above which they are close
RAREST_MIRROR = 0.05  # odds; even a large training set of one hand does not rule the other out
SETTLED = 0.12  # spans that a pose may move without being marked again


@dataclass(frozen=True)
class Dinov2Locator:
    features: ClassVar[Features] = "dinov2"
    uses_colour: ClassVar[bool] = True

    frame: Frame
    sizes: SizeRange
    handed: bool
    mirror_odds: float  # of a mirrored object, before the image is seen
    pose_head: PoseHead
    coarse: LandmarkHead
    fine: LandmarkHead

    def __post_init__(self) -> None:
        require_range("mirror_odds", self.mirror_odds, RAREST_MIRROR, 1)
        for marker in (self.coarse, self.fine):
            require_shape("a marker's shape", marker.prior.mean, *self.frame.shape.shape)

    @property
    def dense_features(self) -> Dinov2Features:
        """The features that the search by parts may share."""
        return Dinov2Features()

    def propose(self, image: Pyramid, objects: int) -> Iterator[Proposal]:
        """Proposals for up to `objects` objects, made lazily so that a caller who is sure saves the rest."""
        found: list[Floats] = []
        for sighting in self._sightings(image, objects):
            if any(overlap(apply(sighting.poses[0], self.frame.shape), points) for points in found):
                continue
            yield (proposal := self.examine(image, sighting))
            if proposal.evidence >= CLEAR and not any(overlap(proposal.points, points) for points in found):
                found.append(proposal.points)
            if len(found) == objects:
                return

    def follow(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        """Where the markers lead from a rough pose, and how it looks there."""
        return self._finish(image, self._settle(image, pose, mirrored))

    def examine(self, image: Pyramid, sighting: PoseEstimate) -> Proposal:
        """The best proposal from the poses that a sighting may stand for, likeliest first."""
        if sighting.tokens_across < 1.2 * SPANS[0]:
            pose, grid = sighting.poses[0], (SIDE - 2, SIDE - 2)
            sighting = next(self.pose_head.look(image, centred(grid, pose[:2, 2], scale_of(pose) / 5), grid))
        hands = sorted({False, self.handed}, key=lambda mirrored: -sighting.fits[mirrored])
        poses = [(sighting.poses[mirrored], mirrored) for mirrored in hands]
        poses += [(poses[0][0] @ similarity(1, degrees), hands[0]) for degrees in (120, 240)]
        # A flat object in the wrong hand can look clear too, so a doubtful hand is settled by comparing.
        least = len(hands) if min(sighting.fits) > DOUBTFUL_HAND * max(sighting.fits) else 1
        roughs: list[Proposal] = []
        finished: list[Proposal] = []
        for pose, mirrored in poses if sighting.strength >= STRONG else poses[:1]:
            roughs.append(self._settle(image, pose, mirrored))
            if roughs[-1].evidence >= RIVAL * max(rough.evidence for rough in roughs):
                finished.append(self._finish(image, roughs[-1]))
            best = max(finished, key=lambda proposal: proposal.evidence)
            if len(roughs) >= least and best.evidence >= CONVINCING:
                break
        rivals = [proposal for proposal in finished if proposal.evidence >= RIVAL * best.evidence]
        if best.evidence < HOPELESS or all(rival.mirrored == best.mirrored for rival in rivals):
            return best
        return max(rivals, key=lambda rival: self._support(image, rival))

    def _support(self, image: Pyramid, proposal: Proposal) -> float:
        """In proportion to the odds on a proposal's hand. The powers were fitted to held-out objects."""
        agreement = self.pose_head.agreement(image, self.frame.align(proposal.points, proposal.mirrored)[0])
        return proposal.evidence**6 * agreement**3 * (self.mirror_odds if proposal.mirrored else 1)

    def _settle(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        """Mark coarsely until the pose stays where it is."""
        for _ in range(3):
            proposal = self.coarse.mark(image, pose, mirrored)
            before, pose = pose, self.frame.align(proposal.points, mirrored)[0]
            moves = apply(np.linalg.inv(before) @ pose, self.frame.shape) - self.frame.shape
            if np.linalg.norm(moves, axis=1).mean() < SETTLED or proposal.evidence < HOPELESS:
                break
        return proposal

    def _finish(self, image: Pyramid, rough: Proposal) -> Proposal:
        if rough.evidence < HOPELESS:
            return rough
        return self.fine.mark(image, self.frame.align(rough.points, rough.mirrored)[0], rough.mirrored)

    def _sightings(self, image: Pyramid, objects: int) -> Iterator[PoseEstimate]:
        """Those that are worth following, and always one."""
        for look, (to_image, grid) in enumerate(self._looks(image)):
            for rank, sighting in enumerate(
                islice(self.pose_head.look(image, to_image, grid), 2 * objects + 1)
            ):
                if sighting.strength < FAINT and (look or rank):
                    break
                yield sighting

    def _looks(self, image: Pyramid) -> Iterator[tuple[Floats, Grid]]:
        """Grids over the whole image: one for objects of the usual size, then finer ones for small ones."""
        size, side = np.array([image.width, image.height]), math.sqrt(image.width * image.height)
        smallest = min(self.sizes.spans(image.width, image.height, 2))
        finest = max(side / math.sqrt(MOST_TOKENS), size.max() / 100)
        step = max(finest, min(side / SIDE, self.sizes.shares[1] * side / 3.5))
        while step >= finest:
            columns, rows = np.maximum(2, np.round(size / step)).astype(int).tolist()
            yield centred((columns, rows), (size - 1) / 2, step), (columns, rows)
            if smallest >= SPANS[0] * step:
                return
            step /= 1.8


def fit_dinov2_locators(
    training_set: TrainingSet, rng: np.random.Generator, progress: Progress
) -> tuple[list[Dinov2Locator], Floats]:
    """The locators, and a sample of the (n, landmarks, 2) errors that they leave, in the frame."""
    prior = training_set.prior
    pose_heads = fit_pose_heads(training_set, prior.handed, rng, part_of(progress, 0.0, 0.4))
    coarse, _ = COARSE.fit(training_set, rng, part_of(progress, 0.4, 0.6))
    fine, errors = FINE.fit(training_set, rng, part_of(progress, 0.6, 1.0))
    sizes, odds = training_set.sizes(), max(prior.mirror_odds, RAREST_MIRROR)
    fits = zip(pose_heads, coarse, fine, strict=True)
    return [Dinov2Locator(training_set.frame, sizes, prior.handed, odds, *fit) for fit in fits], errors
