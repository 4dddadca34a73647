"""Synthetic fish with exactly known landmarks. A fish faces left, about one unit long, with y down."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from app.demo.canvas import Canvas, colour, curve, ellipse
from app.demo.water import draw_water
from models.arrays import Floats, Image
from models.geometry.transforms import similarity, span_of

_MEAN_SHAPE = {
    "snout": (-0.50, 0.02),
    "eye": (-0.36, -0.04),
    "dorsal_base": (-0.17, -0.185),
    "dorsal_tip": (0.03, -0.33),
    "tail_base": (0.28, -0.045),
    "tail_top": (0.50, -0.19),
    "tail_fork": (0.42, 0.0),
    "tail_bottom": (0.49, 0.16),
    "anal_tip": (0.22, 0.21),
    "pectoral_tip": (-0.06, 0.09),
}
NAMES = tuple(_MEAN_SHAPE)
_HELPERS = {  # shape the outline, but are no landmarks
    "brow": (-0.38, -0.115),
    "back": (0.10, -0.125),
    "tail_under": (0.28, 0.045),
    "vent": (0.06, 0.135),
    "belly": (-0.17, 0.175),
    "chin": (-0.39, 0.11),
    "shoulder": (-0.23, 0.05),
    "pelvic_tip": (-0.08, 0.26),
}


@dataclass(frozen=True)
class Drawing:
    image: Image
    points: Floats  # (landmarks, 2), in the order of NAMES


def draw_fish(
    seed: int,
    *,
    size: tuple[int, int] = (480, 360),
    rotation: float | None = None,
    span: float | None = None,
    centre: tuple[float, float] | None = None,
    mirrored: bool = False,
    onto: Image | None = None,
) -> Drawing:
    """The fish of this seed in water of `size` (width, height), or on a copy of the BGR image `onto`.

    The seed also chooses whatever is left out of the pose: `rotation` in degrees counter-clockwise,
    `span` (the greatest distance between two landmarks) and `centre` in pixels.
    """
    image = draw_water(seed, size) if onto is None else onto.copy()
    height, width = image.shape[:2]
    random = np.random.default_rng([seed, 1])
    tilt, share, *place = random.uniform((-20, 0.5, 0.43, 0.45), (20, 0.68, 0.57, 0.55))
    anatomy = _vary_anatomy(random)
    landmarks = np.array([anatomy[name] for name in NAMES])
    pose = similarity(
        (span or share * min(width, height * 4 / 3)) / span_of(landmarks),
        tilt if rotation is None else rotation,
        centre or (place[0] * width, place[1] * height),
    )
    canvas = Canvas(image, pose[:2] * (-1 if mirrored else 1, 1, 1))
    _paint(canvas, anatomy, random)
    return Drawing(image, canvas.pixels(landmarks))


def _vary_anatomy(random: Generator) -> dict[str, Floats]:
    mean = _MEAN_SHAPE | _HELPERS
    points = np.array(list(mean.values()))
    points += random.normal(0, [[0.014 if "_tip" in name else 0.006] for name in mean], points.shape)
    x, y = points.T
    depth, taper, bend, head = random.uniform((0.85, -0.25, -0.15, -0.08), (1.2, 0.25, 0.15, 0.08))
    varied = np.column_stack([x + head * (0.25 - x**2), y * depth * (1 + taper * x) + bend * x**2])
    return dict(zip(mean, varied, strict=True))


def _paint(canvas: Canvas, at: dict[str, Floats], random: Generator) -> None:
    hue = random.uniform(-50, 65)
    fin_hue = hue + random.uniform(-25, 25)
    ink = colour(hue, 0.7, 0.22)

    def fin(start: Floats, end: Floats, *corners: Floats) -> None:
        """Rays fan out from the root, `start` to `end`, to an edge through the corners."""
        knots = [start, *corners, end]
        sides = [_bowed(a, b, 0.07) for a, b in pairwise(knots)]
        outline, layer = np.vstack(sides), canvas.layer()
        layer.fill(outline, colour(fin_hue, 0.6, 0.98))
        tips = outline[20:-5:4]
        for root, tip in zip(np.linspace(start, end, len(tips)), tips, strict=True):
            layer.stroke(np.array([root, tip]), colour(fin_hue, 0.85, 0.72), 0.003)
        canvas.merge(layer, outline, 0.92)
        canvas.stroke(outline, ink, 0.005)

    fin(at["tail_base"], at["tail_under"], at["tail_top"], at["tail_fork"], at["tail_bottom"])
    fin(at["dorsal_base"], at["back"] + (0.03, 0.04), at["dorsal_tip"])
    fin(at["tail_under"] - (0.08, 0), at["vent"] - (0.02, 0.02), at["anal_tip"])
    fin(at["belly"] + (0.06, -0.03), at["belly"] - (0.05, 0.02), at["pelvic_tip"])

    top = curve(*(at[name] for name in ("snout", "brow", "dorsal_base", "back", "tail_base")))
    bottom = curve(*(at[name] for name in ("snout", "chin", "belly", "vent", "tail_under")))
    body = np.vstack([top, _bowed(top[-1], bottom[-1], 0.2), bottom[::-1]])
    canvas.merge(_skin(canvas, top, bottom, hue, random), body)
    canvas.stroke(body, ink, 0.006)

    canvas.stroke(_bowed(0.8 * top[17] + 0.2 * bottom[17], bottom[16], 0.2), ink, 0.004)  # the gill
    canvas.stroke(_bowed(at["snout"] + (0.065, 0.02), at["snout"], 0.15), ink, 0.005)  # the mouth
    fin(at["shoulder"] - (0, 0.025), at["shoulder"] + (0, 0.035), at["pectoral_tip"])
    radius = random.uniform(0.028, 0.038)
    for share, paint in (1.15, ink), (1.0, colour(50, 0.15, 1.0)), (0.6, colour(hue, 0.5, 0.08)):
        canvas.fill(ellipse(at["eye"], share * radius, share * radius), paint)
    canvas.fill(ellipse(at["eye"] - 0.25 * radius, 0.13 * radius, 0.13 * radius), colour(0, 0, 1))


def _skin(canvas: Canvas, top: Floats, bottom: Floats, hue: float, random: Generator) -> Canvas:
    """Dark above and pale below, with bars, spots or stripes."""
    skin = canvas.layer()
    for depth in np.linspace(-0.1, 1, 20):
        band = np.vstack([top + depth * (bottom - top), bottom[::-1] + np.array([0.03, 0.02])])
        shade = max(depth, 0)
        skin.fill(band, colour(hue + 22 * shade, 0.92 - 0.65 * shade**2, min(1, 0.78 + 0.5 * shade)))
    marks, paint = skin.layer(), colour(hue - 15, *((0.05, 1.0) if random.random() < 0.5 else (0.9, 0.4)))
    match random.integers(3):
        case 0:
            for index in range(random.integers(21, 25), 45, random.integers(5, 9)):
                marks.stroke(_bowed(top[index], bottom[index], 0.1), paint, 0.028)
        case 1:
            for index, depth, radius in random.uniform((20, 0.1, 0.005), (46, 0.75, 0.014), (30, 3)):
                place = top[int(index)] * (1 - depth) + bottom[int(index)] * depth
                marks.fill(ellipse(place, radius, radius), paint)
        case _:
            for depth in np.linspace(0.2, 0.7, random.integers(2, 5)):
                marks.stroke((top + depth * (bottom - top))[20:], paint, 0.011)
    skin.merge(marks, np.vstack([top, bottom[::-1]]), 0.55)
    return skin


def _bowed(start: Floats, end: Floats, bulge: float) -> Floats:
    """An arc that bulges to the left of its way, by a share of its length."""
    along = end - start
    return curve(start, (start + end) / 2 + bulge * np.array([along[1], -along[0]]), end)
