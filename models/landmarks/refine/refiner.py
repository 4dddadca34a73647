"""From a proposal to the last pixel: steps that look at each landmark alone, coarse to fine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.features.gradients import Patch
from models.geometry.frame import Frame
from models.geometry.pyramid import Pyramid
from models.geometry.shape_prior import ShapePrior
from models.geometry.transforms import apply
from models.landmarks.refine.appearance import Appearance, fit_appearances
from models.landmarks.refine.point_step import PointStep, fit_point_steps
from models.landmarks.refine.response_step import ResponseMapStep, fit_response_steps
from models.learning.training_set import TrainingSet

PATCHES = (Patch(64, 2, 4, 6), Patch(140, 2, 4, 6), Patch(300, 2, 4, 6))
TRUSTS = np.linspace(0, 1, 5)
POOLING = 10  # objects' worth of the other landmarks' evidence, in choosing one landmark's trust


@dataclass(frozen=True)
class Refiner:
    frame: Frame
    steps: tuple[PointStep | ResponseMapStep, ...]
    appearance: Appearance
    surprise: Floats  # (2 * landmarks, 2 * landmarks), see ShapePrior
    trust: Floats  # (landmarks,) share of the steps' move that is taken
    pull: float = 0.5  # towards likely shapes; little is best where the labels are the noisy part

    def __post_init__(self) -> None:
        require_range("number of steps", len(self.steps), 0, 8)
        require_shape("surprise", self.surprise, self.frame.shape.size, self.frame.shape.size)
        require_shape("trust", self.trust, len(self.frame.shape))
        require_range("trust", self.trust, 0, 1)
        require_range("pull", self.pull, 0, 1)
        for stage in (*self.steps, self.appearance):
            stage.check(len(self.frame.shape))

    def refine(self, image: Pyramid, start: Floats, mirrored: bool) -> tuple[Floats, Floats]:
        """The finished points, and (landmarks, 4) signs of which a shortfall shows that one is wrong.

        They are how much the image there looks like the landmark, how much texture it has and how little,
        and how well the place agrees with the others.
        """
        points = start
        for step in self.steps:
            pose, current = self.frame.align(points, mirrored)
            points = apply(pose, step.move(image, pose, current, self.pull))
        pose, current = self.frame.align(points, mirrored)
        seen = self.appearance.patch.describe(image, pose, current)
        surprises = (self.surprise @ (current - self.frame.shape).astype(np.float32).ravel()).reshape(-1, 2)
        agreement = 1 - np.minimum(np.linalg.norm(surprises, axis=1) / 4, 2)
        texture = seen.mean(axis=1)
        signs = np.column_stack([self.appearance.likeness_of(seen), texture, -texture, agreement])
        return self.trusted(start, points), signs

    def trusted(self, start: Floats, end: Floats) -> Floats:
        return start + self.trust[:, None] * (end - start)


def fit_refiners(training_set: TrainingSet, errors: Floats, rng: np.random.Generator) -> list[Refiner]:
    """Fully trusted refiners for starts that are off by (n, landmarks, 2) `errors`, in the frame."""
    priors = [ShapePrior.of(training_set.truths[subset]) for subset in training_set.subsets]
    steps: list[Sequence[PointStep | ResponseMapStep]] = [
        fit_point_steps(training_set, patch, 0.6 * 0.75**number * errors, priors, rng)
        for number, patch in enumerate(PATCHES)
    ]
    if response_steps := fit_response_steps(training_set, errors, rng):
        steps[1:1] = [response_steps, steps[0]]
    looks, trust = (
        fit_appearances(training_set, Patch(160, 2, 4, 4), rng),
        np.ones(len(training_set.frame.shape)),
    )
    return [
        Refiner(training_set.frame, chain, look, prior.surprise(), trust)
        for chain, look, prior in zip(zip(*steps, strict=True), looks, priors, strict=True)
    ]


def choose_trust(errors: Floats) -> Floats:
    """Each landmark's trust, from the (TRUSTS, n, landmarks) errors of held-out objects, NaN if unmarked."""
    own = np.nansum(errors, axis=1) / (np.nanmean(errors, axis=(0, 1)) + 1e-9)
    return TRUSTS[(own + POOLING * own.mean(axis=1, keepdims=True) / errors.shape[1]).argmin(axis=0)]
