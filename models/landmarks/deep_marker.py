"""Landmarks from one pass of the backbone over an object whose pose is roughly known.

Each token says how near each landmark is, and votes for where. The votes are weighed against the shapes
that training saw, so a landmark that cannot be seen is placed by the others.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.examples import Progress
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply
from models.landmarks.cohort import Cohort
from models.landmarks.deep_readout import Readout, Regression
from models.landmarks.deep_tokens import Grid, Views, bump, centred, draw_views, places_of, tokens_of, view_of
from models.landmarks.jitter import random_pose, random_stretch, smooth_covariance

REACH = 0.7  # tokens, the standard deviation of a landmark's nearness
WINDOW = 0.08  # spans about a landmark's place, within which votes count
DOUBT = 0.15  # the variance of a landmark's place over that of its votes, at a nearness of 1
POWER = 3
MOST_TOKENS = 1024


@dataclass(frozen=True)
class Marker:
    shape: Floats  # (landmarks, 2) in the frame
    variation: Floats  # (modes, landmarks, 2): how shapes differ from it, a standard deviation each
    grid: Grid
    step: float  # spans between tokens
    readout: Readout  # for each landmark its nearness, and that times the way to it

    def __post_init__(self) -> None:
        require_shape("shape", self.shape, None, 2)
        require_range("shape", self.shape, -1.5, 1.5)
        require_shape("variation", self.variation, None, *self.shape.shape)
        require_range("number of modes", len(self.variation), 1, MODES + 4)
        require_range("variation", self.variation, -10, 10)
        require_range("size of the grid", np.array([*self.grid, self.grid[0] * self.grid[1]]), 1, MOST_TOKENS)
        require_range("step", self.step, 0.01, 1)
        self.readout.check(3 * len(self.shape))

    def mark(self, image: Pyramid, pose: Floats) -> tuple[Floats, Floats]:
        """The (landmarks, 2) points in the image, and how much it looks like each there."""
        (tokens,) = tokens_of([view_of(image, pose @ self._to_frame, self.grid)], self.readout.layers)
        points, evidence = self.place(tokens)
        return apply(pose, points), evidence

    def place(self, tokens: Floats) -> tuple[Floats, Floats]:
        """The same for a view's tokens, in the view's own frame."""
        outputs = self.readout.read(tokens).reshape(len(tokens), -1, 3).transpose(1, 0, 2)
        nearness = outputs[..., 0].clip(1e-4)
        ways = (outputs[..., 1:] / (nearness[..., None] + 0.01)).clip(-2 * REACH, 2 * REACH)
        votes = apply(self._to_frame, places_of(self.grid) + ways)
        points, spread = self.shape, (self.variation[4:] ** 2).sum(axis=0).mean(axis=1, keepdims=True)
        for window in np.sqrt([0.3**2 + 4 * spread, 2 * WINDOW**2 + spread, WINDOW**2 + 0 * spread]):
            near = nearness * bump(votes - points[:, None], window * POWER**0.5)
            points = self._likeliest(votes, near.astype(float) ** POWER + 1e-30, near.max(axis=1) + 1e-4)
        return points, (nearness * bump(votes - points[:, None], WINDOW)).max(axis=1)

    @cached_property
    def _to_frame(self) -> Floats:
        return _over(self.shape, self.grid, self.step)

    def _likeliest(self, votes: Floats, weights: Floats, peaks: Floats) -> Floats:
        """The posterior mean of the shape, with each landmark's (places, 2) votes taken as one Gaussian."""
        weights = (weights / weights.sum(axis=1, keepdims=True))[..., None]
        means = (weights * votes).sum(axis=1)
        offsets = votes - means[:, None]
        scatter = (weights * offsets).mT @ offsets + (0.1 * self.step) ** 2 * np.eye(2)
        # What the modes cannot explain is a landmark's own, and is drawn to its votes separately.
        own = OWN_SHARE * (self.variation[4:] ** 2).sum(axis=0).mean()
        precisions = np.linalg.inv(DOUBT * scatter / peaks[:, None, None] + own * np.eye(2))
        modes = self.variation.reshape(len(self.variation), -1)
        weighted = np.einsum("mla,lab->mlb", self.variation, precisions).reshape(modes.shape)
        amounts = np.linalg.solve(
            weighted @ modes.T + np.eye(len(modes)), weighted @ (means - self.shape).ravel()
        )
        explained = self.shape + np.tensordot(amounts, self.variation, 1)
        return explained + own * (precisions @ (means - explained)[..., None])[..., 0]


MODES = 60
OWN_SHARE = 0.05
SMOOTH_SHARE = 0.4


def _over(shape: Floats, grid: Grid, step: float) -> Floats:
    return centred(grid, (shape.min(axis=0) + shape.max(axis=0)) / 2, step)


@dataclass(frozen=True)
class Lesson:
    """How a marker is trained."""

    tokens: int
    margin: float  # spans seen beyond the mean shape
    jitter: float  # the error of the poses that it is given, in spans
    views: int
    regression: Regression

    def fit(
        self, cohort: Cohort, rng: np.random.Generator, progress: Progress
    ) -> tuple[list[Marker], Floats, Floats]:
        """The markers; and of held-out views the (n, landmarks, 2) errors in the frame, and the evidence."""
        shape, drawn = cohort.frame.shape, draw_views(cohort, self.views, rng)
        extent = np.ptp(shape, axis=0) + 2 * self.margin
        step = float(np.sqrt(extent.prod() / self.tokens))
        grid = (round(extent[0] / step), round(extent[1] / step))
        changes = np.array(
            [
                random_pose(rng, self.jitter, 75 * self.jitter, self.jitter / 2) @ random_stretch(rng, 0.04)
                for _ in drawn
            ]
        )
        views = Views(cohort, drawn, changes @ _over(shape, grid, step), grid)
        truths = [
            apply(np.linalg.inv(m), t) for m, t in zip(views.to_frame, cohort.truths[drawn], strict=True)
        ]
        # A landmark that is often left out should be no fainter for it.
        heights = cohort.marked[drawn] / cohort.marked.mean(axis=0).clip(0.25)
        places = places_of(grid)

        def targets_of(view: int) -> Floats:
            ways = truths[view] - places[:, None]
            nearness = (heights[view] * bump(ways, REACH))[..., None]
            return np.concatenate([nearness, nearness * ways], axis=-1).reshape(len(places), -1)

        tokens, folds = views.describe(self.regression.layers, rng, progress), cohort.folds[drawn]
        interest = np.array([bump(truth - places[:, None], 1).max(axis=1) for truth in truths]) + 0.1
        readouts = self.regression.fit(tokens, targets_of, interest, folds, cohort.fold_count, rng)
        markers = [
            Marker(shape, _variation(shape, cohort.truths[subset]), grid, step, readout)
            for subset, readout in zip(cohort.subsets, readouts, strict=True)
        ]
        errors, evidence = [], []
        for view in range(0, len(drawn), 3):
            points, seen = markers[1 + folds[view]].place(tokens[view])
            error = apply(changes[view], points) - cohort.truths[drawn[view]]
            errors.append(error * cohort.marked[drawn[view], :, None])
            evidence.append(seen.mean())
        return markers, np.array(errors), np.array(evidence)


def _variation(shape: Floats, truths: Floats) -> Floats:
    """Four modes for the pose's error, then those of the shapes seen, blended with smooth bends."""
    seen = (truths - shape).reshape(len(truths), -1)
    smooth = ((seen**2).mean() + 0.01**2) * np.kron(smooth_covariance(shape), np.eye(2))
    variances, modes = np.linalg.eigh((1 - SMOOTH_SHARE) * seen.T @ seen / len(seen) + SMOOTH_SHARE * smooth)
    bends = (modes * np.sqrt(variances.clip(0))).T[::-1][:MODES].reshape(-1, *shape.shape)
    moves = np.broadcast_arrays(shape, shape[:, ::-1] * [-1, 1], [1, 0], [0, 1])
    return np.concatenate([0.14 * np.array(moves), bends])
