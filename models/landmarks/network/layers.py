"""What a model file holds of a network, each under the name of its step."""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.inference.quantising import LARGEST_WEIGHT, quantised


@dataclass(frozen=True)
class Layer:
    """A convolution, with its normalisation folded in."""

    name: str
    weights: Floats  # (outputs, inputs, rows, columns)
    biases: Floats  # (outputs,)
    units: Floats | None = None  # (outputs,) what the weights count, if they are int8

    def __post_init__(self) -> None:
        require_shape(f"the weights of {self.name}", self.weights, None, None, None, None)
        require_shape(f"the biases of {self.name}", self.biases, len(self.weights))
        if self.units is not None:
            require_shape(f"the units of {self.name}", self.units, len(self.weights))
            require_range(f"the units of {self.name}", self.units, 1e-12, 1e6)
            require_range(f"the weights of {self.name}", self.weights, -LARGEST_WEIGHT, LARGEST_WEIGHT)

    @property
    def floats(self) -> Floats:
        """The weights as float32."""
        weights = self.weights.astype(np.float32)
        return weights if self.units is None else weights * self.units.astype(np.float32)[:, None, None, None]

    def quantised(self, usual: Floats) -> "Layer":
        """In int8. The biases make up for the rounding, where the (inputs,) inputs are as `usual`."""
        weights, units = quantised(self.floats, carrying=self.weights.shape[-1] > 1)
        lost = (self.floats - weights * units[:, None, None, None]).sum(axis=(2, 3)) @ usual
        return Layer(self.name, weights, (self.biases + lost).astype(np.float32), units)


@dataclass(frozen=True)
class Range:
    """The values that a step's result takes, which 256 levels then cover."""

    name: str
    low: float
    high: float

    def __post_init__(self) -> None:
        require_range(f"the least result of {self.name}", self.low, -1e6, 0)
        require_range(f"the greatest result of {self.name}", self.high, 1e-6, 1e6)

    @property
    def unit(self) -> np.float32:
        return np.float32((self.high - self.low) / 255)

    @property
    def zero(self) -> np.uint8:
        """The level that stands for 0."""
        return np.uint8(round(-self.low / self.unit))
