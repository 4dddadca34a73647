"""The complex multiresolution Gabor bank of Kamarainen and Ilonen, and its shifts for rotation and scale.

A feature is a (frequencies, orientations) complex matrix of unit length, finest frequency first.
Unlike in the paper, magnitudes are square-rooted first, so that one strong edge does not drown the rest.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numba import njit
from scipy import fft

from models.arrays import Complexes, Floats, Image, Indices, require_range
from models.kernels import kernel

IMAGE_SAMPLES = 5.0  # pixels that an image needs to a wavelength of the finest filter
RESPONSE_SAMPLES = 1.8  # samples kept to a wavelength: without its carrier a response varies slowly
FLAT = 3.0  # grey levels; weaker responses are noise, and are not raised to unit length
HALF_HEIGHT = math.sqrt(math.log(2)) / math.pi


@dataclass(frozen=True)
class GaborBank:
    finest: float  # the paper's f_max, in cycles to the object's span
    ratio: float = 2.0  # k, between neighbouring frequencies
    frequencies: int = 3  # m
    orientations: int = 8  # n

    def __post_init__(self) -> None:
        require_range("finest frequency", self.finest, 2, 32)
        require_range("frequency ratio", self.ratio, 1.25, 2)
        require_range("frequencies", self.frequencies, 1, 8)
        require_range("orientations", self.orientations, 2, 12)

    @property
    def size(self) -> int:
        """Complex numbers in a feature."""
        return self.frequencies * self.orientations

    @property
    def stride(self) -> int:
        """Scale steps between neighbouring frequencies, so that a step is at most half an octave."""
        return math.ceil(2 * math.log2(self.ratio) - 1e-6)

    @property
    def scale_step(self) -> float:
        """The factor between neighbouring sizes of the search."""
        return float(self.ratio ** (1 / self.stride))

    @property
    def rotation_step(self) -> float:
        """Degrees. Twice `orientations` steps make a full turn."""
        return 180 / self.orientations

    def window(self, shift: int) -> range:
        """The scale shift: the rows of a longer bank that describe an object `shift` steps larger."""
        return range(shift, shift + self.frequencies * self.stride, self.stride)

    def gain(self, u: Floats, v: Floats, angle: Floats) -> Floats:
        """G(u, v), with u and v in units of the filter's own frequency. Neighbours cross at half height."""
        gamma = HALF_HEIGHT * (self.ratio + 1) / (self.ratio - 1)
        eta = HALF_HEIGHT * 2 * self.orientations / math.pi
        cos, sin = np.cos(angle), np.sin(angle)
        along = gamma * (u * cos - 1) + gamma * v * sin
        across = eta * v * cos - eta * u * sin
        return np.exp(-(math.pi**2) * np.minimum(along**2 + across**2, 4))


def rotate(features: Complexes, steps: int | Indices) -> Complexes:
    """The rotation shift: (..., m, n) features of the image turned counter-clockwise by (...) steps."""
    orientations = features.shape[-1]
    source = np.arange(orientations) + np.asarray(steps)[..., None, None]
    source = source.reshape((1,) * (features.ndim - source.ndim) + source.shape)
    moved = np.take_along_axis(features, source % orientations, axis=-1)
    return np.where(source % (2 * orientations) >= orientations, moved.conj(), moved)


def reflect(features: Complexes) -> Complexes:
    """(..., m, n) features of the image flipped left to right: orientation t becomes 180 - t."""
    return np.concatenate([features[..., :1].conj(), features[..., :0:-1]], axis=-1)


class Responses:
    """An image under a bank with extra frequencies. The image is taken to repeat, so give it a margin."""

    def __init__(self, image: Image, span: float, bank: GaborBank) -> None:
        """Shift 0 describes objects of `span` pixels. Each frequency is filtered when first asked for."""
        self._bank = bank
        spectrum = fft.fft2(image.astype(np.float32), norm="forward")
        spectrum[0, 0] = 0  # the filters let a little of the mean brightness through
        self._row = cache(lambda row: _filter(spectrum, bank.finest / span / bank.scale_step**row, bank))

    def at(self, xs: Floats, ys: Floats, shift: int = 0) -> Complexes:
        """(grids, down, across, m, n) features where the lines (grids, across) and (grids, down) meet."""
        bank, xs, ys = self._bank, np.array(xs, float, order="C"), np.array(ys, float, order="C")
        features = np.empty((*ys.shape, xs.shape[1], bank.frequencies, bank.orientations), np.complex64)
        for index, row in enumerate(bank.window(shift)):
            _interpolate(*self._row(row), xs, ys, features, index)
        _normalise(features.reshape(-1, bank.size).view(np.float32))
        return features


def _filter(spectrum: Complexes, frequency: float, bank: GaborBank) -> tuple[Complexes, Floats, Floats]:
    """One frequency's responses at low resolution, from the band of the spectrum that each filter passes.

    Gives (down, across, n) envelopes, their samples to a pixel, and the (n, 2) carriers in cycles a pixel.
    """
    size = np.array(spectrum.shape[::-1])
    angles = np.arange(bank.orientations) * math.pi / bank.orientations
    centres = np.rint(frequency * size * np.column_stack([np.cos(angles), np.sin(angles)])).astype(int)
    counts = [fft.next_fast_len(math.ceil(RESPONSE_SAMPLES * frequency * side) + 2) for side in size]
    across, down = ((np.arange(count) + count // 2) % count - count // 2 for count in counts)
    us, vs = across[:, None] + centres[:, 0], down[:, None, None] + centres[:, 1]
    u, v = (us / (size[0] * frequency)).astype(np.float32), (vs / (size[1] * frequency)).astype(np.float32)
    band = spectrum.take(vs % size[1] * size[0] + us % size[0]) * bank.gain(u, v, angles.astype(np.float32))
    envelopes = fft.ifft2(band, axes=(0, 1), norm="forward", overwrite_x=True)
    return envelopes, counts / size, centres / size


@njit(inline="always", fastmath=True)
def _between(position: float, count: int) -> tuple[int, int, np.float32]:
    first = math.floor(position)
    return first % count, (first + 1) % count, np.float32(position - first)


@njit(inline="always", fastmath=True)
def _waves(frequencies: Floats, position: float, out: Complexes) -> None:
    for index, frequency in enumerate(frequencies):
        cycles = frequency * position
        phase = np.float32(2 * math.pi * (cycles - math.floor(cycles)))
        out[index] = complex(math.cos(phase), math.sin(phase))


@njit(inline="always", fastmath=True)
def _blend(a: np.complex64, b: np.complex64, share: np.float32) -> np.complex64:
    return np.complex64(complex(a.real + share * (b.real - a.real), a.imag + share * (b.imag - a.imag)))


@kernel(
    "void(c8[:, :, ::1], f8[::1], f8[:, :], f8[:, ::1], f8[:, ::1], c8[:, :, :, :, ::1], i8)",
    fastmath=True,
)
def _interpolate(
    envelopes: Complexes, density: Floats, carriers: Floats, xs: Floats, ys: Floats, out: Complexes, row: int
) -> None:
    """Fill one row of the features: bilinear envelopes times their exact carriers."""
    height, width, orientations = envelopes.shape
    waves_x = np.empty((xs.shape[1], orientations), np.complex64)
    waves_y = np.empty(orientations, np.complex64)
    lefts, rights = np.empty(xs.shape[1], np.uint32), np.empty(xs.shape[1], np.uint32)
    shares = np.empty(xs.shape[1], np.float32)
    for grid in range(len(xs)):
        for i, x in enumerate(xs[grid]):
            lefts[i], rights[i], shares[i] = _between(x * density[0], width)
            _waves(carriers[:, 0], x, waves_x[i])
        for j, y in enumerate(ys[grid]):
            top, bottom, drop = _between(y * density[1], height)
            _waves(carriers[:, 1], y, waves_y)
            above, below, line = envelopes[top], envelopes[bottom], out[grid, j]
            for i in range(xs.shape[1]):
                left, right, share = lefts[i], rights[i], shares[i]
                for o in range(orientations):
                    upper = _blend(above[left, o], above[right, o], share)
                    lower = _blend(below[left, o], below[right, o], share)
                    line[i, row, o] = _blend(upper, lower, drop) * waves_x[i, o] * waves_y[o]


@kernel("void(f4[:, ::1])", fastmath=True, error_model="numpy")
def _normalise(rows: Floats) -> None:
    """Take the root of each magnitude in rows of (real, imaginary) pairs, then make each row of length 1."""
    values, size = rows.ravel(), rows.shape[1] // 2
    magnitudes = np.empty(len(values) // 2, np.float32)
    for i in range(len(magnitudes)):
        magnitudes[i] = np.sqrt(values[2 * i] ** 2 + values[2 * i + 1] ** 2 + np.float32(1e-12))
    factors = np.empty_like(magnitudes)
    for start in range(0, len(magnitudes), size):
        own, total, energy = magnitudes[start : start + size], np.float32(0), np.float32(0)
        for i in range(size):
            total += own[i]
            energy += own[i] ** 2
        factors[start : start + size] = energy / ((energy + np.float32(FLAT**2)) * total)
    for i in range(len(magnitudes)):
        factor = np.sqrt(factors[i] / magnitudes[i])
        values[2 * i] *= factor
        values[2 * i + 1] *= factor
