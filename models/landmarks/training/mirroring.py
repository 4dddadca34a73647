"""Gathering a training set of one hand, with the one decision on hands and rotation that locators follow."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from models.arrays import Floats, Indices
from models.features.gradients import Patch
from models.geometry.hands import (
    LOOKS_SYMMETRIC,
    RAREST,
    UPRIGHT_DEGREES,
    Hands,
    PosePrior,
    mirror_odds_of,
    mirrored_shapes,
    turn_odds_of,
)
from models.geometry.transforms import FLIP, apply, estimate, is_marked, is_mirroring, rotation_of, similarity
from models.landmarks.refine.appearance import fit_appearances
from models.learning.pose_search import fit_pose_searches
from models.learning.specimens import Specimen
from models.learning.training_set import TrainingSet

TRIALS = 24  # specimens that are looked at in a mirror
MIXED = 0.25  # odds of the other hand; on a symmetric object, lower ones are slips of left and right
TWIN_DISTANCE = 0.04  # spans between a reflected landmark and its twin


def gather_training_set(
    specimens: Sequence[Specimen],
    rng: np.random.Generator,
    hands: Hands | None = None,
    upright: bool | None = None,
) -> TrainingSet:
    """The specimens in one hand, with their pose prior. What the user has not said, the labels decide.

    Only where they show one hand do the pixels say whether the object differs from its mirror image.
    A symmetric object gains reflected copies, with left and right exchanged.
    """
    real = TrainingSet.of(specimens if hands == "one" else same_handed(specimens, hands == "both"), rng)
    mirror_odds = mirror_odds_of(np.array([is_mirroring(each.to_image) for each in real.specimens]))
    turn_odds = turn_odds_of(np.array([rotation_of(pose) for pose in real.poses]))
    prior = PosePrior(
        handed=True,
        mirror_odds=1.0 if hands == "both" else mirror_odds,
        turn_odds=turn_odds if upright is None else RAREST if upright else 1.0,
    )
    if prior.mirror_odds >= MIXED:
        return replace(real, prior=prior)
    one_handed = replace(prior, handed=False, mirror_odds=RAREST)
    copies = twin_copies(real, rng)
    # A fish may be alike above and below, but one that is marked facing the other way is not belly-up.
    if copies and not (prior.both_hands and prior.upright and _are_turned(real, copies)):
        return replace(TrainingSet.of(real.specimens, rng, copies), prior=one_handed)
    handed = hands != "one" and (prior.both_hands or _differs_from_reflection(real, prior.upright, rng))
    return replace(real, prior=prior if handed else one_handed)


def same_handed(specimens: Sequence[Specimen], known_to_mix: bool = False) -> list[Specimen]:
    """Flip the specimens whose landmarks run the other way round than most. `to_image` records it."""
    flips = mirrored_shapes(np.array([specimen.points for specimen in specimens]), known_to_mix)
    return [each.mirrored() if flip else each for each, flip in zip(specimens, flips, strict=True)]


def _are_turned(training_set: TrainingSet, specimens: Sequence[Specimen]) -> bool:
    rotations = [rotation_of(training_set.frame.align(specimen.points)[0]) for specimen in specimens]
    return bool(np.median(np.abs(rotations)) > UPRIGHT_DEGREES)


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


def _differs_from_reflection(training_set: TrainingSet, upright: bool, rng: np.random.Generator) -> bool:
    """Whether held-out objects fit the template of their own hand clearly better than that of the other.

    Scores are averaged over the aligned objects before the best place is taken, so that chance cancels
    however much the objects vary. Without validation the answer is no: exchanging left and right is worse.
    """
    if not training_set.fold_count:
        return False
    searches = fit_pose_searches(training_set, rng)
    scores = [
        searches[1 + training_set.folds[index]].scores_around(
            training_set.specimens[index].crop, training_set.poses[index]
        )
        for index in np.unique(training_set.draw(TRIALS, rng))
    ]
    own, reflected = np.mean(scores, axis=0).max(axis=0)
    degrees = np.linspace(0, 360, len(own), endpoint=False)
    allowed = np.minimum(degrees, 360 - degrees) <= (UPRIGHT_DEGREES if upright else 180)
    return bool(reflected[allowed].max() < LOOKS_SYMMETRIC * own[0])
