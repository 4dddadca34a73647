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


def degraded(rng: np.random.Generator, view: Image, amount: float) -> Image:
    """A grey or BGR picture in other light. As `amount` goes from 0 to 1 it may also be far dimmer, tinted,
    blurred, noisy and compressed, in the order in which a camera does that."""
    channels = view.shape[2:] or (1,)
    gamma, gain = np.exp(rng.normal(0, (0.25 + 0.15 * amount, 0.15)))
    gains = gain * rng.uniform(1 - 0.65 * amount, 1) * np.exp(rng.normal(0, 0.06 + 0.1 * amount, channels))
    tones = 255 * gains * np.linspace(0, 1, 256)[:, None, None] ** gamma
    view = cv2.LUT(view, tones.clip(0, 255).astype(np.uint8))
    if rng.random() < 0.2 + 0.6 * amount:
        view = cv2.GaussianBlur(view, (0, 0), rng.uniform(0.4, 1.2 + 0.8 * amount))
    if not amount:
        return view
    # A picture that was enlarged has a coarser grain, and larger blocks.
    size = view.shape[1::-1]
    small = cv2.resize(view, [max(1, round(side / rng.choice([1, 1, 1.4]))) for side in size])
    noise = rng.standard_normal(small.shape, np.float32) * np.float32(amount * rng.uniform(0, 12))
    quality = [cv2.IMWRITE_JPEG_QUALITY, round(95 - 75 * amount * rng.random() ** 0.5)]
    file = cv2.imencode(".jpg", (small + noise).clip(0, 255).astype(np.uint8), quality)[1]
    return cv2.resize(np.asarray(cv2.imdecode(file, cv2.IMREAD_UNCHANGED)), size)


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
