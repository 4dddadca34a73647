"""Gradient channels: how much edge each cell of an image holds in each of eight signed directions."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Floats, Image, require_range
from models.geometry.pyramid import Pyramid
from models.kernels import kernel

CHANNELS = 8
LIGHT_REACH = 3  # cell sizes; slower changes are the light, which does not turn with the object
NOISE_FLOOR = 3.0  # grey levels of gradient; fainter texture is not raised to full contrast
CONTRAST_REACH = 2.5  # cell sizes over which contrast is evened out


def gradient_cells(grey: Image, stride: int, cell: float) -> Floats:
    """(height // stride, width // stride, 8) channels, pooled over about `cell` pixels.

    Cell (i, j) is centred on pixel stride * (j, i) + (stride - 1) / 2.
    """
    cells = _pool_directions(_evenly_lit(grey, 2 * round(LIGHT_REACH * cell / 2) + 1), stride)
    cells = _blur(cells, 0.45 * cell / stride)
    _even_contrast(cells, _blur(_strength(cells), CONTRAST_REACH * 0.45 * cell / stride), NOISE_FLOOR)
    return cells


@dataclass(frozen=True)
class Patch:
    """A square of cells around a point of an object that is seen at a span of `span` pixels."""

    span: float
    stride: int  # pixels between the cells that are computed
    cell: float  # pixels between the cells that are sampled
    across: int

    def __post_init__(self) -> None:
        require_range("span", self.span, 8, 1024)
        require_range("stride", self.stride, 1, 16)
        require_range("cell", self.cell, self.stride, 32)
        require_range("across", self.across, 1, 16)

    @property
    def length(self) -> int:
        """Of one description."""
        return self.across**2 * CHANNELS

    def shares_cells_with(self, other: "Patch") -> bool:
        return (self.span, self.stride, self.cell) == (other.span, other.stride, other.cell)

    def describe(self, image: Pyramid, pose: Floats, points: Floats) -> Floats:
        """(..., length) descriptions of canonical (..., 2) points, where `pose` leads to the image."""
        return self.around(image, pose, points).describe(points)

    def around(
        self, image: Pyramid, pose: Floats, points: Floats, retouch: Callable[[Image], Image] | None = None
    ) -> "Surroundings":
        """The object's cells, upright, as far as patches at `points` reach."""
        flat, margin = points.reshape(-1, 2).astype(float), (self.across / 2 + 1) * self.cell
        to_image, corner, width, height = _frame_view(pose.astype(float), flat, self.span, margin)
        view = image.view(to_image, (width + self.stride, height + self.stride))
        cells = gradient_cells(retouch(view) if retouch else view, self.stride, self.cell)
        return Surroundings(self, cells, (corner + (self.stride - 1) / 2) / self.stride)


@dataclass(frozen=True)
class Surroundings:
    patch: Patch
    cells: Floats
    corner: Floats  # of the first cell from the canonical origin, in cells

    def describe(self, points: Floats) -> Floats:
        """(..., patch length) descriptions of canonical (..., 2) points."""
        patch = self.patch
        centres = (points.reshape(-1, 2) * (patch.span / patch.stride) - self.corner).astype(np.float32)
        patches = _sample(self.cells, centres, patch.cell / patch.stride, patch.across)
        return patches.reshape(*points.shape[:-1], patch.length)


@kernel("Tuple((f8[:, ::1], f8[::1], i8, i8))(f8[:, :], f8[:, :], f8, f8)")
def _frame_view(pose: Floats, points: Floats, span: float, margin: float) -> tuple[Floats, Floats, int, int]:
    """A view of the points and a margin: its transform to the image, its corner, its width and its height."""
    to_image, corner, size = np.empty((3, 3)), np.empty(2), np.empty(2)
    for axis in range(2):
        low, high = 1.5, -1.5  # no stray point may claim a huge view
        for n in range(len(points)):
            low, high = max(-1.5, min(low, points[n, axis])), min(1.5, max(high, points[n, axis]))
        corner[axis], size[axis] = low * span - margin, (high - low) * span + 2 * margin
    for row in range(3):
        to_image[row, 0], to_image[row, 1] = pose[row, 0] / span, pose[row, 1] / span
        to_image[row, 2] = pose[row, 2] + to_image[row, 0] * corner[0] + to_image[row, 1] * corner[1]
    return to_image, corner, int(size[0]), int(size[1])


def _evenly_lit(grey: Image, size: int) -> Image:
    return cv2.addWeighted(grey, 1, cv2.blur(grey, (size, size), borderType=cv2.BORDER_REPLICATE), -1, 128)


def _blur(values: Floats, sigma: float) -> Floats:
    size = 2 * max(1, round(2 * sigma)) + 1
    return cv2.GaussianBlur(values, (size, size), sigma, borderType=cv2.BORDER_REPLICATE)


@kernel("f4[:, :, ::1](u1[:, ::1], i8)", fastmath=True)
def _pool_directions(grey: Image, stride: int) -> Floats:
    """Split each gradient between its two nearest directions, with no trigonometry, and average in cells."""
    height, width = grey.shape
    cells = np.empty((height // stride, width // stride, CHANNELS), np.float32)
    sums, pooled = np.empty((CHANNELS, width), np.float32), np.empty((CHANNELS, width), np.float32)
    across, down = np.zeros(width, np.float32), np.zeros(width, np.float32)
    zero, straight, diagonal = np.float32(0), np.float32(1 / stride**2), np.float32(2**0.5 / stride**2)
    for row in range(cells.shape[0]):
        sums[:] = 0
        for y in range(row * stride, (row + 1) * stride):
            above, here, below = grey[max(y - 1, 0)], grey[y], grey[min(y + 1, height - 1)]
            for x in range(width - 2):
                across[x + 1] = np.float32(here[x + 2]) - np.float32(here[x])
            for x in range(width):
                down[x] = np.float32(below[x]) - np.float32(above[x])
            for channel, first, second, sign in (
                (0, across, down, np.float32(1)),
                (2, down, across, np.float32(-1)),
            ):
                forth, back = sums[channel], sums[channel + 4]
                for x in range(width):
                    forth[x] += straight * max(zero, first[x] - abs(second[x]))
                    back[x] += straight * max(zero, -first[x] - abs(second[x]))
                forth, back = sums[channel + 1], sums[channel + 5]
                for x in range(width):
                    forth[x] += diagonal * max(zero, min(sign * across[x], down[x]))
                    back[x] += diagonal * max(zero, -max(sign * across[x], down[x]))
        # Running sums over whole lines vectorise; only then is every `stride`-th one picked.
        line, running = sums.reshape(-1), pooled.reshape(-1)
        running[:] = 0
        for shift in range(stride):
            shifted = line[shift:]
            for x in range(len(shifted)):
                running[x] += shifted[x]
        out = cells[row]
        for column in range(cells.shape[1]):
            for channel in range(CHANNELS):
                out[column, channel] = pooled[channel, np.uint64(column * stride)]
    return cells


@kernel("f4[:, ::1](f4[:, :, ::1])", fastmath=True)
def _strength(cells: Floats) -> Floats:
    flat, strength = cells.reshape(-1), np.empty(cells.shape[:2], np.float32)
    totals = strength.reshape(-1)
    for index in range(len(totals)):
        total = np.float32(0)
        for channel in range(CHANNELS):
            total += flat[index * CHANNELS + channel]
        totals[index] = total
    return strength


@kernel("void(f4[:, :, ::1], f4[:, ::1], f4)", fastmath=True)
def _even_contrast(cells: Floats, strength: Floats, floor: float) -> None:
    flat, gains = cells.reshape(-1), np.float32(1) / (strength.reshape(-1) + floor)
    for index in range(len(gains)):
        for channel in range(CHANNELS):
            flat[index * CHANNELS + channel] *= gains[index]
    for index in range(len(flat)):
        flat[index] = np.sqrt(flat[index])


@kernel("f4[:, ::1](f4[:, :, ::1], f4[:, ::1], f8, i8)", fastmath=True)
def _sample(cells: Floats, centres: Floats, step: float, across: int) -> Floats:
    """Bilinear samples on a square grid around each centre. Beyond the map its edge is repeated."""
    height, width = cells.shape[:2]
    flat = cells.reshape(-1)
    patches = np.empty((len(centres), across * across * CHANNELS), np.float32)
    below, beside = np.uint64(width * CHANNELS), np.uint64(CHANNELS)
    for index in range(len(centres)):
        patch = patches[index]
        for i in range(across):
            y = centres[index, 1] + (i - (across - 1) / 2) * step
            row = min(max(int(y), 0), height - 2)
            down = np.float32(min(max(y - row, 0), 1))
            for j in range(across):
                x = centres[index, 0] + (j - (across - 1) / 2) * step
                column = min(max(int(x), 0), width - 2)
                right = np.float32(min(max(x - column, 0), 1))
                source, target = (
                    np.uint64((row * width + column) * CHANNELS),
                    np.uint64((i * across + j) * CHANNELS),
                )
                # A loop of constant length would be unrolled, and then not vectorised.
                for channel in range(np.uint64(cells.shape[2])):
                    at = source + channel
                    top = flat[at] + right * (flat[at + beside] - flat[at])
                    bottom = flat[at + below] + right * (flat[at + below + beside] - flat[at + below])
                    patch[target + channel] = top + down * (bottom - top)
    return patches
