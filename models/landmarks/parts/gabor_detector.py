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
from models.landmarks.parts.candidates import Candidate
from models.landmarks.parts.gabor_peaks import PeakScorer, unposed
from models.landmarks.parts.gabor_pyramid import GaborPyramid
from models.landmarks.parts.likelihoods import Likelihoods

SHORTLIST = 10  # peaks ranked beyond three for each candidate wanted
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
        found = []
        for batch in np.array_split(wanted, math.ceil(len(wanted) / BATCH)):
            peaks = self._posed_peaks(pyramid, batch, SHORTLIST + 3 * count, mirrors)
            scorer = PeakScorer(pyramid, batch, self.faintest)
            best = scorer.best(peaks, self.coarse, self.fine if refine else None, count)
            found += [[self._candidate(pyramid, *peak) for peak in own.tolist()] for own in best]
        return found

    def likelihood_map(self, image: Pyramid, landmark: int, mirrors: bool = False) -> Floats:
        """See `PartDetector`."""
        pyramid = GaborPyramid(image, self.bank, self.sizes)
        size = tuple(math.ceil(side / pyramid.pitch(0)) for side in (image.width, image.height))
        cell = np.array([image.width, image.height]) / size
        poses = range(2 * self.bank.orientations * (1 + mirrors))
        scorer, maps = PeakScorer(pyramid, np.array([landmark]), self.faintest), []
        for shift in pyramid.spans:
            best = [
                np.max([scorer.log_ratio(self.coarse, landmark, unposed(band, pose)) for pose in poses], 0)
                for band in pyramid.bands(shift)
            ]
            scanned = np.concatenate(best).astype(np.float32).reshape(-1, len(pyramid.lines(shift)[0]))
            to_scan = np.column_stack([np.diag(cell), (cell - 1) / 2]) / pyramid.pitch(shift)
            flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
            maps.append(cv2.warpAffine(scanned, to_scan, size, flags=flags, borderMode=cv2.BORDER_REPLICATE))
        return np.max(maps, axis=0)

    def _posed_peaks(
        self, pyramid: GaborPyramid, landmarks: Indices, count: int, mirrors: bool
    ) -> list[Floats]:
        """For each landmark, a table of its templates' peaks."""
        plain = np.concatenate([self.templates[landmark] for landmark in landmarks])[:, None]
        turns, counts = np.arange(2 * self.bank.orientations)[None], self.coarse.counts[landmarks]
        posed = np.hstack([rotate(hand, turns) for hand in (plain, reflect(plain))[: 1 + mirrors]])
        posed = np.ascontiguousarray(posed.reshape(*posed.shape[:2], -1))
        peaks = pyramid.peaks(
            posed[:, np.arange(posed.shape[1]) % turns.size < turns.size // 2], counts, count
        )
        features = pyramid.around(peaks[..., 1:], np.zeros(1))[0].reshape(len(peaks), count, -1)
        found = []
        for own, seen, templates in zip(
            peaks, features, np.split(posed, np.cumsum(counts)[:-1]), strict=True
        ):
            poses = (seen @ templates.conj().mT).real.max(axis=0).argmax(axis=1)
            found.append(np.column_stack([own, poses])[np.isfinite(own[:, 0])])
        return found

    def _candidate(
        self, pyramid: GaborPyramid, log: float, x: float, y: float, shift: float, pose: float
    ) -> Candidate:
        rotation, scale = 180 - (180 - pose * self.bank.rotation_step) % 360, pyramid.spans[int(shift)]
        return Candidate(
            x, y, rotation, scale / float(self.sizes.pixels[1]), log, pose >= 2 * self.bank.orientations
        )
