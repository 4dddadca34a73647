"""How shapes vary, and how far to trust that over a noisy measurement. Vectors are x, y, x, y..."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from models.arrays import Floats, require_range, require_shape

UNSEEN = 0.4  # variance of the ways to vary that training has not shown, as a share of those that it has
ASSUMED_SCATTER = 0.02  # spans; worth a third of an example, so that one image does not make shapes rigid
LABEL_NOISE = 0.01  # spans; a departure this small is no surprise


@dataclass(frozen=True)
class ShapePrior:
    mean: Floats  # (landmarks, 2)
    covariance: Floats  # (2 * landmarks, 2 * landmarks)

    def check(self, landmarks: int) -> None:
        """Refuse a stored prior that is malformed, or is not of this many landmarks."""
        require_shape("mean shape", self.mean, landmarks, 2)
        require_shape("covariance", self.covariance, 2 * landmarks, 2 * landmarks)
        require_range("mean shape", self.mean, -100, 100)
        require_range("covariance", self.covariance, -100, 100)

    @classmethod
    def of(cls, shapes: Floats) -> "ShapePrior":
        """From (n, landmarks, 2) aligned shapes. It leaves the pose free."""
        mean = shapes.mean(axis=0)
        apart = shapes - mean
        variances = ((apart**2).mean(axis=2).sum(axis=0) + ASSUMED_SCATTER**2 / 3) / (len(shapes) - 2 / 3)
        scatter = np.sqrt((variances + np.median(variances)) / 2)
        unseen = np.kron(UNSEEN * smooth_covariance(mean) * np.outer(scatter, scatter), np.eye(2))
        ones = np.ones_like(mean)
        poses = 0.1 * np.array([mean, mean[:, ::-1] * [1, -1], ones * [1, 0], ones * [0, 1]])
        modes = np.concatenate([apart / np.sqrt(len(shapes)), poses]).reshape(-1, mean.size)
        return cls(mean, modes.T @ modes + unseen)

    def posterior(self, measured: Floats, noise: Floats) -> Floats:
        """The likeliest (landmarks, 2) shape, given a measured one and the covariance of its noise."""
        departure = (measured - self.mean).ravel()
        return measured - self._noise_in(departure, noise).reshape(-1, 2)

    def correction(self, noise: Floats) -> Floats:
        """For a fixed covariance of noise: the matrix that takes a shape less the mean to the noise in it."""
        return self._noise_in(np.eye(self.mean.size), noise).astype(np.float32)

    def _noise_in(self, departures: Floats, noise: Floats) -> Floats:
        """The Wiener filter."""
        return noise @ np.linalg.solve(self.covariance + noise, departures)

    def surprise(self) -> Floats:
        """The matrix that takes a departure from the mean to how far each coordinate lies from where the
        others put it, in standard deviations."""
        precision = np.linalg.inv(self.covariance + LABEL_NOISE**2 * np.eye(self.mean.size))
        return (precision / np.sqrt(precision.diagonal())[:, None]).astype(np.float32)


def nearness(shape: Floats, reach: float) -> Floats:
    """(landmarks, landmarks): 1 for the same place, and little beyond `reach` spans."""
    return np.exp(-cdist(shape, shape, "sqeuclidean") / (2 * reach**2))


def smooth_covariance(shape: Floats) -> Floats:
    """(landmarks, landmarks) covariance of unit displacements in which neighbours move alike."""
    return 0.7 * nearness(shape, 0.3) + 0.23 * nearness(shape, 0.09) + 0.07 * np.eye(len(shape))


def noise_covariance(shape: Floats, residuals: Floats) -> Floats:
    """Of (..., landmarks, 2) residuals. Few images show them, so only neighbours are taken to err alike."""
    rows = residuals.reshape(-1, shape.size)
    taper = 0.7 * nearness(shape, 0.08) + 0.3 * np.eye(len(shape))
    return rows.T @ rows / len(rows) * np.kron(taper, np.ones((2, 2)))
