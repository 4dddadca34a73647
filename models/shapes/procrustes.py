"""Generalised Procrustes analysis, and the principal components of the aligned shapes.

Dryden and Mardia, Statistical Shape Analysis (2016). A plane shape is a vector of complex numbers, so the
best rotation of one onto another is the phase of their inner product.
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Complexes, Floats, Mask

MOST_ROUNDS = 100
LANDMARKS_FOR_HANDS = 5  # fewer are mirrored by a mere movement, as of a needle
TWO_HANDS = 0.4  # the first decile of handedness over its median; about 0.2 for shapes spread round neither


@dataclass(frozen=True)
class Components:
    mean: Floats  # (landmarks, 2)
    axes: Floats  # (components, landmarks, 2), orthonormal
    variances: Floats  # (components,), falling

    def scores(self, aligned: Floats) -> Floats:
        """(objects, components) of (objects, landmarks, 2) aligned shapes."""
        return np.tensordot(aligned - self.mean, self.axes, axes=([1, 2], [1, 2]))


def align(shapes: Floats) -> Floats:
    """Complete (objects, landmarks, 2) shapes centred, of centroid size 1, and turned onto their mean.

    The mean lies as the shapes do on average.
    """
    preshapes = _preshapes(shapes)
    mean = _mean(preshapes, reflect=False)
    mean *= np.exp(1j * np.angle(np.sum(preshapes @ mean.conj())))
    return _points(_turned(preshapes, mean))


def align_to(shapes: Floats, mean: Floats) -> Floats:
    """As `align`, onto a given (landmarks, 2) mean."""
    return _points(_turned(_preshapes(shapes), _preshapes(mean[None])[0]))


def find_mirrored(shapes: Floats, *, always: bool = False) -> Mask:
    """Which of (objects, landmarks, 2) shapes are mirror images of the majority.

    None is, unless the two hands form clusters apart or `always` is given: an animal that bends to either
    side has one hand, and reflecting it would halve its variation.
    """
    preshapes = _preshapes(shapes)
    mean = _mean(preshapes, reflect=True)
    hands = np.abs(preshapes @ mean.conj()) ** 2 - np.abs(preshapes @ mean) ** 2
    weakest, usual = np.percentile(np.abs(hands), [10, 50])
    apart = len(mean) >= LANDMARKS_FOR_HANDS and weakest > TWO_HANDS * usual
    flipped = (hands < -1e-9) & (always or apart)
    return ~flipped if flipped.mean() > 0.5 else flipped


def reflected(shapes: Floats, which: Mask) -> Floats:
    """(objects, landmarks, 2) shapes, with those of `which` mirrored left to right."""
    return np.where(which[:, None, None], shapes * [-1, 1], shapes)


def principal_components(aligned: Floats) -> Components:
    """Of two or more (objects, landmarks, 2) aligned shapes. An axis's largest coordinate is positive."""
    mean = aligned.mean(axis=0)
    _, strengths, axes = np.linalg.svd((aligned - mean).reshape(len(aligned), -1), full_matrices=False)
    count = min(len(aligned) - 1, mean.size - 4)  # position, size and rotation are gone
    axes = axes[:count]
    axes *= np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1, keepdims=True), axis=1))
    return Components(mean, axes.reshape(count, *mean.shape), strengths[:count] ** 2 / (len(aligned) - 1))


def has_shape(shapes: Floats) -> Mask:
    """Which of (objects, landmarks, 2) shapes are complete, and more than one spot."""
    return np.asarray(np.isfinite(shapes).all(axis=(1, 2)) & (shapes != shapes[:, :1]).any(axis=(1, 2)))


def _preshapes(shapes: Floats) -> Complexes:
    points = shapes[..., 0] + 1j * shapes[..., 1]
    points -= points.mean(axis=1, keepdims=True)
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def _points(shapes: Complexes) -> Floats:
    return np.stack([shapes.real, shapes.imag], axis=-1)


def _turned(preshapes: Complexes, mean: Complexes) -> Complexes:
    return preshapes * np.exp(-1j * np.angle(preshapes @ mean.conj()))[:, None]


def _mean(preshapes: Complexes, reflect: bool) -> Complexes:
    mean = preshapes[0]
    for _ in range(MOST_ROUNDS):
        straight = preshapes @ mean.conj()
        mirrored = (preshapes @ mean).conj() if reflect else np.zeros(len(preshapes))
        flip = np.abs(mirrored) > np.abs(straight)
        turns = np.exp(-1j * np.angle(np.where(flip, mirrored, straight)))
        total = (turns * ~flip) @ preshapes + ((turns * flip).conj() @ preshapes).conj()
        mean, before = total / np.linalg.norm(total), mean
        if np.linalg.norm(mean - before) < 1e-10:
            break
    return mean
