"""Generalised Procrustes analysis, and the principal components of the aligned shapes.

Dryden and Mardia, Statistical Shape Analysis (2016). A plane shape is a vector of complex numbers, so the
best rotation of one onto another is the phase of their inner product.
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Complexes, Floats, Indices, Mask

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

    >>> triangle = np.array([[0.0, 0], [4, 0], [0, 3]])
    >>> one, other = align(np.array([triangle, 10 + 2 * triangle @ [[0, 1], [-1, 0]]]))
    >>> np.allclose(one, other)
    True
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
    side has one hand, and reflecting it would halve its variation. A shape that fits neither hand may have
    two landmarks exchanged, and is judged as it would be without that.
    """
    preshapes = _preshapes(shapes)
    mean = _mean(preshapes, reflect=True)
    fits = np.abs([preshapes @ mean.conj(), preshapes @ mean])
    odd = beyond_fence(_distances(fits.max(axis=0)))
    fits[:, odd] = [_best_exchanges(preshapes[odd], hand)[1] for hand in (mean, mean.conj())]
    hands = fits[0] ** 2 - fits[1] ** 2
    weakest, usual = np.percentile(np.abs(hands), [10, 50])
    apart = len(mean) >= LANDMARKS_FOR_HANDS and weakest > TWO_HANDS * usual
    flipped = (hands < -1e-9) & (always or apart)
    return ~flipped if flipped.mean() > 0.5 else flipped


def best_exchanges(shapes: Floats, mean: Floats) -> tuple[Indices, Floats]:
    """For each of (objects, landmarks, 2) shapes, the two landmarks whose exchange brings it nearest to the
    mean, and its Procrustes distance then."""
    pairs, fits = _best_exchanges(_preshapes(shapes), _preshapes(mean[None])[0])
    return pairs, _distances(fits)


def beyond_fence(
    distances: Floats,
    *,
    fence: float = 1.5,  # interquartile ranges above the upper quartile
) -> Mask:
    """Which are over Tukey's upper fence."""
    distances = distances.round(7)  # identical shapes differ by rounding
    lower, upper = np.percentile(distances, [25, 75])
    return np.asarray(distances > upper + fence * (upper - lower))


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


def _distances(fits: Floats) -> Floats:
    return np.sqrt((2 - 2 * fits).clip(0))


def _best_exchanges(
    preshapes: Complexes,
    mean: Complexes,
    *,
    suspected: int = 8,  # of a shape's landmarks, the farthest off: one of an exchanged pair is among them
) -> tuple[Indices, Floats]:
    """An exchange takes one product from the inner product. A landmark may be exchanged with itself."""
    pairs, fits = np.zeros((len(preshapes), 2), int), np.zeros(len(preshapes))
    for row, shape in enumerate(_turned(preshapes, mean)):
        far = np.argsort(-np.abs(shape - mean))[:suspected]
        after = np.abs(shape @ mean.conj() - (shape[far, None] - shape) * (mean[far, None] - mean).conj())
        first, second = divmod(after.argmax(), len(mean))
        pairs[row], fits[row] = (far[first], second), after.max()
    return pairs, fits


def _points(shapes: Complexes) -> Floats:
    return np.stack([shapes.real, shapes.imag], axis=-1)


def _turned(preshapes: Complexes, mean: Complexes) -> Complexes:
    return preshapes * np.exp(-1j * np.angle(preshapes @ mean.conj()))[:, None]


def _mean(preshapes: Complexes, reflect: bool, *, most_rounds: int = 100) -> Complexes:
    mean = preshapes[0]
    for _ in range(most_rounds):
        straight = preshapes @ mean.conj()
        mirrored = (preshapes @ mean).conj() if reflect else np.zeros(len(preshapes))
        flip = np.abs(mirrored) > np.abs(straight)
        turns = np.exp(-1j * np.angle(np.where(flip, mirrored, straight)))
        total = (turns * ~flip) @ preshapes + ((turns * flip).conj() @ preshapes).conj()
        mean, before = total / np.linalg.norm(total), mean
        if np.linalg.norm(mean - before) < 1e-10:
            break
    return mean
