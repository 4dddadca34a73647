"""Gathering a training set of one hand, with the one decision on hands and rotation that locators follow."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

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
from models.geometry.transforms import apply, is_marked, is_mirroring, rotation_of
from models.geometry.twins import Pairs, change_sides, exchanging, symmetry_of
from models.landmarks.refine.appearance import fit_appearances
from models.learning.pose_search import fit_pose_searches
from models.learning.specimens import Specimen
from models.learning.training_set import TrainingSet

TRIALS = 24  # specimens that are looked at in a mirror
MIXED = 0.25  # odds of the other hand; on a symmetric object, lower ones are slips of left and right


def gather_training_set(
    specimens: Sequence[Specimen],
    rng: np.random.Generator,
    hands: Hands | None = None,
    upright: bool | None = None,
    pairs: Pairs = (),
    only_pairs: bool = False,
    like: Floats | None = None,
) -> TrainingSet:
    """The specimens in one hand, with their pose prior. What the user has not said, the labels decide.

    Only where they show one hand do the pixels say whether the object differs from its mirror image.
    A symmetric object gains reflected copies, with left and right exchanged. The `pairs` are likely twins,
    which must pass that test like any others. With `only_pairs` they are the user's word: they need not
    look alike, and if there are none, nothing is reflected. The frame takes the hand and rotation of the
    (landmarks, 2) shape `like`, if one is given.
    """
    specimens = specimens if hands == "one" else same_handed(specimens, hands == "both")
    real = TrainingSet.of(specimens, rng, like=like)
    if like is not None and mirrored_shapes(np.array([like, like, real.frame.shape]))[2]:
        real = TrainingSet.of([specimen.mirrored() for specimen in specimens], rng, like=like)
    mirrored = np.array([is_mirroring(each.to_image) for each in real.specimens])
    mirror_odds = mirror_odds_of(mirrored)
    turn_odds = turn_odds_of(np.array([rotation_of(pose) for pose in real.poses]))
    prior = PosePrior(
        handed=True,
        mirror_odds=1.0 if hands == "both" else mirror_odds,
        turn_odds=turn_odds if upright is None else RAREST if upright else 1.0,
    )
    if change_sides(real.shapes, mirrored, pairs):
        real = replace(real, twins=exchanging(pairs, len(real.frame.shape)))
    if prior.mirror_odds >= MIXED:
        return replace(real, prior=prior)
    one_handed = replace(prior, handed=False, mirror_odds=RAREST)
    twins = _twins(real.with_folds(), pairs, only_pairs, rng)
    if twins is not None:
        reflections = [_reflected(specimen, twins) for specimen in real.specimens]
        copies = [copy for copy in reflections if is_marked(copy.points).sum() > 2]
        # A fish may be alike above and below, but one that is marked facing the other way is not belly-up.
        if copies and not (prior.both_hands and prior.upright and _are_turned(real, copies)):
            twins = np.where(twins < 0, np.arange(len(twins)), twins)
            return replace(TrainingSet.of(real.specimens, rng, copies, like), prior=one_handed, twins=twins)
    handed = hands != "one" and (prior.both_hands or _differs_from_reflection(real, prior.upright, rng))
    return replace(real, prior=prior if handed else one_handed)


def same_handed(specimens: Sequence[Specimen], known_to_mix: bool = False) -> list[Specimen]:
    """Flip the specimens whose landmarks run the other way round than most. `to_image` records it."""
    flips = mirrored_shapes(np.array([specimen.points for specimen in specimens]), known_to_mix)
    return [each.mirrored() if flip else each for each, flip in zip(specimens, flips, strict=True)]


def _are_turned(training_set: TrainingSet, specimens: Sequence[Specimen]) -> bool:
    rotations = [rotation_of(training_set.frame.align(specimen.points)[0]) for specimen in specimens]
    return bool(np.median(np.abs(rotations)) > UPRIGHT_DEGREES)


def _twins(
    training_set: TrainingSet, pairs: Pairs, only_pairs: bool, rng: np.random.Generator
) -> Indices | None:
    """Each landmark's twin, -1 for none, if both the labels and the pictures are symmetric."""
    twins = symmetry_of(training_set.shapes, pairs) if pairs else None
    if only_pairs:
        return twins
    # Names count as evidence, so that light from one side does not hide a symmetry that they state.
    least = LOOKS_SYMMETRIC if twins is None else LOOKS_SYMMETRIC**2
    if twins is None:  # they may also mislead: both ears may be numbered from left to right
        twins = symmetry_of(training_set.shapes)
    if twins is None or not training_set.fold_count:
        return None
    return twins if _likeness_in_mirror(training_set, twins, rng) >= least else None


def _reflected(specimen: Specimen, twins: Indices) -> Specimen:
    """With left and right exchanged. A landmark without a twin is missing."""
    copy = specimen.mirrored()
    return replace(copy, points=np.where(twins[:, None] < 0, np.nan, copy.points[twins]))


def _likeness_in_mirror(training_set: TrainingSet, twins: Indices, rng: np.random.Generator) -> float:
    """How much a held-out object's reflected landmarks look like their twins, as a share of the real ones."""
    looks = fit_appearances(training_set, Patch(64, 2, 4, 5), rng)
    own: list[float] = []
    reflected: list[float] = []
    for index in np.unique(training_set.draw(TRIALS, rng)):
        specimen = training_set.specimens[index]
        whole = replace(specimen, points=apply(training_set.poses[index], training_set.truths[index]))
        for seen, scores in ((whole, own), (_reflected(whole, twins), reflected)):
            pose, points = training_set.frame.align(seen.points)
            likeness = looks[1 + training_set.folds[index]].likeness(seen.crop, pose, np.nan_to_num(points))
            scores.append(likeness[twins >= 0].mean())
    return float(np.mean(reflected)) / max(float(np.mean(own)), 1e-9)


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
