"""Other shapes of one object, by bending its picture."""

import cv2
import numpy as np

from models.arrays import Floats, Image, Indices
from models.geometry.pyramid import Pyramid, level_for
from models.geometry.transforms import apply, is_marked, scale_of
from models.landmarks.network.window import Window


def bent_view(
    rng: np.random.Generator, image: Pyramid, to_image: Floats, points: Floats, window: Window, order: Indices
) -> tuple[Image, Floats]:
    """A training view that is bent at random, and where the (landmarks, 2) image points lie in it.

    The whole bends a little. Mostly each landmark also drags its surroundings along, as far as it strays from
    one object to the next, so that a limb is seen in places where no label has it.
    """
    size, straight = window.training_size, apply(np.linalg.inv(to_image), points)
    field = _smoothly(rng.normal(0, 0.025 * window.span, (3, 3, 2)), size)
    if rng.random() < 0.7:
        marked, reach = is_marked(points), rng.uniform(0.07, 0.15) * window.span
        field += _drags(rng, straight[marked], window.span * window.scatter[order][marked], reach, size)
    level = level_for(scale_of(to_image))
    places = field + np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size)))
    x, y = cv2.split(cv2.transform(places, to_image[:2] / 2**level))
    view = cv2.remap(image.level(level), x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return view, _carried(straight, field)


def _drags(
    rng: np.random.Generator, points: Floats, scatter: Floats, reach: float, size: tuple[int, int]
) -> Floats:
    """A field that moves each of (n, 2) points by about its (n,) scatter, with all within `reach`."""
    moves = rng.normal(size=points.shape) * np.minimum(scatter, 0.6 * reach)[:, None]
    moves *= reach / np.linalg.norm(moves, axis=1, keepdims=True).clip(reach)  # a longer one would fold
    knots = 8 * np.dstack(np.meshgrid(*(np.arange(side // 8) for side in size))) + 3.5
    weights = np.exp(-((knots[:, :, None] - points) ** 2).sum(axis=-1) / (2 * reach**2))
    return _smoothly(weights @ moves / np.linalg.norm(weights, axis=-1, keepdims=True).clip(1), size)


def _smoothly(knots: Floats, size: tuple[int, int]) -> Floats:
    return np.asarray(cv2.resize(knots.astype(np.float32), size, interpolation=cv2.INTER_CUBIC))


def _carried(straight: Floats, field: Floats) -> Floats:
    """The places that `field` takes to the (n, 2) points. NaN where a crease leaves that in doubt."""
    moved = straight
    for _ in range(12):
        columns, rows = np.nan_to_num(moved).round().clip(0, np.array(field.shape[1::-1]) - 1).astype(int).T
        miss = straight - field[rows, columns] - moved
        moved = moved + 0.7 * miss
    return np.where(np.linalg.norm(miss, axis=1, keepdims=True) < 1, moved, np.nan)
