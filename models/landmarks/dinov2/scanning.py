"""Scanning a whole image with the pose head: coarse grids first, and large ones by tiles."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from models.features.tokens import centred
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.tiles import tiles_of
from models.geometry.transforms import similarity
from models.landmarks.dinov2.pose_head import SIDE, SPANS, PoseEstimate, PoseHead

USUAL_SPAN = 3.5  # tokens across a typical object in the first grid, at least
FINER = 1.8  # each grid than the one before
MOST_ACROSS = 40  # tokens along the side of a square image, unless training showed that this is too few
TILE, OVERLAP = 32, 5  # tokens; attention costs the square of a tile's area


def scan_steps(sizes: SizeRange, width: int, height: int) -> Iterator[float]:
    """Pixels between tokens: first for objects of the usual size, then for ever smaller ones."""
    side = math.sqrt(width * height)
    smallest = min(sizes.spans(width, height, 2))
    # A token costs a millisecond, so a large photo is scanned closely only for a model of small objects.
    small_objects = sizes.shares[0] * MOST_ACROSS < SPANS[0]
    finest = (
        smallest / SPANS[0] / FINER if small_objects else max(side / MOST_ACROSS, width / 100, height / 100)
    )
    step = max(finest, min(side / SIDE, max(sizes.shares[1] * side, sizes.pixels[1]) / USUAL_SPAN))
    while step >= finest:
        yield step
        if smallest >= SPANS[0] * step:
            return
        step /= FINER


def scan(head: PoseHead, image: Pyramid, step: float, count: int, least: float) -> list[PoseEstimate]:
    """Up to `count` estimates, strongest first, from tokens `step` pixels apart.

    Only a tile's best may be weaker than `least`.
    """
    size = np.array([image.width, image.height])
    columns, rows = np.maximum(2, np.round(size / step)).astype(int).tolist()
    to_image = centred((columns, rows), (size - 1) / 2, step)
    estimates = []
    for corner, grid in tiles_of((columns, rows), TILE, OVERLAP):
        in_tile = head.estimates(image, to_image @ similarity(1, 0, corner), grid)
        for rank, estimate in enumerate(islice(in_tile, count)):
            if rank and estimate.strength < least:
                break
            estimates.append(estimate)
    return sorted(estimates, key=lambda estimate: -estimate.strength)[:count]
