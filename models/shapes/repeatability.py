"""Procrustes ANOVA of repeated markings: how much of the variation in shape is the specimens' own.

Goodall (1991), and the repeatability of Arnqvist and Martensson (1998), with the allowance for unequal
numbers of repeats of Lessells and Boag (1987).
"""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field

from models.arrays import Floats
from models.shapes.morphospace import LEAST_OBJECTS, TooFewShapes, morphospace

_ROUNDING = 1e-20


class Effect(BaseModel):
    squares: float = Field(description="The sum of squared Procrustes distances.")
    df: int = Field(description="As geomorph counts them: not multiplied by the dimensions of shape.")
    mean_square: float


class ProcrustesAnova(BaseModel):
    specimens: int
    markings: int
    landmarks: int
    among: Effect = Field(description="Between specimens.")
    within: Effect = Field(description="Between the markings of one specimen, whoever made them.")
    f: float
    repeatability: float = Field(description="The specimens' share of the variance in one marking's shape.")


def procrustes_anova(repeats: Sequence[Floats]) -> ProcrustesAnova | None:
    """Of each specimen's (markings, landmarks, 2). None unless three have two complete ones that differ.

    >>> rng = np.random.default_rng(0)
    >>> specimens = [[0, 0], [9, 0], [9, 5], [0, 5]] + rng.normal(0, 0.5, (20, 1, 4, 2))
    >>> anova = procrustes_anova(list(specimens + rng.normal(0, 0.05, (20, 2, 4, 2))))
    >>> round(anova.repeatability, 2)
    0.99
    """
    try:
        space = morphospace(np.concatenate(repeats))
    except TooFewShapes:
        return None
    owners = np.repeat(np.arange(len(repeats)), [len(each) for each in repeats])[space.objects]
    _, owners, counts = np.unique(owners, return_inverse=True, return_counts=True)
    shapes = space.aligned.reshape(len(owners), -1)
    np.add.at(means := np.zeros((len(counts), shapes.shape[1])), owners, shapes / counts[owners, None])
    residual = np.square(shapes - means[owners]).sum()
    if (counts > 1).sum() < LEAST_OBJECTS or residual < _ROUNDING:
        return None
    among = _effect(counts @ np.square(means - shapes.mean(axis=0)).sum(axis=1), len(counts) - 1)
    within = _effect(residual, len(shapes) - len(counts))
    usual_count = (len(shapes) - counts @ counts / len(shapes)) / among.df
    own = max(0.0, (among.mean_square - within.mean_square) / usual_count)
    return ProcrustesAnova(
        specimens=len(counts),
        markings=len(shapes),
        landmarks=len(space.landmarks),
        among=among,
        within=within,
        f=among.mean_square / within.mean_square,
        repeatability=own / (own + within.mean_square),
    )


def _effect(squares: float, df: int) -> Effect:
    return Effect(squares=squares, df=df, mean_square=squares / df)
