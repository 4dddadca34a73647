"""Choosing the Gabor bank from the paper's grid by cross-validation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from models.arrays import Floats
from models.examples import Progress
from models.features.gabor import GaborBank
from models.geometry.sizes import SizeRange
from models.geometry.transforms import is_marked, span_of
from models.landmarks.confidence import NEAR
from models.landmarks.parts.gabor_detector import GaborPartDetector
from models.learning.specimens import Specimen

GRID: dict[str, tuple[Any, ...]] = {
    "frequencies": (3, 4, 6),
    "ratio": (math.sqrt(2), math.sqrt(3), 2.0),
    "orientations": (4, 6, 8),
}

Fit = Callable[[Sequence[Specimen], GaborBank], GaborPartDetector]


def default_bank(
    sizes: SizeRange,
    wavelength: float = 30,
    *,
    spans: tuple[int, int] = (200, 480),  # pixels; others would get too little detail, or too much
) -> GaborBank:
    """The paper's frequency for the object as a VGA image would show it, which also evens out the work."""
    span = sizes.shares[1] * math.sqrt(640 * 480)
    return GaborBank(float(np.clip(span, *spans)) / wavelength)


def search_bank(
    specimens: Sequence[Specimen],
    sizes: SizeRange,
    fit: Fit,
    rng: np.random.Generator,
    progress: Progress,
    *,
    wavelengths: tuple[int, ...] = (20, 30, 40, 50),  # the paper's 1 / f_max, in pixels of a VGA image
    folds: int = 3,
    most_specimens: int = 30,
    rounds: int = 2,
    clear_gain: float = 1.05,  # among many banks, one wins a little by chance
) -> GaborBank:
    """Climb through the grid one parameter at a time. A single group keeps the default."""
    chosen = [specimens[index] for index in rng.permutation(len(specimens))[:most_specimens]]
    groups = np.unique([specimen.example.group for specimen in chosen], return_inverse=True)[1]
    best, scores = default_bank(sizes), {}
    if not groups.any():
        return best
    finest = tuple(default_bank(sizes, wavelength).finest for wavelength in wavelengths)
    steps = [("finest", finest), *GRID.items()] * rounds
    for done, (name, values) in enumerate(steps):
        for index, value in enumerate(values):
            progress((done + index / len(values)) / len(steps), "choosing the Gabor bank")
            bank = replace(best, **{name: value})
            if bank not in scores:
                scores[bank] = _held_out_score(chosen, groups % folds, bank, fit)
        leader = max(scores, key=scores.__getitem__)
        best = leader if scores[leader] > clear_gain * scores[best] else best
    return best


def _held_out_score(specimens: Sequence[Specimen], folds: Floats, bank: GaborBank, fit: Fit) -> float:
    """The area under the cumulative match curve."""
    area = 0.0
    for fold in np.unique(folds):
        parts = fit([specimens[index] for index in np.flatnonzero(folds != fold).tolist()], bank)
        area += sum(_matches(parts, specimens[index]) for index in np.flatnonzero(folds == fold).tolist())
    return area


def _matches(
    parts: GaborPartDetector, specimen: Specimen, *, most_landmarks: int = 12, candidates: int = 10
) -> float:
    marked = np.flatnonzero(is_marked(specimen.points))
    landmarks = marked[:: math.ceil(len(marked) / most_landmarks)]
    span = span_of(specimen.points)
    sizes = SizeRange.of(np.array([span]), np.array([specimen.crop.width * specimen.crop.height]))
    found = replace(parts, sizes=sizes).candidates(specimen.crop, candidates, landmarks.tolist())
    area = 0
    for places, point in zip(found, specimen.points[landmarks], strict=True):
        ranks = (
            rank for rank, place in enumerate(places) if math.dist((place.x, place.y), point) < NEAR * span
        )
        area += candidates - next(ranks, candidates)
    return area / len(landmarks)
