"""Gaussian mixtures, real or circular complex, fitted by the method of Figueiredo and Jain (2002).

The components share one covariance. Each then costs only its mean, which twenty images can pay for.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import solve_triangular

from models.arrays import Floats, require_range, require_shape


@dataclass(frozen=True)
class Mixture:
    weights: Floats  # (components,)
    means: Floats  # (components, d), real or complex
    whiteners: Floats  # (components, d, d), triangular: (sample - mean) @ whitener has unit covariance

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

    def log_density(self, samples: Floats) -> Floats:
        """(n,) natural logarithms of the density at (n, d) samples."""
        if self._shares_covariance:
            logs = _log_gaussians(samples, self.means, self.whiteners[0])
        else:
            parts = zip(self.means[:, None], self.whiteners, strict=True)
            logs = np.vstack([_log_gaussians(samples, *part) for part in parts])
        return _log_sum(logs + np.log(self.weights, dtype=logs.dtype)[:, None])

    @cached_property
    def precision(self) -> float:
        """The mean over all directions: what complex noise of unit energy takes from the log-density."""
        return float(self.weights @ (np.abs(self.whiteners) ** 2).sum(axis=(1, 2))) / self.means.shape[1]

    @cached_property
    def _shares_covariance(self) -> bool:
        return bool((self.whiteners == self.whiteners[0]).all())


def fit_mixture(
    samples: Floats,
    most: int,
    floor: Floats,
    rng: np.random.Generator,
    shrinkage: float = 0.0,
    worth: float = 1.0,
    *,
    tolerance: float = 0.02,  # nats an observation; a sweep that shortens the message by less has converged
    most_sweeps: int = 20,
) -> Mixture:
    """The mixture of at most `most` components that gives (n, d) samples the shortest message.

    The covariance is scaled by 1 - `shrinkage` and has the (d, d) `floor` added, so one sample is enough.
    Each sample is `worth` that many independent observations.
    """
    count, parameters = worth * len(samples), samples.shape[1] * (1 + np.iscomplexobj(samples))
    centre = samples.mean(axis=0)
    whole = (1 - shrinkage) * covariance_of(samples - centre) + floor
    # Any more would starve each other in the first sweep.
    components = int(np.clip(2 * count / parameters - 1, 1, most))
    means = _spread_seeds(samples, components, rng)
    # Samples start with their nearest seed. Whitening by `whole` would shrink the very gaps between looks.
    logs = _log_gaussians(
        samples, means, _whitener(0.01 * np.trace(whole).real * np.eye(len(whole)), samples)
    )
    fits = []
    while len(logs):
        length = math.inf
        for _ in range(most_sweeps):
            shares = np.exp(logs - _log_sum(logs)) * worth
            # Equation 17: a component must pay for its parameters. The last one survives regardless.
            while len(shares) > 1 and (held := shares.sum(axis=1)).min() <= parameters / 2:
                logs = np.delete(logs, held.argmin(), axis=0)
                shares = np.exp(logs - _log_sum(logs)) * worth
            held = shares.sum(axis=1)
            support = np.maximum(held - parameters / 2, 1e-6)
            weights, means = support / support.sum(), shares @ samples / held[:, None]
            whitener = _whitener(whole - (1 - shrinkage) * covariance_of(means - centre, held), samples)
            logs = _log_gaussians(samples, means, whitener) + np.log(weights)[:, None]
            previous, length = (
                length,
                _model_length(weights, count, parameters) - worth * _log_sum(logs).sum(),
            )
            if len(logs) == 1 or abs(previous - length) < tolerance * count:
                break
        fits.append(
            (
                length,
                weights.astype(float),
                means.astype(samples.dtype),
                np.repeat(whitener[None], len(means), axis=0),
            )
        )
        # The paper drops the lightest component next, but that may be the only one of a rare look.
        fewer = [np.delete(logs, index, axis=0) for index in range(len(logs))]
        logs = max(fewer, key=lambda rest: _log_sum(rest).sum() if len(rest) else 0)
    return Mixture(*min(fits, key=lambda fit: fit[0])[1:])


def covariance_of(centred: Floats, shares: Floats | float = 1.0) -> Floats:
    """(d, d): the weighted mean of conj(z) z^T over the (n, d) rows z."""
    shares = np.broadcast_to(shares, len(centred)).astype(centred.real.dtype)
    return (centred.conj().T * (shares / shares.sum())) @ centred


def _whitener(covariance: Floats, like: Floats) -> Floats:
    lower = np.linalg.cholesky(covariance)
    whitener = solve_triangular(lower, np.eye(len(lower)), lower=True, check_finite=False).conj().T
    return whitener.astype(like.dtype, order="C")


def _log_gaussians(samples: Floats, means: Floats, whitener: Floats) -> Floats:
    """(components, n). A complex dimension counts as two real ones of half the variance."""
    white, centres = ((each @ whitener).view(whitener.real.dtype) for each in (samples, means))
    squares = np.vecdot(white, white) - 2 * centres @ white.T + np.vecdot(centres, centres)[:, None]
    log_scale = float(np.log(whitener.diagonal().real).sum())
    if np.iscomplexobj(whitener):
        return 2 * log_scale - len(whitener) * math.log(math.pi) - squares
    return log_scale - len(whitener) * math.log(2 * math.pi) / 2 - squares / 2


def _log_sum(logs: Floats) -> Floats:
    top = logs.max(axis=0)
    return top if len(logs) == 1 else top + np.log(np.exp(logs - top).sum(axis=0))


def _model_length(weights: Floats, count: float, parameters: int) -> float:
    """Equation 15 without the likelihood. The shared covariance costs every mixture the same."""
    own = parameters * np.log(count * weights / 12).sum()
    return float(own + len(weights) * (math.log(count / 12) + parameters + 1)) / 2


def _spread_seeds(samples: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Samples drawn as in k-means++, so that every cluster is likely to get one."""
    seeds, distances = [], np.full(len(samples), 1e30)
    for _ in range(count):
        seeds.append(samples[rng.choice(len(samples), p=distances / distances.sum())])
        distances = np.minimum(distances, (np.abs(samples - seeds[-1]) ** 2).sum(axis=1) + 1e-12)
    return np.array(seeds)
