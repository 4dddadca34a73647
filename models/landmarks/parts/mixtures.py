"""Mixtures of circular complex Gaussians, fitted by the method of Figueiredo and Jain (2002)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from models.arrays import Complexes, Floats, require_range, require_shape

TOLERANCE = 0.01  # nats a sample; a sweep that shortens the message by less has converged
MOST_SWEEPS = 30


@dataclass(frozen=True)
class Mixture:
    weights: Floats  # (components,)
    means: Complexes  # (components, d)
    whiteners: Complexes  # (components, d, d), triangular: (sample - mean) @ whitener has unit covariance

    def __post_init__(self) -> None:
        require_shape("mixture means", self.means, None, None)
        count, size = self.means.shape
        require_shape("mixture weights", self.weights, count)
        require_shape("mixture whiteners", self.whiteners, count, size, size)
        require_range("mixture components", count, 1, math.inf)
        require_range("mixture weights", self.weights, 1e-12, 1)
        require_range("mixture means", np.abs(self.means), 0, 1e6)
        require_range("mixture whiteners", np.abs(self.whiteners), 0, 1e6)
        require_range("mixture precisions", np.einsum("kii->ki", self.whiteners).real, 1e-6, 1e6)

    @classmethod
    def joined(cls, mixtures: Sequence["Mixture"]) -> "Mixture":
        """All their components in three arrays, for storage."""
        parts = zip(*((m.weights, m.means, m.whiteners) for m in mixtures), strict=True)
        return cls(*map(np.concatenate, parts))

    def log_density(self, samples: Complexes) -> Floats:
        """The natural logarithm of the density at (n, d) samples."""
        logs = [_log_gaussian(samples, *part) for part in zip(self.means, self.whiteners, strict=True)]
        return np.logaddexp.reduce(np.log(self.weights)[:, None] + logs, axis=0)

    @cached_property
    def precision(self) -> float:
        """The mean over all directions: what noise of unit energy takes from the log-density."""
        return float(self.weights @ (np.abs(self.whiteners) ** 2).sum(axis=(1, 2))) / self.means.shape[1]


def fit_mixture(
    samples: Complexes, most: int, floor: Complexes, rng: np.random.Generator, shrinkage: float = 0.0
) -> Mixture:
    """The mixture of at most `most` components that gives (n, d) samples the shortest message.

    Each covariance is scaled by 1 - `shrinkage` and has the (d, d) `floor` added, so one sample is enough.
    """
    count, size = samples.shape
    parameters = size**2 + 2 * size
    components = max(1, min(most, count // parameters))  # more would starve each other in the first sweep
    whole = _gaussian(samples, np.ones(count, samples.real.dtype), floor, shrinkage)
    if components == 1:
        return Mixture(np.ones(1), whole[0][None], whole[1][None])

    gaussians = [(mean, whole[1]) for mean in _spread_seeds(samples, components, rng)]
    logs = np.array([_log_gaussian(samples, *gaussian) for gaussian in gaussians])
    weights = np.full(components, 1 / components)
    fits = []
    while weights.any():
        length = math.inf
        for _ in range(MOST_SWEEPS):
            for index in np.flatnonzero(weights):
                joint = _weighted(logs, weights)
                shares = np.exp(joint - joint.max(axis=0))
                shares /= shares.sum(axis=0)
                # Equation 17: a component must pay for its parameters. The last one survives regardless.
                support = np.maximum(shares.sum(axis=1) - parameters / 2, 0)
                weights[index] = support[index] / support.sum()
                weights /= weights.sum()
                if weights[index]:
                    own = shares[index].astype(samples.real.dtype)
                    gaussians[index] = _gaussian(samples, own, floor, shrinkage)
                    logs[index] = _log_gaussian(samples, *gaussians[index])
            previous, length = length, _message_length(logs, weights, parameters)
            if abs(previous - length) < TOLERANCE * count:
                break
        alive = np.flatnonzero(weights)
        means, whiteners = zip(*(gaussians[index] for index in alive), strict=True)
        fits.append((length, Mixture(weights[alive], np.array(means), np.array(whiteners))))
        weights[alive[weights[alive].argmin()]] = 0
    return min(fits, key=lambda fit: fit[0])[1]


def covariance_of(centred: Complexes, shares: Floats | float = 1.0) -> Complexes:
    """The weighted mean of conj(z) z^T over the rows z."""
    shares = np.broadcast_to(shares, len(centred)).astype(centred.real.dtype)
    return (centred.conj().T * (shares / shares.sum())) @ centred


def _gaussian(
    samples: Complexes, shares: Floats, floor: Complexes, shrinkage: float
) -> tuple[Complexes, Complexes]:
    mean = shares @ samples / shares.sum()
    lower = np.linalg.cholesky((1 - shrinkage) * covariance_of(samples - mean, shares) + floor)
    whitener = solve_triangular(lower, np.eye(len(lower)), lower=True, check_finite=False).conj().T
    return mean, whitener.astype(samples.dtype, order="C")


def _log_gaussian(samples: Complexes, mean: Complexes, whitener: Complexes) -> Floats:
    white = (samples - mean) @ whitener
    white = white.view(white.real.dtype)
    constant = 2 * np.log(whitener.diagonal().real).sum() - len(mean) * math.log(math.pi)
    return constant - np.einsum("ij,ij->i", white, white)


def _weighted(logs: Floats, weights: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return logs + np.log(weights)[:, None]


def _message_length(logs: Floats, weights: Floats, parameters: int) -> float:
    """Equation 15."""
    count, alive = logs.shape[1], weights[weights > 0]
    model = parameters * np.log(count * alive / 12).sum() + len(alive) * (
        math.log(count / 12) + parameters + 1
    )
    return float(model / 2 - np.logaddexp.reduce(_weighted(logs, weights), axis=0).sum())


def _spread_seeds(samples: Complexes, count: int, rng: np.random.Generator) -> list[Complexes]:
    """Samples drawn as in k-means++, so that every cluster is likely to get one."""
    seeds, distances = [], np.full(len(samples), 1e30)
    for _ in range(count):
        seeds.append(samples[rng.choice(len(samples), p=distances / distances.sum())])
        distances = np.minimum(distances, (np.abs(samples - seeds[-1]) ** 2).sum(axis=1) + 1e-12)
    return seeds
