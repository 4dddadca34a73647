"""Scoring and placing the peaks of a Gabor scan.

A landmark's peaks are a (peaks, 5) table of score, x, y, scale shift and pose. Poses count the rotations,
and then those of the mirror image.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Complexes, Floats, Indices
from models.features.gabor import reflect, rotate
from models.geometry.suppression import first_apart
from models.landmarks.parts.gabor_pyramid import GaborPyramid
from models.landmarks.parts.likelihoods import Likelihoods

# The offsets tried around a peak, in scan steps, and the temperature at which they are averaged, in nats
COARSE_SEARCH = np.array([-1, 0, 1]) / 3, 1e-3
FINE_SEARCH = np.array([-2, -1, 0, 1, 2]) / 3, 2.0
REFINED = 10  # best peaks of each landmark
NEIGHBOURS = 0.015 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # spans from the best peak
COARSE_APART, FINE_APART = 0.04, 0.0125  # of the span; nearer candidates are one
LEAST_APART = 3.0  # pixels


@dataclass(frozen=True)
class PeakScorer:
    """For some landmarks in one image."""

    pyramid: GaborPyramid
    landmarks: Indices
    faintest: Floats  # of every landmark, as in the detector

    def best(
        self, peaks: Sequence[Floats], coarse: Likelihoods, fine: Likelihoods | None, count: int
    ) -> list[Floats]:
        """Each landmark's `count` likeliest separate peaks, with log-likelihoods for scores."""
        peaks = self._moved(peaks, coarse, *COARSE_SEARCH)
        if fine:
            peaks = self._refined([_sorted(own) for own in peaks], coarse, fine)
        apart = FINE_APART if fine else COARSE_APART
        return [
            own[first_apart(own[:, 1:3], (apart * self.pyramid.span(own[:, 3])).clip(LEAST_APART), count)]
            for own in map(_sorted, peaks)
        ]

    def log_ratio(self, likelihoods: Likelihoods, landmark: int, features: Complexes) -> Floats:
        """(...) log-likelihood ratios of (..., m, n) features in the canonical pose."""
        flat = features.reshape(-1, self.pyramid.bank.size)
        # A flat region gives a short feature, which lies near every mean. Count what it lacks as noise.
        lack = np.maximum(self.faintest[landmark] - np.vecdot(flat, flat).real, 0)
        penalty = max(likelihoods.mixtures[landmark].precision - likelihoods.background.precision, 0)
        return (likelihoods.log_ratio(landmark, flat) - lack * penalty).reshape(features.shape[:-2])

    def _refined(self, peaks: Sequence[Floats], coarse: Likelihoods, fine: Likelihoods) -> list[Floats]:
        """The best peaks placed by the finer bank, and scored by the mean of both banks."""
        stride = self.pyramid.bank.stride
        # The smallest sizes need frequencies that no scan has filtered. Pay only if the object is that small.
        smallest = min(stride, np.median([own[0, 3] for own in peaks]))
        chosen = [np.flatnonzero(own[:REFINED, 3] >= smallest) for own in peaks]
        best = [own[rows] for own, rows in zip(peaks, chosen, strict=True)]
        best = _averaged(best, self._moved(best, fine, *FINE_SEARCH, stride))
        # The slope of a clear peak is a likelier place than the top of a faint one.
        slopes = [np.repeat(_sorted(own)[:1], len(NEIGHBOURS), axis=0) for own in best]
        for own in slopes:
            own[:, 1:3] += NEIGHBOURS[: len(own)] * self.pyramid.span(own[:, 3:4])
        scored = _averaged(self._moved(slopes, coarse), self._moved(slopes, fine, finer=stride))
        for own, tops in zip(scored, slopes, strict=True):
            own[:, 0] = np.minimum(own[:, 0], tops[:, 0])
        others = [np.delete(own, rows, axis=0) for own, rows in zip(peaks, chosen, strict=True)]
        return [np.vstack(tables) for tables in zip(best, scored, others, strict=True)]

    def _moved(
        self,
        peaks: Sequence[Floats],
        likelihoods: Likelihoods,
        offsets: Sequence[float] | Floats = (0.0,),
        temperature: float = 1.0,
        finer: int = 0,
    ) -> list[Floats]:
        """The peaks at the likeliest of the places about them, with its log-likelihood for a score."""
        table, ends = np.concatenate(peaks), np.cumsum([len(own) for own in peaks])[:-1]
        features, xs, ys = self.pyramid.around(table[:, 1:4], np.asarray(offsets), finer)
        for pose in np.unique(table[:, 4]).astype(int):
            features[table[:, 4] == pose] = unposed(features[table[:, 4] == pose], pose)
        pairs = zip(self.landmarks, np.split(features, ends), strict=True)
        logs = np.concatenate([self.log_ratio(likelihoods, *pair) for pair in pairs])
        table[:, 0] = logs.max(axis=(1, 2))
        shares = np.exp((logs - table[:, 0, None, None]) / temperature)
        shares /= shares.sum(axis=(1, 2), keepdims=True)
        table[:, 1], table[:, 2] = np.vecdot(shares.sum(axis=1), xs), np.vecdot(shares.sum(axis=2), ys)
        table[:, 1:3] = table[:, 1:3].clip(0, (self.pyramid.width - 1, self.pyramid.height - 1))
        return np.split(table, ends)


def unposed(features: Complexes, pose: int) -> Complexes:
    """(..., m, n) features seen in a pose, as they would be in the canonical one."""
    orientations = features.shape[-1]
    # Where each orientation goes, and whether it is conjugated, shows in what becomes of a numbered feature.
    probe = rotate(np.arange(orientations)[None] + 1j, -pose)
    (probe,) = reflect(probe) if pose >= 2 * orientations else probe
    moved = features.take(probe.real.astype(int), axis=-1)
    moved.imag *= probe.imag.astype(np.float32)
    return moved


def _sorted(peaks: Floats) -> Floats:
    return peaks[np.argsort(-peaks[:, 0], kind="stable")]


def _averaged(coarse: Sequence[Floats], fine: Sequence[Floats]) -> list[Floats]:
    """The fine peaks, with the mean of both scores."""
    return [np.column_stack([(a[:, 0] + b[:, 0]) / 2, b[:, 1:]]) for a, b in zip(coarse, fine, strict=True)]
