"""Learning each landmark's dense features in the canonical object space."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from models.arrays import Floats
from models.examples import Progress, no_progress
from models.features.dense import DenseFeatures
from models.features.tokens import places_of
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import FLIP, apply, is_mirroring, similarity
from models.landmarks.parts.candidates import FARTHEST
from models.landmarks.parts.dense_detector import MOST_OBJECTS, DenseMixtures, lay_view
from models.landmarks.parts.likelihoods import MOST_COMPONENTS, Likelihoods, Sample
from models.landmarks.parts.mixtures import covariance_of
from models.learning.augmentation import random_pose
from models.learning.training_set import TrainingSet


def fit_dense_mixtures(
    training_set: TrainingSet,
    features: DenseFeatures,
    sizes: SizeRange,
    rng: np.random.Generator,
    progress: Progress = no_progress,
    *,
    margin: float = 0.25,  # spans seen beyond the farthest place that a landmark took
    shrinkage: float = 0.3,  # of each covariance towards the background's
) -> DenseMixtures:
    """Mixtures in a learned projection of the features. Poses are as wrong as a locator's rough ones."""
    specimens, poses = training_set.specimens, []
    for specimen, pose in zip(specimens, training_set.poses, strict=True):
        poses.append(_view_pose(specimen.image_size, specimen.to_image @ pose, sizes, features))
    places = np.concatenate(
        [apply(np.linalg.inv(p) @ s.to_image, s.points) for s, p in zip(specimens, poses, strict=True)]
    )
    bounds = np.array([np.nanmin(places, 0) - margin, np.nanmax(places, 0) + margin]).clip(
        -FARTHEST, FARTHEST
    )
    samples, others = _describe(training_set, poses, features, bounds, rng, progress)
    projection = _projection(samples, others)
    samples = [replace(sample, features=sample.features @ projection) for sample in samples]
    likelihoods = Likelihoods.fit(samples, others @ projection, 1e-3, shrinkage, MOST_COMPONENTS, rng)
    distinctness = likelihoods.distinctness() * training_set.marked.mean(axis=0)
    objects = min(max(len(specimen.example.objects) for specimen in specimens), MOST_OBJECTS)
    return DenseMixtures(sizes, bounds, projection, likelihoods, distinctness, objects)


def _view_pose(size: tuple[int, int], pose: Floats, sizes: SizeRange, features: DenseFeatures) -> Floats:
    """The 3x3 pose in which to describe an object in an image of this size: its own, or an upright one."""
    if features.turns:
        return pose
    usual = similarity(sizes.spans(*size, 1)[0], 0, pose[:2, 2])
    return usual @ FLIP if is_mirroring(pose) else usual


def _describe(
    training_set: TrainingSet,
    poses: Sequence[Floats],
    features: DenseFeatures,
    bounds: Floats,
    rng: np.random.Generator,
    progress: Progress,
    *,
    background_cells: int = 200,  # of each view
    views: tuple[int, int] = (40, 120),  # the fewest and the most
) -> tuple[list[Sample], Floats]:
    """Each landmark's sample, of the four cells about it in each view, and (n, channels) other cells."""
    drawn = training_set.draw(int(np.clip(len(training_set), *views)), rng).tolist()
    seen: list[list[tuple[Floats, ...]]] = [[] for _ in training_set.frame.shape]
    others, loaded = [], None
    for done, index in enumerate(drawn):
        progress(0.9 * done / len(drawn), "learning the parts")
        specimen = training_set.specimens[index]
        if specimen.example is not loaded:
            loaded, image = specimen.example, Pyramid(specimen.example.load())
        pose = poses[index] @ random_pose(rng, 0.08, 8, 0.05)
        to_image, grid = lay_view(image, pose, bounds, features.cells_per_span)
        cells, places = features.describe(image, to_image, grid).reshape(math.prod(grid), -1), places_of(grid)
        others.append(cells[rng.integers(len(cells), size=background_cells)])
        points = apply(np.linalg.inv(to_image) @ specimen.to_image, specimen.points)
        for own, point in zip(seen, points, strict=True):
            weights = (1 - np.abs(places - point)).clip(0).prod(axis=1)
            near = np.flatnonzero(weights > 1e-6)
            own.append((cells[near], weights[near], np.full(len(near), index)))
    return [Sample(*map(np.concatenate, zip(*own, strict=True))) for own in seen], np.concatenate(others)


def _projection(
    samples: Sequence[Sample],
    others: Floats,
    *,
    dimensions: tuple[int, int] = (16, 48),  # least and most, and between those one for each landmark
    ridge: float = 3.0,  # of a channel's mean variance
) -> Floats:
    """(channels, d) axes along which the landmarks differ most from the background."""
    centre = others.mean(axis=0)
    variances, axes = np.linalg.eigh(covariance_of(others - centre))
    whitening = axes / np.sqrt(variances.clip(0) + ridge * variances.mean() + 1e-9)
    moment = sum(covariance_of(each.features - centre, each.weights) for each in samples)
    _, axes = np.linalg.eigh(whitening.T @ moment @ whitening)
    return (whitening @ axes[:, -int(np.clip(len(samples), *dimensions)) :]).astype(np.float32)
