"""Training the network locator.

Five folds would cost five trainings. Instead one fold is held out for most of the steps. The networks as they
stand then are what validation measures, and the remaining steps learn from all the images.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from models.arrays import Floats
from models.examples import Example, Progress, part_of
from models.geometry.hands import RAREST
from models.geometry.shape_prior import LABEL_NOISE
from models.geometry.sizes import SizeRange
from models.geometry.transforms import FLIP, apply, scale_of
from models.landmarks.network.crops import Sampler
from models.landmarks.network.locator import NetworkLocator
from models.landmarks.network.losses import landmark_loss, pose_loss, taught
from models.landmarks.network.pose_maps import POSE_MAPS, POSE_STRIDE
from models.landmarks.network.scenes import Labels, Scene, read_scenes
from models.landmarks.network.trainer import Trainer
from models.landmarks.network.window import LANDMARK_STRIDE, Window, fit_window
from models.learning.training_set import TrainingSet

POSE_STEPS, LANDMARK_STEPS = 330, 500  # for twenty images
RESUMED_STEPS = 110  # of the landmark network, where training goes on from an earlier model
POSE_BATCH, LANDMARK_BATCH = 16, 8
HELD_OUT_FOR = 0.6  # share of the steps
CATCHING_UP = 2  # times as often as the others, the held-out images are drawn after that
DETAIL = 1.5  # pixels that scenes keep for each of the window's


def fit_network_locators(
    training_set: TrainingSet,
    rng: np.random.Generator,
    progress: Progress,
    parent: NetworkLocator | None = None,
) -> tuple[list[NetworkLocator], Floats]:
    """The locator, and where there are folds one that has not seen the first.

    Also (n, landmarks, 2) errors like those that they leave, which are about as large as the labels' own.
    Training goes on from a `parent` that `can_continue`, and that has not seen the first fold.
    """
    window, images = _labelled_images(training_set)
    landmarks, sizes = len(window.frame.shape), _sizes(training_set, images)
    prior = training_set.prior if window.turns else replace(training_set.prior, turn_odds=RAREST)
    has_copies = len(training_set) > len({(each.example.name, each.index) for each in training_set.specimens})
    mirrored_share = 0.5 if prior.both_hands or has_copies else 0.25 if prior.handed else 0.0
    length = float(np.clip((len(images) / 20) ** 0.5, 0.7, 3))  # more images get more steps

    nothing = Labels(np.empty((0, landmarks, 2)), np.empty((0, 3, 3)), np.empty(0))
    images += [(example, nothing, False) for example in training_set.empty[: len(images)]]
    scenes = read_scenes(images, DETAIL * window.span, rng, part_of(progress, 0, 0.02))
    rest = [scene for scene in scenes if not scene.held_out]
    stages = [(HELD_OUT_FOR / (2 if parent else 1), rest)] if training_set.fold_count else []
    stages.append((1.0, rest + CATCHING_UP * [scene for scene in scenes if scene.held_out]))

    sampler = Sampler(stages[0][1], window, prior, mirrored_share, rng)
    crowding = min(2.0, float(np.mean([len(set(labels.objects)) or 1 for _, labels, _ in images])))
    poses, points = (
        _resumed(parent, sampler, length) if parent else _started(landmarks, length, crowding, rng)
    )
    locators = []
    for until, shown in stages:
        _train(poses, points, replace(sampler, scenes=shown), until, part_of(progress, 0.02, 1))
        knowing = replace(window, seen=_places_seen(window, shown))
        locators.append(
            NetworkLocator(training_set.frame, sizes, prior, knowing, poses.network(), points.network())
        )
    return locators[::-1], rng.normal(0, LABEL_NOISE, (200, landmarks, 2))


def can_continue(parent: NetworkLocator, training_set: TrainingSet) -> bool:
    """Whether a network for this set would see its objects much as the parent's did."""
    old, new = parent.window, _labelled_images(training_set)[0]
    return (
        (old.turns, parent.prior.handed) == (new.turns, training_set.prior.handed)
        and np.array_equal(old.order(FLIP), new.order(FLIP))
        and abs(math.log(old.span / new.span)) < 0.3
        and np.median(np.linalg.norm(old.frame.shape - new.frame.shape, axis=1)) < 0.1
    )


def _started(
    landmarks: int, length: float, crowding: float, rng: np.random.Generator
) -> tuple[Trainer, Trainer]:
    """Of the pose network and the landmark network, for `length` times the usual steps.

    Telling neighbours apart takes the pose network `crowding` times as long again.
    """
    pose_maps, seeds = POSE_MAPS + len(taught(landmarks)), rng.integers(2**32, size=2).tolist()
    steps = math.ceil(length * crowding * POSE_STEPS), math.ceil(length * LANDMARK_STEPS)
    return (
        Trainer.starting(pose_maps, 1, POSE_STRIDE, steps[0], seeds[0]),
        Trainer.starting(2 * landmarks, landmarks, LANDMARK_STRIDE, steps[1], seeds[1]),
    )


def _resumed(parent: NetworkLocator, sampler: Sampler, length: float) -> tuple[Trainer, Trainer]:
    draws, steps = list(islice(sampler.draws(), 2 * POSE_BATCH)), math.ceil(length * RESUMED_STEPS)
    crops, windows = ([crop(draw)[0] for draw in draws] for crop in (sampler.pose_crop, sampler.window_crop))
    return (
        Trainer.resuming(parent.pose_network, np.array(crops), steps // 2),
        Trainer.resuming(parent.landmark_network, np.array(windows), steps),
    )


def _places_seen(window: Window, scenes: Sequence[Scene], most: int = 48) -> Floats:
    """(n, landmarks, 2) in the frame. Each place is the furthest from those before, so rare ones are kept."""
    places = np.concatenate([scene.labels.places(window) for scene in scenes])
    kept, gaps = [window.frame.shape], np.full(places.shape[:2], np.inf)
    places = np.where(np.isnan(places), window.frame.shape, places)
    for _ in range(min(most, len(places))):
        gaps = np.minimum(gaps, np.linalg.norm(places - kept[-1], axis=2))
        kept.append(places[gaps.argmax(axis=0), np.arange(places.shape[1])])
    return np.array(kept)


def _train(poses: Trainer, points: Trainer, sampler: Sampler, until: float, progress: Progress) -> None:
    """Both networks in step, up to a share of their steps."""
    pose_draws, window_draws = sampler.draws(), sampler.window_draws()
    while points.done < until * points.steps:
        progress(points.done / points.steps, "training the network")
        windows = [sampler.window_crop(draw) for draw in islice(window_draws, LANDMARK_BATCH)]
        views, truths, marked = map(np.array, zip(*windows, strict=True))
        points.step(views, partial(landmark_loss, points=truths, marked=marked))
        while poses.done < poses.steps * points.done / points.steps:
            crops, batch = zip(*map(sampler.pose_crop, islice(pose_draws, POSE_BATCH)), strict=True)
            poses.step(np.array(crops), partial(pose_loss, batch=batch))


def _sizes(training_set: TrainingSet, images: Sequence[tuple[Example, Labels, bool]]) -> SizeRange:
    """Without the extremes, which objects with few marked points give, and which zooming covers."""
    sides = {each.example.name: math.sqrt(math.prod(each.image_size)) for each in training_set.specimens}
    spans = [(scale_of(pose), sides[example.name]) for example, labels, _ in images for pose in labels.poses]
    pixels, side = np.transpose(spans)
    return SizeRange(np.percentile(pixels, [5, 50, 95]), np.percentile(pixels / side, [5, 50, 95]))


def _labelled_images(training_set: TrainingSet) -> tuple[Window, list[tuple[Example, Labels, bool]]]:
    """The window, and each image with its labels and whether it is held out."""
    specimens = training_set.specimens
    rows: dict[str, list[int]] = {}
    for row, specimen in enumerate(specimens):
        rows.setdefault(specimen.example.name, []).append(row)
    points = np.array([apply(specimen.to_image, specimen.points) for specimen in specimens])
    poses = np.array([specimen.to_image for specimen in specimens]) @ training_set.poses
    objects = np.array([specimen.index for specimen in specimens])
    window, poses = fit_window(training_set.frame, points, poses, several=len(rows) < len(specimens))
    if training_set.prior.handed:  # a symmetric object has its reflected copies instead
        window = replace(window, twins=training_set.twins)
    return window, [
        (
            specimens[own[0]].example,
            Labels(points[own], poses[own], objects[own]),
            training_set.folds[own[0]] == 0,
        )
        for own in rows.values()
    ]
