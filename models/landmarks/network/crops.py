"""Random training crops for the two networks, with their labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Image
from models.examples import TrainingError
from models.geometry.hands import PosePrior
from models.geometry.pyramid import to_colour, to_grey
from models.geometry.transforms import FLIP, apply, is_inside, is_marked, scale_of, similarity
from models.landmarks.network.bending import bent_view
from models.landmarks.network.pose_maps import POSE_SPAN
from models.landmarks.network.scenes import Labels, Scene
from models.landmarks.network.window import Window
from models.learning.augmentation import degraded, partly_covered, random_pose, random_stretch
from models.learning.negatives import collage

SIDE = 96  # pixels of the pose network's crops
ZOOM = 1.6  # each way
NEAR_OBJECTS = 0.75  # share of its crops
TURNED = 0.6  # share that is turned all round, though training stands upright
COLLAGES = 0.08  # share that shows a collage
NEGATIVES = 0.1  # share of the landmark network's crops that show no object
MISPLACED = 0.2  # share whose window is turned, mirrored or sized wrongly
COVERED = 0.15  # share that is partly covered
JITTER = (0.12, 12, 0.06)  # of a window: its log scale, its degrees and its place in spans
DEGRADED = 0.5  # share of all crops that look as if from a worse camera, on another day

Draw = tuple[Scene, int]  # a scene, and a row of its labels


@dataclass(frozen=True)
class Sampler:
    scenes: Sequence[Scene]
    window: Window
    prior: PosePrior
    mirrored_share: float  # of the pose network's crops
    rng: np.random.Generator

    def draws(self) -> Iterator[Draw]:
        """Every object once, in random order, over and over."""
        return self._shuffled(self._objects())

    def window_draws(self) -> Iterator[Draw]:
        """The same, but a shape that is far from the usual one comes up to three times as often."""
        draws = self._objects()
        places = np.concatenate([scene.labels.places(self.window)[scene.shown] for scene in self.scenes])
        usual = np.ma.median(np.ma.masked_invalid(places), axis=0).filled(0)
        oddness = np.nanmax(np.linalg.norm(places - usual, axis=2), axis=1)
        counts = np.clip(oddness / (np.median(oddness) + 1e-3), 1, 3).round().astype(int)
        return self._shuffled([draws[index] for index in np.repeat(range(len(draws)), counts)])

    def pose_crop(self, draw: Draw) -> tuple[Image, Labels]:
        """A (SIDE, SIDE, 3) crop with every object of its scene, each in the hand that is to be learned."""
        rng, (scene, row) = self.rng, draw
        pose, chance = scene.labels.poses[row], rng.random()
        if chance < COLLAGES:
            return self._collage((SIDE, SIDE)), _rows(scene.labels, [])
        if chance < COLLAGES + NEAR_OBJECTS:
            span = math.sqrt(scene.span * scale_of(pose))
            centre = pose[:2, 2] + span * rng.uniform(-0.55, 0.55, 2)
        else:
            scene = self.scenes[int(rng.integers(len(self.scenes)))]
            span, centre = scene.span, rng.random(2) * (scene.image.width, scene.image.height)
        degrees = rng.normal(0, 10) if self.prior.upright and rng.random() > TURNED else rng.uniform(0, 360)
        to_scene = similarity(
            span / POSE_SPAN * ZOOM ** rng.uniform(-1, 1), degrees, centre
        ) @ random_stretch(rng, 0.04)
        if rng.random() < self.mirrored_share:
            to_scene = to_scene @ FLIP
        to_scene = to_scene @ similarity(1, 0, (-SIDE / 2, -SIDE / 2))
        labels = scene.labels.moved(np.linalg.inv(to_scene))
        plain_first = np.argsort(np.linalg.det(labels.poses) < 0, kind="stable")
        rows = plain_first[np.unique(labels.objects[plain_first], return_index=True)[1]]
        return self._recoloured(scene.image.view(to_scene, (SIDE, SIDE))), _rows(labels, rows)

    def window_crop(self, draw: Draw) -> tuple[Image, Floats, Floats]:
        """An object in its window, its (landmarks, 2) points, and which are marked.

        That is 1, 0, or NaN where it says nothing of the picture. Without an object, points are infinite.
        """
        rng, (scene, row), window = self.rng, draw, self.window
        points, pose = scene.labels.points[row], scene.labels.poses[row]
        if rng.random() < NEGATIVES:
            return self._negative(), np.full_like(points, np.inf), np.full(len(points), np.nan)
        change = random_pose(rng, *JITTER) @ random_stretch(rng, 0.05)
        if self.prior.both_hands and not window.turns and rng.random() < 0.5:
            change = change @ FLIP
        if rng.random() < MISPLACED:
            change = self._mistake() @ change
        to_scene, size = pose @ change @ window.to_frame, np.array(window.training_size)
        focus = apply(np.linalg.inv(to_scene), rng.choice(points[is_marked(points)]))
        corner = np.clip(focus - size * rng.uniform(0.1, 0.9, 2), 0, window.size - size)
        order = window.order(to_scene)
        view, moved = bent_view(rng, scene.image, to_scene @ similarity(1, 0, corner), points, window, order)
        expected = is_inside(apply(pose, window.frame.shape), scene.image.width, scene.image.height)
        marked = np.where(is_marked(points), 1.0, np.where(expected, 0.0, np.nan))
        marked[is_marked(points) & ~is_inside(moved, *size)] = np.nan
        if rng.random() < COVERED:
            side = rng.uniform(0.1, 0.35) * window.span
            view, marked = partly_covered(rng, view, rng.random(2) * size, side)[0], marked * np.nan
        return self._recoloured(view), moved[order], marked[order]

    def _objects(self) -> list[Draw]:
        draws = [(scene, row) for scene in self.scenes for row in scene.shown]
        if not draws:
            raise TrainingError("The network needs marked points inside the images of two groups or more.")
        return draws

    def _shuffled(self, draws: Sequence[Draw]) -> Iterator[Draw]:
        while True:
            yield from (draws[index] for index in self.rng.permutation(len(draws)).tolist())

    def _mistake(self) -> Floats:
        """As the pose network makes them. A network that never saw one finds the mean shape in any window."""
        rng, turn = self.rng, similarity(1, self.rng.uniform(45, 315))
        mistakes = [turn, similarity(1, 180), similarity(rng.uniform(1.6, 2.2) ** rng.choice([-1, 1]))]
        if self.prior.handed and (self.window.turns or not self.prior.both_hands):
            mistakes += [FLIP, FLIP @ similarity(1, 180), FLIP @ turn]
        return mistakes[int(rng.integers(len(mistakes)))]

    def _negative(self) -> Image:
        """Somewhere away from the marked objects, or a collage where there is no such place."""
        rng, window = self.rng, self.window
        scene = self.scenes[int(rng.integers(len(self.scenes)))]
        centre = rng.random(2) * (scene.image.width, scene.image.height)
        apart = np.linalg.norm(scene.labels.poses[:, :2, 2] - centre, axis=1).min(initial=np.inf)
        if apart < (0.6 if window.turns else 1.2) * scene.span or rng.random() < 0.3:
            return self._collage(window.training_size)
        pose = similarity(scene.span * 1.5 ** rng.uniform(-1, 1), rng.uniform(0, 360), centre)
        return self._recoloured(scene.image.view(pose @ window.to_frame, window.training_size))

    def _collage(self, size: tuple[int, int]) -> Image:
        return collage(self.rng, size, [scene.image for scene in self.scenes])

    def _recoloured(self, view: Image) -> Image:
        if self.rng.random() < 0.1:
            view = to_colour(to_grey(view))
        return degraded(self.rng, view, self.rng.uniform(0.4, 1) if self.rng.random() < DEGRADED else 0)


def _rows(labels: Labels, rows: Floats | list[int]) -> Labels:
    return Labels(labels.points[rows], labels.poses[rows], labels.objects[rows])
