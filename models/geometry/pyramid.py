"""Resampling an image at any scale without aliasing."""

import math
from functools import cached_property

import cv2

from models.arrays import Floats, Image
from models.geometry.transforms import similarity


def to_grey(image: Image) -> Image:
    """(height, width), from a grey or BGR image."""
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def to_colour(image: Image) -> Image:
    """A grey or BGR image as (height, width, 3) BGR."""
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image


def without_idle_colour(image: Image) -> Image:
    """Grey if a BGR image's three channels are equal, since one costs less."""
    if image.ndim == 2:
        return image
    for part in (image[::16], image):  # a glance settles most
        if cv2.norm(part, to_colour(grey := to_grey(part)), cv2.NORM_INF):
            return image
    return grey


def level_for(step: float) -> int:
    """The level to sample every `step` pixels. Each is smooth enough for about one and a half of its own."""
    return min(int(math.log2(max(step * 1.3, 1.0))), 16)


class Pyramid:
    """An image and its halvings, made on demand. Pixel p of level k is pixel p * 2**k of the image."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self.height, self.width = image.shape[:2]
        self._levels = [image]

    @property
    def grey(self) -> "Pyramid":
        """The same in grey, made once for all of an image's objects."""
        return self if self.image.ndim == 2 else self._grey

    @cached_property
    def _grey(self) -> "Pyramid":
        return Pyramid(to_grey(self.image))

    def level(self, index: int) -> Image:
        """The image, halved `index` times."""
        while len(self._levels) <= index:
            self._levels.append(cv2.pyrDown(self._levels[-1], borderType=cv2.BORDER_REPLICATE))
        return self._levels[index]

    def view(self, to_image: Floats, size: tuple[int, int], cubic: bool = False) -> Image:
        """A (width, height) picture whose pixel p shows the image at `to_image` p. Borders are replicated."""
        # Plain floats: this runs many times an image, and NumPy is slow on nine numbers.
        (a, b, _), (c, d, _), (g, h, w) = to_image.tolist()
        step = math.sqrt(abs(a * d - b * c)) / abs(g * size[0] / 2 + h * size[1] / 2 + w)
        index = level_for(step)
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR)
        if g or h:
            warp, matrix = cv2.warpPerspective, to_image * [[1], [1], [2**index]]
        else:
            warp, matrix = cv2.warpAffine, to_image[:2] / (w * 2**index)
        return warp(self.level(index), matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    def shrunk(self, step: float, margin: int = 0) -> tuple[Image, Floats]:
        """The whole image sampled every `step` pixels, inside a margin, and the transform back to it."""
        to_image = similarity(step, 0, (-margin * step, -margin * step))
        size = (math.ceil(self.width / step) + 2 * margin, math.ceil(self.height / step) + 2 * margin)
        return self.view(to_image, size), to_image
