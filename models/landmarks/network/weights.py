"""A trained network as plain arrays. PyTorch is imported when it first runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from models.arrays import Floats, Image, require_range, require_shape
from models.geometry.pyramid import to_colour

if TYPE_CHECKING:
    from models.landmarks.network.architecture import HeatMapNetwork


@dataclass(frozen=True)
class Network:
    outputs: int
    stride: int
    weights: Floats  # float16: every parameter in turn, with the normalisations folded in

    def __post_init__(self) -> None:
        require_range("outputs", self.outputs, 1, 100_000)
        require_range("stride", self.stride, 4, 8)
        require_shape("weights", self.weights, None)

    def maps(self, views: Sequence[Image]) -> Floats:
        """(views, outputs, rows, columns) for grey or BGR views of one size."""
        return self.run(views)[1]

    def run(self, views: Sequence[Image]) -> tuple[Floats, Floats]:
        """The (views, channels, rows, columns) last hidden layer, and the maps."""
        import torch

        from models.landmarks.network.architecture import best_precision, one_thread, to_pixels

        module = self._module
        device = module.output.weight.device
        with torch.inference_mode(), one_thread():
            pixels = to_pixels(np.stack([to_colour(view) for view in views]), device)
            with best_precision(device):
                features = module.features(pixels)
            features = features.float()
            return features.cpu().numpy(), module.output(features).cpu().numpy()

    @cached_property
    def _module(self) -> "HeatMapNetwork":
        import torch

        from models.landmarks.network.architecture import HeatMapNetwork, best_device, fold

        module = HeatMapNetwork(self.outputs, self.stride).eval()
        fold(module)
        require_shape("weights", self.weights, sum(each.numel() for each in module.parameters()))
        torch.nn.utils.vector_to_parameters(torch.tensor(self.weights).float(), module.parameters())
        return module.placed(best_device()).requires_grad_(False)
