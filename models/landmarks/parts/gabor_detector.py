"""Candidates from Gabor features, over rotations and scales.

Linear templates scan every place and pose, the mixtures rank the places around their peaks, and the mixtures
of a bank that is one frequency finer then fix the best of those.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from models.arrays import Complexes, Floats, Indices, require_shape
from models.features.gabor import GaborBank, reflect, rotate
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.suppression import first_apart
from models.landmarks.parts.candidates import Candidate
from models.landmarks.parts.gabor_pyramid import GaborPyramid
from models.landmarks.parts.likelihoods import Likelihoods

# The offsets tried around a peak, in scan steps, and the temperature at which they are averaged, in nats
COARSE_SEARCH = np.array([-1, 0, 1]) / 3, 1e-3
FINE_SEARCH = np.array([-2, -1, 0, 1, 2]) / 3, 2.0
REFINED = 20  # best peaks of each landmark
SHORTLIST = 10  # peaks ranked beyond three for each candidate wanted
COARSE_APART, FINE_APART = 0.04, 0.0125  # of the span; nearer candidates are one
LEAST_APART = 3.0  # pixels
BATCH = 64  # landmarks scanned at once


@dataclass(frozen=True)
class GaborPartDetector:
    bank: GaborBank
    sizes: SizeRange
    coarse: Likelihoods
    distinctness: Floats  # (landmarks,)
    faintest: Floats  # (landmarks,) a low squared length among its features; 1 is full contrast
    fine: Likelihoods | None = None  # of the features one frequency up

    def __post_init__(self) -> None:
        require_shape("distinctness", self.distinctness, None)
        require_shape("faintest", self.faintest, len(self.distinctness))
        for likelihoods in (self.coarse, self.fine or self.coarse):
            require_shape("component counts", likelihoods.counts, len(self.distinctness))
            require_shape("background means", likelihoods.background.means, 1, self.bank.size)

    @cached_property
    def templates(self) -> list[Complexes]:
        """For each landmark, (components, m, n) Fisher discriminants whose scores have one variance."""
        background, shape = self.coarse.background, (-1, self.bank.frequencies, self.bank.orientations)
        offsets = (self.coarse.components.means - background.means) @ background.whiteners[0]
        offsets /= np.linalg.norm(offsets, axis=1, keepdims=True) + 1e-9
        templates = (offsets @ background.whiteners[0].conj().T).astype(np.complex64).reshape(shape)
        return np.split(templates, np.cumsum(self.coarse.counts)[:-1])

    def using(self, detector: object) -> "GaborPartDetector":
        """Gabor features need nothing of the model's locator."""
        return self

    def candidates(
        self,
        image: Pyramid,
        count: int,
        landmarks: Sequence[int] | None = None,
        mirrors: bool = False,
        least_span: float = 0,
        refine: bool = True,
    ) -> list[list[Candidate]]:
        """See `PartDetector`."""
        pyramid = GaborPyramid(image, self.bank, self.sizes, least_span)
        wanted = np.arange(len(self.distinctness)) if landmarks is None else np.array(landmarks)
        fine, found = self.fine if refine else None, []
        apart = FINE_APART if fine else COARSE_APART
        for batch in np.array_split(wanted, math.ceil(len(wanted) / BATCH)):
            peaks = self._posed_peaks(pyramid, batch, SHORTLIST + 3 * count, mirrors)
            peaks = self._moved(pyramid, batch, peaks, self.coarse, *COARSE_SEARCH)
            if fine:
                peaks = self._refined(pyramid, batch, peaks, fine)
            found += [
                [self._candidate(pyramid, *peak) for peak in _best_apart(own, pyramid, count, apart).tolist()]
                for own in peaks
            ]
        return found

    def likelihood_map(self, image: Pyramid, landmark: int, mirrors: bool = False) -> Floats:
        """See `PartDetector`."""
        pyramid = GaborPyramid(image, self.bank, self.sizes)
        size = tuple(math.ceil(side / pyramid.pitch(0)) for side in (image.width, image.height))
        cell = np.array([image.width, image.height]) / size
        poses = np.arange(2 * self.bank.orientations * (1 + mirrors))
        maps = []
        for shift in pyramid.spans:
            best = [
                np.max([self._log_ratio(self.coarse, landmark, _unposed(band, pose)) for pose in poses], 0)
                for band in pyramid.bands(shift)
            ]
            scanned = np.concatenate(best).astype(np.float32).reshape(-1, len(pyramid.lines(shift)[0]))
            to_scan = np.column_stack([np.diag(cell), (cell - 1) / 2]) / pyramid.pitch(shift)
            flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
            maps.append(cv2.warpAffine(scanned, to_scan, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))
        return np.max(maps, axis=0)

    def _log_ratio(self, likelihoods: Likelihoods, landmark: int, features: Complexes) -> Floats:
        """Of (..., m, n) features in the canonical pose."""
        flat = features.reshape(-1, self.bank.size)
        # A flat region gives a short feature, which lies near every mean. Count what it lacks as noise.
        lack = np.maximum(self.faintest[landmark] - np.vecdot(flat, flat).real, 0)
        penalty = max(likelihoods.mixtures[landmark].precision - likelihoods.background.precision, 0)
        return (likelihoods.log_ratio(landmark, flat) - lack * penalty).reshape(features.shape[:-2])

    def _posed_peaks(
        self, pyramid: GaborPyramid, landmarks: Indices, count: int, mirrors: bool
    ) -> list[Floats]:
        """For each landmark, (peaks, 5) of score, x, y, scale shift and pose.

        Poses count the rotations, and then those of the mirror image.
        """
        plain = np.concatenate([self.templates[landmark] for landmark in landmarks])[:, None]
        turns, counts = np.arange(2 * self.bank.orientations)[None], self.coarse.counts[landmarks]
        posed = np.hstack([rotate(hand, turns) for hand in (plain, reflect(plain))[: 1 + mirrors]])
        posed = np.ascontiguousarray(posed.reshape(*posed.shape[:2], -1))
        peaks = pyramid.peaks(posed, counts, count)
        features = pyramid.around(peaks[..., 1:], np.zeros(1))[0].reshape(len(peaks), count, -1)
        found = []
        for own, seen, templates in zip(
            peaks, features, np.split(posed, np.cumsum(counts)[:-1]), strict=True
        ):
            poses = (seen @ templates.conj().mT).real.max(axis=0).argmax(axis=1)
            found.append(np.column_stack([own, poses])[np.isfinite(own[:, 0])])
        return found

    def _refined(
        self, pyramid: GaborPyramid, landmarks: Indices, peaks: Sequence[Floats], fine: Likelihoods
    ) -> list[Floats]:
        """The best peaks placed by the finer bank, and scored by the mean of both banks."""
        peaks = [own[np.argsort(-own[:, 0], kind="stable")] for own in peaks]
        # The smallest sizes need frequencies that no scan has filtered. Pay only if the object is that small.
        smallest = min(self.bank.stride, np.median([own[0, 3] for own in peaks]))
        chosen = [np.flatnonzero(own[:REFINED, 3] >= smallest) for own in peaks]
        best = [own[rows] for own, rows in zip(peaks, chosen, strict=True)]
        best = self._moved(pyramid, landmarks, best, fine, *FINE_SEARCH, self.bank.stride)
        for own, rows, moved in zip(peaks, chosen, best, strict=True):
            moved[:, 0] = (own[rows, 0] + moved[:, 0]) / 2
            own[rows] = moved
        return peaks

    def _moved(
        self,
        pyramid: GaborPyramid,
        landmarks: Indices,
        peaks: Sequence[Floats],
        likelihoods: Likelihoods,
        offsets: Floats,
        temperature: float,
        finer: int = 0,
    ) -> list[Floats]:
        """The peaks at the likeliest of the places about them, with its log-likelihood for a score."""
        table, ends = np.concatenate(peaks), np.cumsum([len(own) for own in peaks])[:-1]
        features, xs, ys = pyramid.around(table[:, 1:4], offsets, finer)
        features = _unposed(features, table[:, 4, None, None].astype(int))
        pairs = zip(landmarks, np.split(features, ends), strict=True)
        logs = np.concatenate([self._log_ratio(likelihoods, *pair) for pair in pairs])
        table[:, 0] = logs.max(axis=(1, 2))
        shares = np.exp((logs - table[:, 0, None, None]) / temperature)
        shares /= shares.sum(axis=(1, 2), keepdims=True)
        table[:, 1], table[:, 2] = np.vecdot(shares.sum(axis=1), xs), np.vecdot(shares.sum(axis=2), ys)
        table[:, 1:3] = table[:, 1:3].clip(0, (pyramid.width - 1, pyramid.height - 1))
        return np.split(table, ends)

    def _candidate(
        self, pyramid: GaborPyramid, log: float, x: float, y: float, shift: float, pose: float
    ) -> Candidate:
        rotation, scale = 180 - (180 - pose * self.bank.rotation_step) % 360, pyramid.spans[int(shift)]
        return Candidate(
            x, y, rotation, scale / float(self.sizes.pixels[1]), log, pose >= 2 * self.bank.orientations
        )


def _best_apart(peaks: Floats, pyramid: GaborPyramid, count: int, apart: float) -> Floats:
    peaks = peaks[np.argsort(-peaks[:, 0], kind="stable")]
    radii = apart * pyramid.spans[0] * pyramid.bank.scale_step ** peaks[:, 3]
    return peaks[first_apart(peaks[:, 1:3], radii.clip(LEAST_APART), count)]


def _unposed(features: Complexes, poses: Indices) -> Complexes:
    """(..., m, n) features seen in (...) poses, as they would be in the canonical one."""
    upright = rotate(features, -poses)
    mirrored = poses >= 2 * features.shape[-1]
    return np.where(mirrored[..., None, None], reflect(upright), upright) if mirrored.any() else upright
