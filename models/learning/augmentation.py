"""Random changes of pose, shape and light, which make many training views of a few images."""

import cv2
import numpy as np

from models.arrays import Floats, Image, Mask
from models.geometry.shape_prior import smooth_covariance
from models.geometry.transforms import similarity


def random_pose(rng: np.random.Generator, scale: float, degrees: float, shift: float = 0.0) -> Floats:
    """A 3x3 similarity near the identity. The arguments are standard deviations."""
    draws = rng.normal(size=4)
    return similarity(np.exp(scale * draws[0]), degrees * draws[1], shift * draws[2:])


def random_stretch(rng: np.random.Generator, amount: float) -> Floats:
    """A 3x3 transform: longer along a random axis and shorter across it."""
    a, b = amount * rng.normal(size=2)
    return np.array([[1 + a, b, 0], [b, 1 - a, 0], [0, 0, 1]])


def random_bends(rng: np.random.Generator, shape: Floats, count: int) -> Floats:
    """(count, landmarks, 2) smooth displacements of unit standard deviation."""
    return np.linalg.cholesky(smooth_covariance(shape)) @ rng.normal(size=(count, *shape.shape))


def relit(rng: np.random.Generator, view: Image) -> Image:
    """The same grey or BGR picture with another gamma, and dimmer."""
    gamma, dimming = np.exp(0.2 * rng.normal(size=2))
    tones = 255 * min(dimming, 1 / dimming) * np.linspace(0, 1, 256) ** gamma
    return cv2.LUT(view, tones.astype(np.uint8))


def partly_covered(rng: np.random.Generator, image: Image, centre: Floats, size: float) -> tuple[Image, Mask]:
    """A copy with a plain or grainy rectangle, about `size` across, over `centre`; and where it lies."""
    corners = cv2.boxPoints((centre.tolist(), (size * rng.uniform(0.6, 1.4, 2)).tolist(), rng.uniform(0, 90)))
    inside = cv2.fillConvexPoly(np.zeros(image.shape[:2], np.uint8), corners.astype(np.int32), (1,))
    blotches = rng.integers(
        256, size=(rng.choice([1, 1, 24, 100, 400]),) * 2 + image.shape[2:], dtype=np.uint8
    )
    return cv2.copyTo(cv2.resize(blotches, inside.shape[::-1]), inside, image.copy()), inside > 0


def occluded(rng: np.random.Generator, view: Image) -> Image:
    """Relit, and with up to about half of it covered."""
    size = np.array(view.shape[::-1])
    return partly_covered(rng, relit(rng, view), size * rng.random(2), size.max() * rng.uniform(0.2, 0.6))[0]


def clutter(rng: np.random.Generator, size: int) -> Image:
    """A grey picture of overlapping shapes at all scales, with the statistics of a photo and no object."""
    picture = np.full((size, size), 128, np.uint8)
    count = int(rng.choice([12, 40, 150, 500]))
    radii = np.sort(size * 0.7 * rng.uniform(1, count, count) ** -0.6)[::-1]
    for radius, (x, y, aspect, angle, tone, kind) in zip(radii, rng.random((count, 6)), strict=True):
        box = ((x * size, y * size), (2 * radius, 2 * radius * (0.1 + aspect)), 180 * angle)
        if kind < 0.3:
            cv2.fillConvexPoly(picture, cv2.boxPoints(box).astype(np.int32), (255 * tone,))
        else:
            cv2.ellipse(picture, box, (255 * tone,), -1 if kind < 0.85 else 2)
    return cv2.GaussianBlur(picture, (0, 0), 0.8)
