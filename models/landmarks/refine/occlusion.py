"""Placing a partly covered object. The edge of a cover drags the landmarks near it, and they drag the rest.

So the landmarks that look as they should keep their places, and the shape prior places the others by them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.geometry.pyramid import Pyramid
from models.geometry.shape_prior import ShapePrior
from models.geometry.transforms import apply
from models.landmarks.proposal import Proposal
from models.landmarks.refine.refiner import Refiner

if TYPE_CHECKING:  # serving need not load the training
    from models.landmarks.training.fitting import Fit

DEVIATIONS = 2.5  # below its usual likeness, from which a landmark is doubted
LEAST_DEVIATION = 0.04
DOUBT = 0.1  # a further shortfall in likeness that makes a landmark e times as uncertain
COVERED = 0.2  # share of hidden landmarks from which the object counts as covered
RECOGNISED = 0.75  # a likeness that chance seldom gives
LEAST_RECOGNISED = 3  # landmarks; fewer can be fitted to something in most images
ROUNDS = (8, 2, 1)  # of the refiner's finest steps; coarse ones carry hidden landmarks far


class OccludedProposal(Proposal):
    """Its points are final: refining them once more would let the cover drag them again."""


@dataclass(frozen=True)
class UsualLikeness:
    """How much held-out landmarks look like themselves."""

    usual: Floats  # (landmarks,)
    least: Floats  # (landmarks,)

    @classmethod
    def of(cls, likeness: Floats) -> "UsualLikeness":
        """From (objects, landmarks)."""
        spread = likeness.std(axis=0)
        spread = np.maximum(spread, max(np.median(spread), LEAST_DEVIATION))
        usual = np.maximum(np.median(likeness, axis=0), 0.01)
        return cls(usual, usual - DEVIATIONS * spread)

    def shortfall(self, likeness: Floats) -> Floats:
        """(landmarks,). Judged by the best landmarks, since blur or another camera lowers all alike."""
        return self.least * np.clip(np.percentile(likeness / self.usual, 85), 0, 1) - likeness


@dataclass(frozen=True)
class OcclusionModel:
    hidden: Floats  # (landmarks,) a proposal's point evidence below which the landmark seems hidden
    refined: UsualLikeness
    errors: Floats  # (landmarks,) in spans, as they usually are
    prior: ShapePrior

    def __post_init__(self) -> None:
        landmarks = len(self.hidden)
        self.prior.check(landmarks)
        for each in (self.errors, self.refined.usual):
            require_shape("usual errors and likeness", each, landmarks)
            require_range("usual errors and likeness", each, 1e-4, 100)
        for each in (self.hidden, self.refined.least):
            require_shape("least likeness", each, landmarks)

    def is_covered(self, proposal: Proposal) -> bool:
        """Whether enough of its landmarks seem hidden."""
        return bool(np.mean(proposal.point_evidence < self.hidden) >= COVERED)

    def refit(
        self, refiner: Refiner, image: Pyramid, proposal: Proposal, others: Sequence[tuple[Floats, bool]]
    ) -> OccludedProposal:
        """From the proposal or another ((landmarks, 2) points, mirrored), whichever ends best."""
        starts = [(proposal.points, proposal.mirrored), *others]
        ends = [(*self._converge(refiner, image, *start), start[1]) for start in starts]
        points, likeness, mirrored = max(
            ends, key=lambda end: (np.clip(end[1] / self.refined.usual, 0, 1) ** 3).sum()
        )
        evidence, recognised = proposal.evidence, likeness > RECOGNISED
        if recognised.sum() >= max(LEAST_RECOGNISED, len(recognised) / 4):
            # Chance evens out as the root of the number of landmarks, so fewer must look better.
            evidence = max(evidence, float(likeness[recognised].mean() * np.sqrt(recognised.mean())))
        return OccludedProposal(
            points,
            mirrored,
            evidence,
            proposal.point_evidence,
            ambiguity=proposal.ambiguity,
            prior=proposal.prior,
        )

    def _converge(
        self, refiner: Refiner, image: Pyramid, points: Floats, mirrored: bool
    ) -> tuple[Floats, Floats]:
        for steps in ROUNDS:
            points, signs = replace(refiner, steps=refiner.steps[-steps:]).refine(image, points, mirrored)
            likeness = signs[:, 0]
            pose, seen = refiner.frame.align(points, mirrored)
            doubt = np.exp(np.clip(self.refined.shortfall(likeness) / DOUBT, -2, 6))
            points = apply(pose, self.prior.posterior(seen, np.diag(np.repeat(self.errors * doubt, 2) ** 2)))
        return points, likeness


def fit_occlusion_model(fit: "Fit") -> OcclusionModel | None:
    """None where nothing was held out, and so nobody knows how a landmark usually looks."""
    if not fit.training_set.fold_count or fit.detector.features != "gradient":
        return None
    _, proposed, refined, *_ = np.transpose([held.cues for held in fit.held_out], (2, 0, 1))
    errors = np.ma.median(np.ma.masked_invalid([held.errors for held in fit.held_out]), axis=0).filled(0.02)
    return OcclusionModel(
        UsualLikeness.of(proposed).least - DOUBT,
        UsualLikeness.of(refined),
        np.maximum(errors, 1e-3),
        ShapePrior.of(fit.training_set.truths),
    )
