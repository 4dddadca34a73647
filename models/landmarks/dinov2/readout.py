"""Kernel ridge regression from a token's deep features to whatever is wanted at that place."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import scipy.linalg

from models.arrays import Floats, Indices, Mask, require_range, require_shape
from models.features.vision_transformer import CHANNELS, LAYERS
from models.inference.graph import Graph
from models.inference.session import Session

MOST_CENTRES = 8192
TOKENS_AT_ONCE = 4096


@dataclass(frozen=True)
class Readout:
    """A weighted sum of Gaussian bumps about some of the training tokens (the Nystrom approximation)."""

    layers: tuple[int, ...]
    sharpness: float
    centres: Floats  # (centres, channels), unit vectors in half precision
    weights: Floats  # (centres, outputs)

    def check(self, outputs: int) -> None:
        """Refuse a stored readout that is malformed, or does not give this many outputs."""
        require_range("number of layers", len(self.layers), 1, LAYERS)
        require_range("layers", np.diff([0, *self.layers, LAYERS + 1]), 1, LAYERS)
        require_range("sharpness", self.sharpness, 0, 20)
        require_shape("centres", self.centres, None, CHANNELS * len(self.layers))
        require_range("number of centres", len(self.centres), 1, MOST_CENTRES)
        require_range("length of the centres", np.linalg.norm(self._centres, axis=1), 0.99, 1.01)
        require_shape("weights", self.weights, len(self.centres), outputs)
        require_range("weights", self.weights, -1e6, 1e6)

    @cached_property
    def _centres(self) -> Floats:
        return self.centres.astype(np.float32)

    def read(self, tokens: Floats) -> Floats:
        """(places, outputs) for (places, channels) tokens."""
        return _bumps(tokens, self._centres, self.sharpness) @ self.weights


@dataclass(frozen=True)
class Regression:
    layers: tuple[int, ...]
    sharpness: float
    penalty: float  # for each token
    centres: int

    def fit(
        self,
        tokens: Floats,
        targets_of: Callable[[int], Floats],
        interest: Floats,
        folds: Indices,
        fold_count: int,
        rng: np.random.Generator,
    ) -> list[Readout]:
        """Readouts fitted to all the views, then without each fold.

        `tokens` are (views, places, channels), and `targets_of` gives a view's (places, outputs). Centres are
        drawn in proportion to the (views, places) `interest`. They carry no label, so the fits share them.
        """
        chances = interest.ravel() / interest.sum()
        chosen = rng.choice(len(chances), min(self.centres, len(chances) // 2), replace=False, p=chances)
        stored = tokens.reshape(len(chances), -1)[chosen]
        centres = stored.astype(np.float32)
        parts = [self._moments(tokens, targets_of, folds == fold, centres) for fold in np.unique(folds)]
        held = dict(zip(np.unique(folds), parts, strict=True))
        gram, moment = sum(part[0] for part in parts), sum(part[1] for part in parts)
        roughness = _bumps(centres, centres, self.sharpness) + 1e-4 * np.eye(len(centres))
        gram += self.penalty * len(chances) * roughness
        readouts = []
        for held_gram, held_moment in [(0, 0), *(held.get(fold, (0, 0)) for fold in range(fold_count))]:
            weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(gram - held_gram), moment - held_moment)
            readouts.append(Readout(self.layers, self.sharpness, stored, weights.astype(np.float32)))
        return readouts

    def _moments(
        self, tokens: Floats, targets_of: Callable[[int], Floats], members: Mask, centres: Floats
    ) -> tuple[Floats, Floats]:
        """The normal equations, in double precision because wide bumps are nearly collinear."""
        views = np.flatnonzero(members)
        gram, moment = np.zeros((len(centres),) * 2), np.zeros(1)
        for batch in np.array_split(views, 1 + (len(views) - 1) * tokens.shape[1] // TOKENS_AT_ONCE):
            bumps = _bumps(np.concatenate(tokens[batch]), centres, self.sharpness).astype(float)
            gram += bumps.T @ bumps
            moment = moment + bumps.T @ np.concatenate([targets_of(view) for view in batch])
        return gram, moment


def _bumps(tokens: Floats, centres: Floats, sharpness: float) -> Floats:
    (cosines,) = _products()(rows=tokens.astype(np.float32, copy=False), columns=centres)
    return np.exp(sharpness * (cosines - 1))


@cache
def _products() -> Session:
    """On all cores, as the backbone is. NumPy is held to one."""
    graph = Graph()
    factors = (graph.input(name, np.float32, None, None) for name in ("rows", "columns"))
    return Session(graph, [graph.add("Gemm", *factors, transB=1)], shares_the_work=True)
