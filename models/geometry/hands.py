"""Hands and rotation: what the labels show of them, and the prior over poses that follows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.arrays import Floats, Mask, require_range
from models.geometry.canonical import canonical_shape
from models.geometry.transforms import is_marked, is_mirroring, rotation_of
from models.shapes.procrustes import LANDMARKS_FOR_HANDS, best_exchanges, beyond_fence, has_shape

Hands = Literal["one", "both"]

LOOKS_SYMMETRIC = 0.8  # a reflection's likeness over the object's own, above which they are not told apart
CLEAR_HAND = 0.5  # a shape's misfit in one hand over that in the other, below which it has that hand
LABEL_SLACK = 0.01  # misfit that any label has, so that points along a line have no hand
UPRIGHT_DEGREES = 45.0
RAREST = 0.02  # odds; no training set rules a pose out
SHARPNESS = 20.0  # a pose's likelihood grows as this power of its evidence


@dataclass(frozen=True)
class PosePrior:
    """How likely each hand and rotation is, before the image is seen. Rotation 0 is the usual one."""

    handed: bool = True  # the object differs from its mirror image, so both are looked for
    mirror_odds: float = 1.0  # of the other hand against the usual one
    turn_odds: float = 1.0  # of a rotation far from the usual one against the usual one

    def __post_init__(self) -> None:
        require_range("odds", np.array([self.mirror_odds, self.turn_odds]), RAREST, 1)

    @property
    def both_hands(self) -> bool:
        """Whether mirror images are known to occur, and not merely allowed for."""
        return self.handed and self.mirror_odds > RAREST

    @property
    def upright(self) -> bool:
        """Whether nearly all objects, about nine in ten, stand one way up."""
        return self.turn_odds <= 2 * RAREST

    def odds(self, degrees: float, mirrored: bool) -> float:
        """Of this rotation and hand against the usual pose, from 0 to 1."""
        usual = math.exp(-((((degrees + 180) % 360 - 180) / UPRIGHT_DEGREES) ** 2))
        return (self.turn_odds + (1 - self.turn_odds) * usual) * (self.mirror_odds if mirrored else 1)

    def weight(self, pose: Floats) -> float:
        """What the evidence for a 3x3 pose is multiplied by, to compare it with other poses."""
        return float(self.odds(rotation_of(pose), is_mirroring(pose)) ** (1 / SHARPNESS))

    def choose(self, poses: Sequence[Floats], evidences: Sequence[float]) -> tuple[int, float]:
        """Of rival 3x3 poses of one object, the likeliest, and the probability that it is the wrong one."""
        scores = [self.weight(pose) * evidence for pose, evidence in zip(poses, evidences, strict=True)]
        return int(np.argmax(scores)), ambiguity(scores)


def ambiguity(scores: Sequence[float]) -> float:
    """The probability that the best of some rival poses is wrong, from their weighted evidence."""
    positive = np.maximum(scores, 1e-9)
    return float(1 - 1 / ((positive / positive.max()) ** SHARPNESS).sum())


def mirror_odds_of(mirrored: Mask) -> float:
    """The odds of the other hand, given which of the (n,) training objects have it."""
    return float(np.clip(mirrored.sum() / max((~mirrored).sum(), 1), RAREST, 1))


def turn_odds_of(degrees: Floats) -> float:
    """How densely the (n,) rotations, from -180 to 180, lie away from upright, over how densely near it."""
    near = np.abs(degrees) <= UPRIGHT_DEGREES
    widths = UPRIGHT_DEGREES / (180 - UPRIGHT_DEGREES)
    return float(np.clip(widths * (~near).sum() / max(near.sum(), 1), RAREST, 1))


def mirrored_shapes(shapes: Floats, known_to_mix: bool = False) -> Mask:
    """Which of (n, landmarks, 2) shapes, with missing points, are mirror images of the majority.

    A moving part, such as a gauge's needle, also makes some shapes fit a reflection better. But then many
    others lie between the two hands, and none counts as mirrored, unless the set is `known_to_mix` hands.
    """
    counts = is_marked(shapes).sum(axis=1)
    telling = counts > 2
    if not telling.any():
        return telling
    # Of several references, the one that fits best is not itself badly labelled.
    tries = [_misfits(shapes[telling], shapes[index]) for index in np.argsort(-counts, kind="stable")[:7]]
    misfits = min(tries, key=lambda each: each.min(axis=0).mean())
    flipped = np.where((misfits[1] < misfits[0])[:, None, None], shapes[telling] * [-1, 1], shapes[telling])
    misfits = _forgiving(shapes[telling], canonical_shape(flipped, "similarity", np.random.default_rng(0)))
    ratios = misfits.min(axis=0) / misfits.max(axis=0)
    hands = np.zeros(len(shapes))
    if known_to_mix or np.percentile(ratios, 75) < CLEAR_HAND:
        hands[telling] = np.sign(misfits[1] - misfits[0]) * (ratios < CLEAR_HAND**0.5)
    return np.asarray(hands == -(np.sign(hands.sum()) or hands[np.abs(hands).argmax()] or 1))


def _forgiving(shapes: Floats, reference: Floats) -> Floats:
    """As `_misfits`. A shape that fits neither hand until two landmarks are exchanged is judged then."""
    misfits = _misfits(shapes, reference)
    if len(reference) >= LANDMARKS_FOR_HANDS:
        for row in np.flatnonzero(beyond_fence(misfits.min(axis=0)) & has_shape(shapes)):
            mended = [best_exchanges(shapes[[row]] * hand, reference)[1][0] for hand in ([1, 1], [-1, 1])]
            if min(mended) + LABEL_SLACK < CLEAR_HAND * misfits[:, row].min():
                misfits[:, row] = np.add(mended, LABEL_SLACK)
    return misfits


def _misfits(shapes: Floats, reference: Floats) -> Floats:
    """(2, n) Procrustes distances from the reference, from 0 to about 1: as they are, and in a mirror."""
    shared = is_marked(shapes) & is_marked(reference)
    counts = shared.sum(axis=1, keepdims=True)
    z, w = (np.where(shared, points @ np.array([1, 1j]), 0) for points in (shapes, reference))
    z, w = (shared * (each - each.sum(axis=1, keepdims=True) / counts.clip(1)) for each in (z, w))
    sizes = np.linalg.norm(z, axis=1) * np.linalg.norm(w, axis=1) + 1e-12
    cosines = np.abs([(z.conj() * w).sum(axis=1), (z * w).sum(axis=1)]) / sizes
    return np.where(counts.T > 2, np.sqrt((1 - cosines**2).clip(0)), 1) + LABEL_SLACK
