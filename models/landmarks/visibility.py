"""Whether a landmark can be seen, learned from the points that training left out.

A missing point may be hidden, or merely unmarked. If it is hidden, held-out images show it: the points that
were marked look present. If they do not, a point is only called hidden where it is probably wrong as well.
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, Mask, require_shape
from models.landmarks.confidence import CUES
from models.learning.logistic import fit_logistic

KEPT = 0.85  # share of a landmark's marked points that must look present, if missing is to mean hidden
LEAST_MARKED = 3  # held-out points of a landmark that it takes to show that


@dataclass(frozen=True)
class Visibility:
    weights: Floats  # (CUES,), on the shortfalls of a landmark's cues
    biases: Floats  # (landmarks,)
    can_hide: Mask  # (landmarks,) it was missing in training
    is_conclusive: Mask  # (landmarks,) missing was shown to mean hidden

    def __post_init__(self) -> None:
        require_shape("weights", self.weights, CUES)
        require_shape("biases", self.biases, None)
        for mask in (self.can_hide, self.is_conclusive):
            require_shape("landmarks that can be hidden", mask, len(self.biases))

    def hidden(self, shortfalls: Floats, presence: Floats | float, confidences: Floats) -> Mask:
        """From (landmarks, CUES) shortfalls, the locator's log odds of presence and the confidences."""
        absent = shortfalls @ self.weights + self.biases + presence < 0
        return np.logical_and(self.can_hide, absent) & np.logical_or(self.is_conclusive, confidences < 0.5)


def fit_visibility(
    shortfalls: Floats, presence: Floats, marked: Mask, inside: Mask, can_hide: Mask
) -> Visibility | None:
    """From n held-out objects: (n, landmarks, CUES) shortfalls, and (n, landmarks) presence, marks and
    whether each point was found inside its picture. None where no landmark can be hidden."""
    if not can_hide.any():
        return None
    shares = (marked | inside) & can_hide
    weights, biases = fit_logistic(shortfalls, marked, shares, 2, presence, bias_penalty=0.5, pooling=0)
    kept = (marked & (shortfalls @ weights + biases + presence >= 0)).sum(axis=0)
    counts = marked.sum(axis=0)
    # One landmark that fails shows a labeller who left visible points out, and then none is trusted.
    passes = kept >= np.floor(KEPT * counts)
    is_conclusive = (counts >= LEAST_MARKED) & (kept >= KEPT * counts) & passes[can_hide].all()
    return Visibility(weights, biases, can_hide, is_conclusive)
