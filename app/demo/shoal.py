"""A film of synthetic fish that swim across each other, with exactly known landmarks."""

from collections.abc import Iterator

import cv2
import numpy as np

from app.demo.fish import draw_fish
from app.demo.water import draw_water
from models.arrays import Floats, Image
from models.geometry.transforms import apply, similarity


def film_fish(
    seed: int, fish: int, frames: int, size: tuple[int, int] = (640, 480), span: float = 130
) -> Iterator[tuple[Image, Floats]]:
    """BGR frames and their (fish, landmarks, 2) points. Each roams the tank, and hides those before it."""
    random = np.random.default_rng([seed, 2])
    water, side = draw_water(seed, size), round(1.5 * span)
    sprites = [_sprite(100 * seed + each, span * random.uniform(0.9, 1.1), side) for each in range(fish)]
    paces, phases = random.uniform(0.008, 0.022, (fish, 3)), random.uniform(0, 2 * np.pi, (fish, 3))
    middle, reach = np.divide(size, 2), np.divide(size, 2) - np.array([0.65, 0.5]) * span
    for frame in range(frames):
        image, points = water.copy(), []
        for (sprite, landmarks), (*place, tilt) in zip(sprites, np.sin(paces * frame + phases), strict=True):
            pose = similarity(1, 18 * tilt, middle + reach * place) @ similarity(1, 0, (-side / 2, -side / 2))
            moved = cv2.warpAffine(sprite, pose[:2], size)
            x, y, width, height = cv2.boundingRect(moved[..., 3].copy())
            area = np.s_[y : y + height, x : x + width]
            image[area] = (image[area] * (1 - moved[area][..., 3:] / 255) + moved[area][..., :3]).clip(0, 255)
            points.append(apply(pose, landmarks))
        yield image, np.array(points)


def _sprite(seed: int, span: float, side: int) -> tuple[Image, Floats]:
    """A fish on black, with its opacity as a fourth channel: what differs when it is drawn on white."""
    dark, light = (
        draw_fish(seed, rotation=0, span=span, centre=(side / 2, side / 2), onto=background)
        for background in (np.full((side, side, 3), shade, np.uint8) for shade in (0, 255))
    )
    return np.dstack([dark.image, 255 - cv2.subtract(light.image, dark.image)[..., 1]]), dark.points
