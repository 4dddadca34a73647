"""Backgrounds: lit water with weed, stones and bubbles."""

import cv2
import numpy as np

from app.demo.canvas import Canvas, colour, curve, ellipse
from models.arrays import Image


def draw_water(seed: int, size: tuple[int, int] = (480, 360)) -> Image:
    """A BGR picture of `size` (width, height) with no fish in it."""
    random = np.random.default_rng([seed, 0])
    width, height = size
    hue, light = random.uniform(165, 225), random.uniform(0.45, 0.95)
    shades = np.linspace(colour(hue, 0.35, light), colour(hue + 15, 0.8, 0.55 * light), 6)
    patches = shades[:, None] * random.uniform(0.9, 1.1, (6, 8, 1))
    image = cv2.resize(patches.clip(0, 255).astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)
    canvas, floor = Canvas(image, np.eye(2, 3) * width), height / width

    for _ in range(random.integers(4, 14)):
        rise = np.linspace(0, 1, 6)
        sway = random.uniform(0, 1) + random.normal(0, 0.016, 6).cumsum()
        stem = curve(*np.column_stack([sway, floor * (1.02 - random.uniform(0.25, 0.9) * rise)]))
        breadth = np.outer(np.sqrt(np.linspace(1, 0, len(stem))), [random.uniform(0.006, 0.016), 0])
        green = colour(random.uniform(120, 175), 0.65, light * random.uniform(0.45, 0.75))
        canvas.fill(np.vstack([stem - breadth, (stem + breadth)[::-1]]), green)
    for _ in range(random.integers(6, 30)):
        radius, place = random.uniform(0.015, 0.05), (random.uniform(0, 1), floor - random.uniform(0, 0.04))
        grey = colour(hue + random.uniform(-20, 20), 0.3, light * random.uniform(0.3, 0.65))
        canvas.fill(ellipse(place, radius, 0.6 * radius), grey)
    for _ in range(random.integers(3, 14)):
        radius, centre = random.uniform(0.004, 0.016), random.uniform(0, (1, 0.8 * floor))
        canvas.stroke(ellipse(centre, radius, radius), colour(hue, 0.15, min(1, light + 0.15)), 0.002)
    return cv2.GaussianBlur(image, (0, 0), 1.0)
