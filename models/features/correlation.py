"""Sliding many templates over one map of channels, by Fourier transforms of small blocks (overlap-save)."""

import math

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from models.arrays import Floats

STEP = 22  # places that one block gives along a side; its spectra then fit the processor's cache


class Correlator:
    """On a large map, this takes a third of the time of the direct sums."""

    def __init__(self, templates: Floats) -> None:
        """For (count, across, across, channels) templates."""
        self._across = templates.shape[1]
        self._templates = templates.reshape(len(templates), -1).T.astype(np.float32, order="C")
        self._block = block = STEP + self._across - 1
        spectra = scipy.fft.rfft2(templates.transpose(1, 2, 3, 0), (block, block), axes=(0, 1))
        self._spectra = np.ascontiguousarray(spectra.conj(), np.complex64)
        # At this size, inverse transforms are quicker as products with a matrix.
        self._inverse_down = scipy.fft.ifft(np.eye(block, dtype=np.float32))[:STEP]
        units = np.eye(2 * spectra.shape[1], dtype=np.float32).view(np.complex64)
        self._inverse_across = scipy.fft.irfft(units, block)[:, :STEP].T.copy()

    def correlate(self, cells: Floats) -> Floats:
        """(rows, columns, count) dot products with each whole window of (height, width, channels) cells."""
        rows, columns = (length - self._across + 1 for length in cells.shape[:2])
        if rows * columns < STEP**2:  # the sums then cost less than reading the spectra
            windows = sliding_window_view(cells, (self._across, self._across, cells.shape[2]))
            return (windows.reshape(rows * columns, -1) @ self._templates).reshape(rows, columns, -1)
        down, across, block = math.ceil(rows / STEP), math.ceil(columns / STEP), self._block
        padded = np.zeros(
            (block + (down - 1) * STEP, block + (across - 1) * STEP, cells.shape[2]), np.float32
        )
        padded[: len(cells), : cells.shape[1]] = cells
        blocks = sliding_window_view(padded, (block, block), axis=(0, 1))[::STEP, ::STEP]
        scores = np.empty((down, STEP, across, STEP, self._spectra.shape[-1]), np.float32)
        for strip, out in zip(blocks, scores, strict=True):
            products = scipy.fft.rfft2(strip.transpose(2, 3, 0, 1), axes=(0, 1)) @ self._spectra
            lines = (self._inverse_down @ products.reshape(block, -1)).reshape(STEP, products.shape[1], -1)
            parts = np.stack([lines.real, lines.imag], axis=2).reshape(STEP, -1, lines.shape[2])
            out[:] = (self._inverse_across @ parts).reshape(STEP, STEP, across, -1).swapaxes(1, 2)
        return scores.reshape(down * STEP, across * STEP, -1)[:rows, :columns]
