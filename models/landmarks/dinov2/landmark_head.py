"""Landmarks from one pass of the backbone over an object whose pose is roughly known.

Each token says how near each landmark is, and votes for where. The votes are weighed against the shapes
that training saw, so a landmark that cannot be seen is placed by the others.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from models.arrays import Floats, Indices, require_range, require_shape
from models.examples import Progress
from models.features.dinov2 import patch_features
from models.features.tokens import Grid, bump, centred, places_of, view_of
from models.geometry.pyramid import Pyramid
from models.geometry.shape_prior import ShapePrior
from models.geometry.transforms import apply
from models.landmarks.dinov2.readout import Readout, Regression
from models.landmarks.dinov2.views import Views, draw_views
from models.learning.augmentation import random_pose, random_stretch
from models.learning.training_set import TrainingSet

REACH = 0.7  # tokens, the standard deviation of a landmark's nearness
WINDOWS = (0.35, 0.1)  # spans about a landmark's place so far, within which votes count
POWER = 3  # of a token's nearness, the weight of its vote
VOTE_VARIANCE = 0.1  # the variance of a landmark's place over that of its votes, at a nearness of 1
MOST_TOKENS = 1024


@dataclass(frozen=True)
class LandmarkHead:
    grid: Grid
    kept: Indices  # the places near the object; the backbone is spared the grid's corners
    to_frame: Floats  # 3x3, from the grid
    readout: Readout  # for each landmark its nearness, and that times the way to it
    prior: ShapePrior
    usual: float  # the nearness that a held-out object reaches, which is the unit of evidence

    def __post_init__(self) -> None:
        require_range("size of the grid", np.array([*self.grid, self.grid[0] * self.grid[1]]), 1, MOST_TOKENS)
        require_shape("kept places", self.kept, None)
        require_range("number of kept places", len(self.kept), 1, MOST_TOKENS)
        require_range("kept places", self.kept, 0, self.grid[0] * self.grid[1] - 1)
        require_shape("to_frame", self.to_frame, 3, 3)
        require_range("spacing of the tokens", self.to_frame[0, 0], 0.01, 1)
        require_range("place of the grid", self.to_frame, -4, 4)
        require_range("mean shape", self.prior.mean, -4, 4)
        self.prior.check(len(self.prior.mean))
        require_range("usual nearness", self.usual, 1e-6, 1e4)
        self.readout.check(3 * len(self.prior.mean))

    def locate(self, image: Pyramid, pose: Floats) -> tuple[Floats, Floats]:
        """The (landmarks, 2) points in the image, from a rough 3x3 pose, and their (landmarks,) evidence."""
        view = view_of(image, pose @ self.to_frame, self.grid)
        (tokens,) = patch_features([view], self.readout.layers, self.kept)
        points, evidence = self.place(tokens)
        return apply(pose, points), evidence

    def place(self, tokens: Floats) -> tuple[Floats, Floats]:
        """From (places, channels) tokens, the (landmarks, 2) points in their frame, and their evidence."""
        outputs = self.readout.read(tokens).reshape(len(tokens), -1, 3).transpose(1, 0, 2).astype(float)
        nearness = outputs[..., 0].clip(1e-4)
        ways = (outputs[..., 1:] / (nearness[..., None] + 0.01)).clip(-2 * REACH, 2 * REACH)
        votes, points = apply(self.to_frame, places_of(self.grid)[self.kept] + ways), self.prior.mean
        for window in WINDOWS:
            points = self._likeliest(
                votes, nearness * bump(votes - points[:, None], window * POWER**0.5) + 1e-9
            )
        return points, (nearness * bump(votes - points[:, None], WINDOWS[-1])).max(axis=1) / self.usual

    def _likeliest(self, votes: Floats, nearness: Floats) -> Floats:
        """The posterior mean of the shape, with each landmark's (places, 2) votes taken as one Gaussian."""
        weights = (nearness**POWER / (nearness**POWER).sum(axis=1, keepdims=True))[..., None]
        means = (weights * votes).sum(axis=1)
        offsets = votes - means[:, None]
        scatter = (weights * offsets).mT @ offsets + (0.1 * self.to_frame[0, 0]) ** 2 * np.eye(2)
        noise = np.einsum("lij,lm->limj", scatter, np.diag(VOTE_VARIANCE / nearness.max(axis=1)))
        return self.prior.posterior(means, noise.reshape(means.size, means.size))  # a block for each landmark


@dataclass(frozen=True)
class HeadDesign:
    tokens: int  # in the whole grid
    margin: float  # spans seen beyond the mean shape
    # Tokens know their own place. Unless training poses stray far, a head learns to repeat its pose.
    jitter: float
    views: int
    regression: Regression

    def fit(
        self, training_set: TrainingSet, rng: np.random.Generator, progress: Progress
    ) -> tuple[list[LandmarkHead], Floats]:
        """The heads, and a sample of their (n, landmarks, 2) held-out errors, in the frame."""
        grid, kept, to_frame = self._lay_grid(training_set.frame.shape)
        shown = draw_views(training_set, self.views, rng)
        changes = np.array([self._change(rng) for _ in shown])
        views = Views(training_set, shown, changes @ to_frame, grid, kept)
        tokens = views.describe(self.regression.layers, rng, progress)
        heads = [
            LandmarkHead(grid, kept, to_frame, readout, ShapePrior.of(training_set.truths[subset]), 1.0)
            for subset, readout in zip(
                training_set.subsets, self._fit_readouts(views, tokens, rng), strict=True
            )
        ]
        errors, evidence = [], []
        departures = np.linalg.norm(changes - np.eye(3), axis=(1, 2))
        for view in departures.argsort()[: len(shown) // 3]:  # the views most like those in use
            index = shown[view]
            points, nearness = heads[1 + training_set.folds[index]].place(tokens[view])
            errors.append(
                (apply(changes[view], points) - training_set.truths[index])
                * training_set.marked[index, :, None]
            )
            evidence.append(nearness.mean())
        # A head knows its own images by heart; others give less.
        usual = float(np.median(evidence)) * (1 if training_set.fold_count else 0.5)
        return [replace(head, usual=usual) for head in heads], np.array(errors)

    def _lay_grid(self, shape: Floats) -> tuple[Grid, Indices, Floats]:
        extent = np.ptp(shape, axis=0) + 2 * self.margin
        step = float(np.sqrt(extent.prod() / self.tokens))
        grid = (round(extent[0] / step), round(extent[1] / step))
        to_frame = centred(grid, (shape.min(axis=0) + shape.max(axis=0)) / 2, step)
        hull = cv2.convexHull(shape.astype(np.float32))
        gaps = [-cv2.pointPolygonTest(hull, place, True) for place in apply(to_frame, places_of(grid))]
        return grid, np.flatnonzero(np.less(gaps, self.margin)), to_frame

    def _change(self, rng: np.random.Generator) -> Floats:
        return random_pose(rng, self.jitter, 115 * self.jitter, 0.65 * self.jitter) @ random_stretch(
            rng, 0.06
        )

    def _fit_readouts(self, views: Views, tokens: Floats, rng: np.random.Generator) -> list[Readout]:
        training_set, places = views.training_set, places_of(views.grid)[views.kept]
        # A landmark that is often left out should be no fainter for it.
        heights = training_set.marked / training_set.marked.mean(axis=0).clip(0.25)

        def targets_of(view: int) -> Floats:
            index = views.shown[view]
            ways = apply(np.linalg.inv(views.to_frame[view]), training_set.truths[index]) - places[:, None]
            nearness = (heights[index] * bump(ways, REACH))[..., None]
            return np.concatenate([nearness, nearness * ways], axis=-1).reshape(len(places), -1)

        interest = np.array([targets_of(view)[:, ::3].max(axis=1) for view in range(len(tokens))]) + 0.03
        return self.regression.fit(
            tokens, targets_of, interest, training_set.folds[views.shown], training_set.fold_count, rng
        )
