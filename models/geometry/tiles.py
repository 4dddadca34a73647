"""Cutting a large grid into tiles, so that a search takes bounded memory and time linear in its area."""

import math
from itertools import pairwise

Tile = tuple[tuple[int, int], tuple[int, int]]  # the (x, y) of its first cell, and its (width, height)


def tiles_of(size: tuple[int, int], longest: int, overlap: int) -> list[Tile]:
    """The fewest tiles, of equal size and no side over `longest`, that cover a (width, height) grid.

    Neighbours share `overlap` cells, so any window of one more than that lies whole in some tile.
    """
    across, down = (_stretches(length, longest, overlap) for length in size)
    return [((x, y), (width, height)) for y, height in down for x, width in across]


def _stretches(length: int, longest: int, overlap: int) -> list[tuple[int, int]]:
    count = max(1, math.ceil((length - overlap) / (longest - overlap)))
    starts = [round(n * ((length - overlap) / count)) for n in range(count + 1)]
    return [(start, following + overlap - start) for start, following in pairwise(starts)]
