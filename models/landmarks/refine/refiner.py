"""From a proposal to the last pixel: steps that look at each landmark alone, coarse to fine."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.features.gradients import Patch, Surroundings
from models.geometry.frame import Frame
from models.geometry.pyramid import Pyramid
from models.geometry.shape_prior import ShapePrior
from models.geometry.transforms import apply
from models.landmarks.refine.appearance import Appearance, fit_appearances
from models.landmarks.refine.point_step import PointStep, fit_point_steps
from models.landmarks.refine.response_step import ResponseMapStep, fit_response_steps
from models.learning.training_set import TrainingSet

PATCHES = (Patch(64, 2, 4, 6), Patch(140, 2, 4, 6), Patch(300, 2, 4, 6))
APPEARANCE, DETAIL = Patch(160, 2, 4, 4), replace(PATCHES[-1], across=3)
REACH = 1.5  # cells from which a step brings a landmark home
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
    detail: Appearance | None = None  # of the landmark's very place, where a small cover shows

    def __post_init__(self) -> None:
        require_range("number of steps", len(self.steps), 0, 8)
        require_shape("surprise", self.surprise, self.frame.shape.size, self.frame.shape.size)
        require_shape("trust", self.trust, len(self.frame.shape))
        require_range("trust", self.trust, 0, 1)
        require_range("pull", self.pull, 0, 1)
        for stage in (*self.steps, self.appearance, self.detail or self.appearance):
            stage.check(len(self.frame.shape))

    def refine(self, image: Pyramid, start: Floats, mirrored: bool) -> tuple[Floats, Floats]:
        """From (landmarks, 2) points, the finished ones, and (landmarks, 4) signs that each is right.

        They are how much the image there looks like the landmark, how much texture it has and how little,
        and how well the place agrees with the others.
        """
        points, surroundings = start, None
        for step in self.steps:
            pose, current = self.frame.align(points, mirrored)
            surroundings = step.surroundings(image, pose, current)
            moved = step.move(surroundings, current, self.pull)
            points = apply(pose, moved)
        pose, current = self.frame.align(points, mirrored)

        def describe(patch: Patch) -> Floats:
            if surroundings and patch.shares_cells_with(surroundings.patch):
                return Surroundings(patch, surroundings.cells, surroundings.corner).describe(moved)
            return patch.describe(image, pose, current)  # the last step's cells do not serve

        patches = describe(self.appearance.patch)
        likeness = self.appearance.likeness_of(patches)
        if self.detail:
            patches = describe(self.detail.patch)
            likeness = (likeness + self.detail.likeness_of(patches)) / 2
        surprises = (self.surprise @ (current - self.frame.shape).astype(np.float32).ravel()).reshape(-1, 2)
        agreement = 1 - np.minimum(np.linalg.norm(surprises, axis=1) / 4, 2)
        texture = patches.mean(axis=1)
        return self.trusted(start, points), np.column_stack([likeness, texture, -texture, agreement])

    def trusted(self, start: Floats, end: Floats) -> Floats:
        """The (landmarks, 2) points that lie each landmark's trusted share of the way from start to end."""
        return start + self.trust[:, None] * (end - start)


def fit_refiners(
    training_set: TrainingSet, errors: Floats, is_rough: bool, rng: np.random.Generator
) -> list[Refiner]:
    """Fully trusted refiners for starts that are off by (n, landmarks, 2) `errors`, in the frame.

    Unless the starts are only rough, steps that could add nothing are left out.
    """
    _, middle, fine = PATCHES
    patches: Sequence[Patch] = PATCHES
    judged = APPEARANCE, DETAIL
    if (
        not is_rough
        and np.percentile(np.linalg.norm(errors, axis=-1), 99) < REACH * middle.cell / middle.span
    ):
        patches = patches[1:]
        if np.median(training_set.image_spans()) < fine.span / 2:  # the images hold no finer detail
            patches, judged = (middle,), (replace(middle, across=4), replace(middle, across=2))
    priors = [ShapePrior.of(training_set.truths[subset]) for subset in training_set.subsets]
    steps: list[Sequence[PointStep | ResponseMapStep]] = [
        fit_point_steps(training_set, patch, 0.6 * 0.75 ** PATCHES.index(patch) * errors, priors, rng)
        for patch in patches
    ]
    if response_steps := fit_response_steps(training_set, errors, rng):
        steps[1:1] = [response_steps, steps[0]]
    appearances, details = (fit_appearances(training_set, patch, rng) for patch in judged)
    trust = np.ones(len(training_set.frame.shape))
    return [
        Refiner(training_set.frame, chain, appearance, prior.surprise(), trust, detail=detail)
        for chain, appearance, detail, prior in zip(
            zip(*steps, strict=True), appearances, details, priors, strict=True
        )
    ]


def choose_trust(errors: Floats) -> Floats:
    """(landmarks,) trusts, from the (TRUSTS, n, landmarks) errors of held-out objects, NaN if unmarked."""
    own = np.nansum(errors, axis=1) / (np.nanmean(errors, axis=(0, 1)) + 1e-9)
    return TRUSTS[(own + POOLING * own.mean(axis=1, keepdims=True) / errors.shape[1]).argmin(axis=0)]
