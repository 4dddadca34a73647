"""A rough pose from one small pass of the backbone, at any rotation, size and hand.

Each token says how near it is to an object's centre, which part of the object it shows, and how large the
object is. Where the parts lie in the picture then gives the rotation and the hand. Unless the object is
known to be symmetric it is trained on both hands, or it would learn that the head is whatever lies left.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter

from models.arrays import Floats
from models.examples import Progress
from models.features.dinov2 import patch_features
from models.features.tokens import Grid, bump, centred, places_of, view_of
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import FLIP, apply, scale_of, similarity
from models.landmarks.dinov2.readout import Readout, Regression
from models.landmarks.dinov2.views import Views, draw_views
from models.learning.training_set import TrainingSet

REGRESSION = Regression(layers=(12,), sharpness=1.5, penalty=3e-5, centres=1024)
OUTPUTS = 4  # nearness; and times nearness, the place in the frame and the log of the span
NEARNESS = 0.3  # spans, the standard deviation of the bump about the centre
ATTENTION = 0.4  # spans, likewise for the tokens that an estimate is made from
SPANS = (2.5, 6.0, 12.0)  # tokens: the least, middle and greatest span that is learned
SIDE = 12  # tokens along a training view
VIEWS = 260
UPRIGHT_SHARE = 0.25


@dataclass(frozen=True)
class PoseEstimate:
    strength: float
    tokens_across: float  # the span as it was seen; a small one gives a poor rotation
    poses: tuple[Floats, Floats]  # from the frame to the image: plain, and mirrored
    fits: tuple[float, float]  # how well the parts' layout agrees with each


@dataclass(frozen=True)
class PoseHead:
    readout: Readout

    def __post_init__(self) -> None:
        self.readout.check(OUTPUTS)

    def estimates(self, image: Pyramid, to_image: Floats, grid: Grid) -> Iterator[PoseEstimate]:
        """Ever weaker estimates, without end, from a grid of tokens that the 3x3 `to_image` lays out."""
        (tokens,) = patch_features([view_of(image, to_image, grid)], self.readout.layers)
        outputs, places = self.readout.read(tokens), places_of(grid)
        unclaimed = gaussian_filter(outputs[:, 0].reshape(grid[::-1]), 0.7).ravel().clip(1e-3)
        while True:
            seed = int(unclaimed.argmax())
            centre, span, layout = _climb(outputs, places, seed)
            turns = [complex(m[0, 0] + m[1, 1], m[0, 1] - m[1, 0]) for m in (layout, layout * [-1, 1])]
            plain, mirrored = (to_image @ similarity(span, np.angle(z, deg=True), centre) for z in turns)
            yield PoseEstimate(
                float(unclaimed[seed]), span, (plain, mirrored @ FLIP), (abs(turns[0]), abs(turns[1]))
            )
            for claimed in (centre, places[seed]):
                unclaimed *= 1 - bump(places - claimed, 0.45 * span)

    def agreement(self, image: Pyramid, pose: Floats) -> float:
        """From 0 to 1, how much better the parts lie as `pose` says than as its mirror image does.

        The object is turned upright for this, where the features tell its parts apart best.
        """
        grid = (SIDE, SIDE)
        fits = next(self.estimates(image, pose @ centred(grid, np.zeros(2), 1.5 / SIDE), grid)).fits
        return fits[0] / (sum(fits) + 1e-9)


def _climb(outputs: Floats, places: Floats, seed: int) -> tuple[Floats, float, Floats]:
    """Climb from a token to its object's centre and span, and the 2x2 moment of its parts' layout."""
    nearness = outputs[:, 0].clip(1e-3)
    centre, log_span = places[seed], outputs[seed, 3] / nearness[seed]
    for _ in range(3):
        weights = nearness * bump(places - centre, ATTENTION * _span(log_span))
        centre = np.average(places, axis=0, weights=weights * nearness)
        log_span = weights @ outputs[:, 3] / (weights @ nearness)
    return centre, _span(log_span), ((places - centre).T * weights) @ outputs[:, 1:3]


def _span(log_span: float) -> float:
    return SPANS[1] * math.exp(np.clip(log_span, -1.5, 1.2))


def fit_pose_heads(
    training_set: TrainingSet, both_hands: bool, rng: np.random.Generator, progress: Progress
) -> list[PoseHead]:
    """The heads fitted to all the specimens, then without each fold."""
    shown = draw_views(training_set, VIEWS, rng)
    shares = training_set.image_spans() / np.sqrt(
        [np.prod(specimen.image_size) for specimen in training_set.specimens]
    )
    # Steps of the golden angle spread any number of views evenly.
    placements = np.array([_placement(shares[index], 137.5 * row, rng) for row, index in enumerate(shown)])
    if both_hands:
        placements[::2] @= FLIP
    views = Views(training_set, shown, np.linalg.inv(placements), (SIDE, SIDE), np.arange(SIDE**2))
    neighbours = _neighbours(training_set)
    targets = np.array(
        [
            sum(_targets(to_other @ to_frame) for to_other in neighbours[index])
            for index, to_frame in zip(shown, views.to_frame, strict=True)
        ]
    )
    tokens, folds = views.describe(REGRESSION.layers, rng, progress), training_set.folds[shown]
    readouts = REGRESSION.fit(
        tokens, targets.__getitem__, targets[..., 0] + 0.1, folds, training_set.fold_count, rng
    )
    return [PoseHead(readout) for readout in readouts]


def _neighbours(training_set: TrainingSet) -> list[Floats]:
    """For each specimen, the transforms from its frame to that of every object in its image, itself too."""
    poses = [
        specimen.to_image @ pose
        for specimen, pose in zip(training_set.specimens, training_set.poses, strict=True)
    ]
    by_image: dict[str, dict[int, Floats]] = {}
    for specimen, pose in zip(training_set.specimens, poses, strict=True):
        by_image.setdefault(specimen.example.name, {}).setdefault(specimen.index, pose)
    return [
        np.linalg.inv(list((by_image[specimen.example.name] | {specimen.index: pose}).values())) @ pose
        for specimen, pose in zip(training_set.specimens, poses, strict=True)
    ]


def _placement(share: float, turn: float, rng: np.random.Generator) -> Floats:
    """From the frame to a view, for an object whose span is `share` of its image."""
    span = math.exp(rng.uniform(math.log(SPANS[0]), math.log(SPANS[2])))
    # Any smaller, and the view would be mostly beyond the image.
    span = max(span, min(SPANS[2], 0.6 * SIDE * share) * rng.uniform(0.7, 1))
    centre = (SIDE - 1) / 2 + rng.uniform(-1, 1, 2) * max(1, (SIDE - span) / 2.5)
    if rng.random() < UPRIGHT_SHARE:
        return similarity(span, 12 * rng.normal(), centre)
    return similarity(span, turn, centre)


def _targets(to_frame: Floats) -> Floats:
    parts = apply(to_frame, places_of((SIDE, SIDE)))
    log_spans = np.full(len(parts), -math.log(scale_of(to_frame) * SPANS[1]))
    return bump(parts, NEARNESS)[:, None] * np.column_stack([np.ones(len(parts)), parts, log_spans])
