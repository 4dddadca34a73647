"""An image's Gabor features at every size that is searched, and a linear scan of them."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import fft

from models.arrays import Complexes, Floats, Indices
from models.features.gabor import IMAGE_SAMPLES, GaborBank, Responses
from models.geometry.pyramid import Pyramid, to_grey
from models.geometry.sizes import SizeRange
from models.geometry.transforms import similarity
from models.kernels import kernel

SCAN_SAMPLES = 2.5  # places scanned to a wavelength of the finest filter
MARGIN = 0.12  # of the image's shorter side, keeping opposite borders out of each other's responses
MOST_ACROSS = 16  # objects along the image's side, which bounds the work
LARGER_BONUS = 0.25  # to a scan's score for each octave of size
BAND = 512  # places described at once, which stay in the processor's cache


class GaborPyramid:
    """`spans` gives the object's size in pixels for each scale shift of the bank."""

    def __init__(self, image: Pyramid, bank: GaborBank, sizes: SizeRange, least_span: float = 0) -> None:
        self.bank, self.width, self.height = bank, image.width, image.height
        spans = sizes.spans(image.width, image.height, 1 / math.log2(bank.scale_step), MOST_ACROSS)
        spans = [span for span in spans if span >= least_span] or [max(spans)]
        self.spans = {round(math.log(span / min(spans), bank.scale_step)): span for span in sorted(spans)}
        self._step = min(spans) / bank.finest / IMAGE_SAMPLES
        inside = np.array([image.width, image.height]) / self._step
        width, height = (
            fft.next_fast_len(math.ceil(side + 2 * MARGIN * inside.min()), True) for side in inside
        )
        self._margins = (np.array([width, height]) - inside) / 2
        to_image = similarity(self._step, 0, -self._margins * self._step)
        view = to_grey(image.view(to_image, (width, height), cubic=True))
        self._responses = Responses(view, bank.finest * IMAGE_SAMPLES, bank)

    def span(self, shifts: Floats) -> Floats:
        """The object's size in pixels at each of (...) scale shifts."""
        return self.spans[0] * self.bank.scale_step**shifts

    def pitch(self, shift: int) -> float:
        """Pixels between scanned places."""
        return self.spans[shift] / self.bank.finest / SCAN_SAMPLES

    def lines(self, shift: int) -> tuple[Floats, Floats]:
        """The (across,) x and (down,) y of the scanned places."""
        pitch = self.pitch(shift)
        return np.arange(0, self.width, pitch), np.arange(0, self.height, pitch)

    def at(self, xs: Floats, ys: Floats, shift: int) -> Complexes:
        """(grids, down, across, m, n) features where image lines (grids, across) and (grids, down) meet."""
        return self._responses.at(
            xs / self._step + self._margins[0], ys / self._step + self._margins[1], shift
        )

    def around(self, peaks: Floats, offsets: Floats, finer: int = 0) -> tuple[Complexes, Floats, Floats]:
        """Features on a grid of (k,) `offsets`, in scan steps, about (..., 3) peaks of x, y and scale shift.

        Gives (..., k, k, m, n) features, `finer` scale steps up, and the grids' (..., k) x and y.
        """
        bank, steps = self.bank, self.pitch(0) * self.bank.scale_step ** peaks[..., 2:] * offsets
        xs, ys = peaks[..., :1] + steps, peaks[..., 1:2] + steps
        features = np.empty((*xs.shape, len(offsets), bank.frequencies, bank.orientations), np.complex64)
        for shift in np.unique(peaks[..., 2]).astype(int).tolist():
            here = peaks[..., 2] == shift
            features[here] = self.at(xs[here], ys[here], shift - finer)
        return features, xs, ys

    def bands(self, shift: int) -> Iterator[Complexes]:
        """(places, m, n) features of the scanned places in reading order, a few lines at a time."""
        xs, ys = self.lines(shift)
        for band in np.array_split(ys, min(len(ys), math.ceil(len(xs) * len(ys) / BAND))):
            features = self.at(xs[None], band[None], shift)
            yield features.reshape(-1, *features.shape[3:])

    def peaks(self, templates: Complexes, counts: Indices, count: int) -> Floats:
        """Each landmark's `count` highest peaks: (landmarks, count, 4) of score, x, y and scale shift.

        `templates` are (components, poses, m * n), of which each landmark in turn has (landmarks,) `counts`.
        Each is also tried half a turn further, which conjugates it, so `poses` cover half a circle.
        """
        rows, ends = (
            templates.reshape(-1, self.bank.size),
            np.cumsum(counts, dtype=np.int64) * templates.shape[1],
        )
        real, imaginary = rows.real.copy(), rows.imag.copy()
        peaks = np.zeros((len(counts), count, 4))
        peaks[..., 0] = -np.inf
        for shift in self.spans:
            best = []
            for band in self.bands(shift):
                features = band.reshape(len(band), -1).T
                best.append(_best_scores(real @ features.real.copy(), imaginary @ features.imag.copy(), ends))
            scores, (xs, ys) = np.hstack(best), self.lines(shift)
            # Smaller sizes have more places, so their peaks are higher by chance alone.
            scores += LARGER_BONUS * shift * math.log2(self.bank.scale_step)
            _keep_peaks(scores.reshape(-1, len(ys), len(xs)), xs, ys, shift, peaks)
        return peaks


@kernel("f4[:, ::1](f4[:, ::1], f4[:, ::1], i8[::1])", fastmath=True)
def _best_scores(real: Floats, imaginary: Floats, ends: Indices) -> Floats:
    """(landmarks, places): the best of real ± imaginary over each landmark's rows, which stop at `ends`."""
    best = np.full((len(ends), real.shape[1]), -1e30, np.float32)
    for landmark in range(len(ends)):
        for row in range(ends[landmark - 1] if landmark else 0, ends[landmark]):
            own, even, odd = best[landmark], real[row], imaginary[row]
            for place in range(len(own)):
                own[place] = max(own[place], even[place] + abs(odd[place]))
    return best


@kernel("void(f4[:, :, ::1], f8[::1], f8[::1], i8, f8[:, :, ::1])")
def _keep_peaks(scores: Floats, xs: Floats, ys: Floats, shift: int, peaks: Floats) -> None:
    """Let each local maximum of (landmarks, down, across) scores replace a lower one of `peaks`."""
    for landmark in range(len(scores)):
        plane, kept = scores[landmark], peaks[landmark]
        lowest = kept[:, 0].argmin()
        bar = kept[lowest, 0]
        for j in range(len(ys)):
            for i in range(len(xs)):
                score = plane[j, i]
                if score > bar and score >= plane[max(j - 1, 0) : j + 2, max(i - 1, 0) : i + 2].max():
                    kept[lowest] = float(np.float64(score)), xs[i], ys[j], float(shift)
                    lowest = kept[:, 0].argmin()
                    bar = kept[lowest, 0]
