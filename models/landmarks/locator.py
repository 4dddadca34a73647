"""Finding objects by gradients: search poses, likeliest size first, then follow the cascade."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats, require_range
from models.features.gradients import Patch
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply, rotation_of, scale_of
from models.landmarks.appearance import Appearance, fit_appearances
from models.landmarks.cascade import ShapeStep, fit_cascades
from models.landmarks.cohort import Cohort
from models.landmarks.frame import Frame
from models.landmarks.pose_search import RIVAL_GAP, Peak, PoseSearch, fit_pose_searches
from models.landmarks.proposal import Proposal

SIZES_PER_OCTAVE = 3
SPARE_PROPOSALS = 2  # beyond six for each object wanted
HANDICAP = 0.1  # taken from the score for each size that is likelier
PROMISING = 6.0  # a peak this high is followed at once, before the other sizes are searched
HABIT = 0.01  # evidence lost when upside down, so an egg that looks alike both ways lies as in training
PATCHES = (Patch(48, 2, 4, 5), Patch(96, 2, 4, 5))


@dataclass(frozen=True)
class GradientLocator:
    frame: Frame
    sizes: SizeRange
    search: PoseSearch
    cascade: tuple[ShapeStep, ...]
    appearances: tuple[Appearance, ...]

    def __post_init__(self) -> None:
        require_range("number of steps", np.array([len(self.cascade), len(self.appearances)]), 1, 8)
        stages: list[ShapeStep | Appearance] = [*self.cascade, *self.appearances]
        for stage in stages:
            stage.check(len(self.frame.shape))

    def one_handed(self) -> "GradientLocator":
        """The same, without looking for mirror images."""
        search = replace(self.search, templates=self.search.templates[:1], biases=self.search.biases[:1])
        return replace(self, search=search)

    def propose(self, image: Pyramid, objects: int) -> Iterator[Proposal]:
        """Proposals for up to `objects` objects, made lazily so that a caller who is sure saves the rest."""
        followed: list[Peak] = []
        for rivals in self._peaks(image, objects):
            fresh = [peak for peak in rivals if not self._repeats(peak, followed)]
            followed += fresh
            proposals = [self.follow(image, peak.pose, peak.mirrored) for peak in fresh]
            yield from sorted(proposals, key=lambda proposal: -proposal.evidence)
            if len(followed) >= 6 * objects + SPARE_PROPOSALS:
                return

    def follow(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        """Where the cascade leads from a rough pose, and how it looks there."""
        points = apply(pose, self.frame.shape)
        for step in self.cascade:
            points = step.move(self.frame, image, points, mirrored)
        pose, aligned = self.frame.align(points, mirrored)
        likeness = np.mean([look.likeness(image, pose, aligned) for look in self.appearances], axis=0)
        unusual = (1 - np.cos(np.radians(rotation_of(pose)))) / 2
        return Proposal(points, mirrored, float(likeness.mean() - HABIT * unusual), likeness)

    def _peaks(self, image: Pyramid, objects: int) -> Iterator[list[Peak]]:
        """Peaks in the order to follow them, grouped where they must be compared before one is believed."""
        waiting: list[tuple[float, Peak]] = []
        best = PROMISING
        for rank, span in enumerate(self.sizes.spans(image.width, image.height, SIZES_PER_OCTAVE)):
            peaks = self.search.peaks(image, span, objects + 2)
            if objects == 1 and peaks[0].score > best:
                best = peaks[0].score
                yield [peak for peak in peaks[:3] if peak.score > (1 - RIVAL_GAP) * best]
            waiting += [(HANDICAP * rank - peak.score, peak) for peak in peaks]
        yield from ([peak] for _, peak in sorted(waiting, key=lambda pair: pair[0]))

    def _repeats(self, peak: Peak, others: list[Peak]) -> bool:
        gaps = np.reshape([other.pose for other in others if other.mirrored == peak.mirrored], (-1, 3, 3))
        gaps = (gaps - peak.pose)[:, :2]
        apart = np.linalg.norm(gaps[..., :2] @ self.frame.shape.T + gaps[..., 2:], axis=1)
        return bool((apart.mean(axis=1) < 0.12 * scale_of(peak.pose)).any())


def fit_gradient_locators(cohort: Cohort, rng: np.random.Generator) -> tuple[list[GradientLocator], Floats]:
    """The locators, and a sample of the (n, landmarks, 2) errors that they leave, in the frame."""
    sizes = cohort.sizes()
    searches = fit_pose_searches(cohort, rng)
    cascades, errors = fit_cascades(cohort, rng)
    appearances = zip(*(fit_appearances(cohort, patch, rng) for patch in PATCHES), strict=True)
    fits = zip(searches, cascades, appearances, strict=True)
    return [GradientLocator(cohort.frame, sizes, *fit) for fit in fits], errors
