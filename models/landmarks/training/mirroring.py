"""Mirror images: which specimens are reversed, and whether the object differs from its reflection."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from models.arrays import Floats, Indices
from models.features.gradients import Patch
from models.geometry.transforms import FLIP, DegenerateError, apply, estimate, is_marked, scale_of, similarity
from models.landmarks.gradient.locator import GradientLocator
from models.landmarks.refine.appearance import fit_appearances
from models.learning.specimens import Specimen
from models.learning.training_set import TrainingSet

TRIALS = 24  # specimens that are looked at in a mirror
LOOKS_SYMMETRIC = 0.8  # a reflection's evidence over the object's own, above which they are not told apart
MIXED = 0.2  # share of the specimens in the other hand; fewer may be slips in the labels
TWIN_DISTANCE = 0.04  # spans between a reflected landmark and its twin


def same_handed(specimens: Sequence[Specimen]) -> list[Specimen]:
    """Flip the specimens whose landmarks run the other way round than most."""
    fullest = sorted(specimens, key=lambda specimen: -is_marked(specimen.points).sum())[:7]
    # Several references outvote one that is itself badly labelled.
    votes = np.array([[_hand(s.points, reference.points) for s in specimens] for reference in fullest])
    lead = votes[np.abs(votes @ votes.T).sum(axis=1).argmax()]
    hands = np.sign(np.sign(votes @ lead) @ votes)
    usual = np.sign(hands.sum()) or hands[0] or 1
    return [s.mirrored() if hand == -usual else s for s, hand in zip(specimens, hands, strict=True)]


def _hand(points: Floats, reference: Floats) -> int:
    """1 if `points` clearly fit the reference as they are, -1 if clearly in a mirror, else 0."""
    try:
        fits = [apply(estimate(p, reference), p) for p in (points, points * [-1, 1])]
    except DegenerateError:
        return 0
    plain, mirrored = (np.nanmean(np.linalg.norm(fit - reference, axis=1)) for fit in fits)
    slack = 0.02 * np.nanstd(reference, axis=0).max()
    return int(plain + slack < 0.6 * mirrored) - int(mirrored + slack < 0.6 * plain)


def twin_copies(training_set: TrainingSet, rng: np.random.Generator) -> list[Specimen]:
    """For a symmetric object, each specimen's reflection with left and right landmarks exchanged."""
    twins = _twins(training_set.frame.shape) if training_set.fold_count else None
    if twins is None:
        return []

    def reflect(specimen: Specimen) -> Specimen:
        copy = specimen.mirrored()
        return replace(copy, points=np.where(twins[:, None] < 0, np.nan, copy.points[twins]))

    looks = fit_appearances(training_set, Patch(64, 2, 4, 5), rng)
    own: list[float] = []
    reflected: list[float] = []
    for index in np.unique(training_set.draw(TRIALS, rng)):
        specimen = training_set.specimens[index]
        whole = replace(specimen, points=apply(training_set.poses[index], training_set.truths[index]))
        for seen, scores in ((whole, own), (reflect(whole), reflected)):
            pose, points = training_set.frame.align(seen.points)
            likeness = looks[1 + training_set.folds[index]].likeness(seen.crop, pose, np.nan_to_num(points))
            scores.append(likeness[twins >= 0].mean())
    if np.mean(reflected) < LOOKS_SYMMETRIC * np.mean(own):
        return []
    return [copy for copy in map(reflect, training_set.specimens) if is_marked(copy.points).sum() > 2]


def _twins(shape: Floats) -> Indices | None:
    """Each landmark's partner across the shape's axis of symmetry, -1 for none; None without an axis."""
    if len(shape) < 3:
        return None
    reflections = [apply(similarity(1, degrees) @ FLIP, shape) for degrees in range(360)]
    gaps, _ = KDTree(shape).query(reflections)
    reflected = reflections[gaps.mean(axis=1).argmin()]
    for _ in range(2):
        twins = linear_sum_assignment(cdist(reflected, shape, "sqeuclidean"))[1]
        reflected = apply(estimate(reflected, shape[twins]), reflected)
    mutual = twins[twins] == np.arange(len(shape))
    matched = mutual & (np.linalg.norm(reflected - shape[twins], axis=1) < TWIN_DISTANCE)
    return np.where(matched, twins, -1) if matched.mean() >= 0.8 else None


def is_handed(
    training_set: TrainingSet, locators: Sequence[GradientLocator], rng: np.random.Generator
) -> bool:
    """Whether held-out objects look clearly less like the object when they are seen in a mirror."""
    if not training_set.fold_count:
        return False
    own, reflected = [], []
    for index in np.unique(training_set.draw(TRIALS, rng)).tolist():
        locator, pose = locators[1 + training_set.folds[index]].one_handed(), training_set.poses[index]
        specimen = training_set.specimens[index]
        mirror = specimen.mirrored().crop
        peaks = locator.search.peaks(mirror, scale_of(pose), 2)[:3]
        own.append(locator.follow(specimen.crop, pose, False).evidence)
        reflected.append(max(locator.follow(mirror, peak.pose, False).evidence for peak in peaks))
    # Exchanging left and right is the worse mistake, so doubt counts against mirroring, unless the
    # training set itself shows that the object comes in both hands.
    mixed = training_set.flipped_share() >= MIXED
    doubt = 0 if mixed else 2 * np.std(np.subtract(own, reflected)) / np.sqrt(len(own) - 1)
    return bool(np.mean(reflected) + doubt < LOOKS_SYMMETRIC * np.mean(own))
