"""Smooth shapes painted in a figure's own coordinates."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from models.arrays import Floats, Image

Colour = tuple[float, float, float]  # blue, green, red
_FRACTION_BITS = 4  # OpenCV takes sub-pixel positions as fixed-point integers


def colour(hue: float, saturation: float, value: float) -> Colour:
    """`hue` in degrees; the others from 0 to 1."""
    hsv = np.array([[[hue % 360, saturation, value]]], np.float32)
    blue, green, red = (255 * cv2.cvtColor(hsv, cv2.COLOR_HSV2BGR)[0, 0]).tolist()
    return blue, green, red


def curve(*knots: ArrayLike) -> Floats:
    """A Catmull-Rom spline through the knots."""
    points = np.array(knots, float)
    padded = np.vstack([2 * points[0] - points[1], points, 2 * points[-1] - points[-2]])
    t = np.linspace(0, 1, 12, endpoint=False)[:, None]
    a, b, c, d = (padded[i : i + len(points) - 1, None] for i in range(4))
    pieces = b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2
    return np.vstack([*pieces, points[-1]])


def ellipse(centre: ArrayLike, half_width: float, half_height: float) -> Floats:
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    return np.asarray(centre) + np.column_stack([half_width * np.cos(angles), half_height * np.sin(angles)])


@dataclass(frozen=True)
class Canvas:
    image: Image
    matrix: Floats  # (2, 3), from the figure's coordinates to pixels

    def pixels(self, points: Floats) -> Floats:
        return points @ self.matrix[:, :2].T + self.matrix[:, 2]

    def fill(self, outline: Floats, paint: Colour) -> None:
        cv2.fillPoly(self.image, [self._fixed(outline)], paint, cv2.LINE_AA, _FRACTION_BITS)

    def stroke(self, path: Floats, paint: Colour, width: float) -> None:
        thickness = max(1, round(width * float(np.hypot(*self.matrix[0, :2]))))
        cv2.polylines(self.image, [self._fixed(path)], False, paint, thickness, cv2.LINE_AA, _FRACTION_BITS)

    def layer(self) -> "Canvas":
        """A copy to paint on freely, and then `merge` within an outline."""
        return Canvas(self.image.copy(), self.matrix)

    def merge(self, layer: "Canvas", within: Floats, opacity: float = 1.0) -> None:
        mask = Canvas(np.zeros(self.image.shape[:2], np.uint8), self.matrix)
        mask.fill(within, (255, 255, 255))
        x, y, width, height = cv2.boundingRect(mask.image)
        if width:
            area = np.s_[y : y + height, x : x + width]
            weight = mask.image[area] * np.float32(opacity / 255)
            self.image[area] = cv2.blendLinear(layer.image[area], self.image[area], weight, 1 - weight)

    def _fixed(self, points: Floats) -> Floats:
        return np.rint(self.pixels(points) * 2**_FRACTION_BITS).astype(np.int32)
