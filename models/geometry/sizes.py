"""The sizes at which an object is looked for."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, require_range, require_shape

REACH = 2.0  # from half the smallest trained size to twice the largest
SMALLEST_SPAN = 16.0  # pixels; below this there is nothing to see


@dataclass(frozen=True)
class SizeRange:
    """The least, typical and greatest span in training, in pixels and as a share of sqrt(image area)."""

    pixels: Floats
    shares: Floats

    def __post_init__(self) -> None:
        for name, values in (("pixels", self.pixels), ("shares", self.shares)):
            require_shape(name, values, 3)
            require_range(name, values, 1e-6, 1e6)

    @classmethod
    def of(cls, spans: Floats, image_areas: Floats) -> "SizeRange":
        """From the (n,) spans of the training objects, and the (n,) areas of their images."""
        return cls(
            np.percentile(spans, [0, 50, 100]), np.percentile(spans / np.sqrt(image_areas), [0, 50, 100])
        )

    def spans(
        self, width: int, height: int, per_octave: float, most_across: float | None = None
    ) -> list[float]:
        """Spans in pixels to try in an image, likeliest first, and never none.

        With `most_across`, no span is so small that more objects than that fit along the side of a square
        image of this area. That bounds the work of a search that does not go by tiles.
        """
        sizes = tuple(self.pixels.tolist()), tuple((self.shares * math.sqrt(width * height)).tolist())
        return list(_spans(sizes, width, height, per_octave, most_across))


@functools.lru_cache  # a camera's pictures have one size
def _spans(
    sizes: tuple[tuple[float, ...], ...],
    width: int,
    height: int,
    per_octave: float,
    most_across: float | None,
) -> list[float]:
    least = SMALLEST_SPAN
    if most_across:
        # (width + span) * (height + span) <= (most_across * span)**2, so that margins count too
        crowd, sides = most_across**2 - 1, width + height
        least = max(least, (sides + math.sqrt(sides**2 + 4 * crowd * width * height)) / (2 * crowd))
    most = max(least, 1.5 * math.hypot(width, height))
    ranges = np.log2(sizes)
    first = np.clip(ranges[0, 1], math.log2(least), math.log2(most))
    octaves = first + np.arange(-20 * per_octave, 20 * per_octave) / per_octave
    octaves = octaves[(octaves >= math.log2(least) - 1e-9) & (octaves <= math.log2(most) + 1e-9)]
    outside = np.maximum(ranges[:, :1] - octaves, octaves - ranges[:, 2:]).min(axis=0)
    wanted = outside <= max(math.log2(REACH) + 0.5 / per_octave, outside.min())
    # Of two sizes that are about as likely, the larger is the cheaper to search.
    unlikeliness = np.abs(octaves - ranges[:, 1:2]).min(axis=0) - 0.15 * octaves
    return [float(2**octave) for octave in octaves[wanted][np.argsort(unlikeliness[wanted], kind="stable")]]
