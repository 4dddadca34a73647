"""Each landmark's mixture, and the background density that they are measured against."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats, Indices, require_range, require_shape
from models.landmarks.parts.mixtures import Mixture, covariance_of, fit_mixture

MOST_COMPONENTS = 4  # of one landmark
OBSERVATIONS = 10.0  # that all the views of one object are worth, for they are far from independent


@dataclass(frozen=True)
class Sample:
    """One landmark's features in all views of the objects that mark it."""

    features: Floats  # (n, d)
    weights: Floats  # (n,)
    objects: Indices  # (n,), which object each shows

    def by_object(self) -> tuple[Floats, Floats]:
        """Each object's mean, (objects, d), and the (d, d) covariance of the views about their object's."""
        owners = np.unique(self.objects, return_inverse=True)[1]
        shares = (np.arange(owners.max() + 1)[:, None] == owners) * self.weights.astype(np.float32)
        shares /= shares.sum(axis=1, keepdims=True)
        means = shares @ self.features
        return means, covariance_of(self.features - means[owners], shares.sum(axis=0))


@dataclass(frozen=True)
class Likelihoods:
    background: Mixture
    components: Mixture  # of every landmark in turn
    counts: Indices  # (landmarks,) components of each

    def __post_init__(self) -> None:
        require_shape("component counts", self.counts, None)
        if self.counts.dtype.kind not in "iu":
            raise ValueError("component counts are not integers")
        require_range("component counts", self.counts, 1, MOST_COMPONENTS)
        require_shape("component means", self.components.means, int(self.counts.sum()), None)
        require_shape("background means", self.background.means, 1, self.components.means.shape[1])

    @classmethod
    def fit(
        cls,
        samples: Sequence[Sample],
        others: Floats,
        ridge: float,
        shrinkage: float,
        most: int,
        rng: np.random.Generator,
    ) -> "Likelihoods":
        """From each landmark's sample and the (n, d) features of `others`, places of any kind.

        `ridge` is added to the background's variances, and each mixture's covariance shrinks towards those.
        """
        least = ridge * np.eye(others.shape[1])
        centre = others.mean(axis=0)
        spread = covariance_of(others - centre) + least
        mixtures = []
        for sample in samples:
            # A look belongs to an object. Its views only widen the covariance, and never split a component.
            means, jitter = sample.by_object() if len(sample.features) else (centre[None], spread)
            widened = shrinkage * spread + (1 - shrinkage) * jitter
            mixtures.append(fit_mixture(means, most, widened, rng, shrinkage, OBSERVATIONS))
        counts = np.array([len(mixture.weights) for mixture in mixtures])
        return cls(fit_mixture(others, 1, least, rng), Mixture.joined(mixtures), counts)

    @cached_property
    def mixtures(self) -> list[Mixture]:
        """One for each landmark."""
        arrays = self.components.weights, self.components.means, self.components.whiteners
        parts = (np.split(array, np.cumsum(self.counts)[:-1]) for array in arrays)
        return [Mixture(*part) for part in zip(*parts, strict=True)]

    def log_ratio(self, landmark: int, features: Floats) -> Floats:
        """(n,) log-likelihoods of (n, d) features, over those under the background."""
        return self.mixtures[landmark].log_density(features) - self.background.log_density(features)

    def distinctness(self) -> Floats:
        """(landmarks,) squared Mahalanobis distances from the background to each mixture's mean."""
        means = np.array([mixture.weights @ mixture.means for mixture in self.mixtures])
        return np.linalg.norm((means - self.background.means) @ self.background.whiteners[0], axis=1) ** 2
