"""A trained network as plain arrays, which runs without PyTorch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.arrays import Floats, Image, require_range, require_shape
from models.geometry.pyramid import to_colour
from models.inference.session import Session, has_gpu
from models.inference.sharing import SharedPasses
from models.landmarks.network.architecture import OUTPUT, STEM, Step, kernel_shapes, steps_of
from models.landmarks.network.layers import Layer, Range
from models.landmarks.network.pose_maps import POSE_STRIDE
from models.landmarks.network.serving import NetworkGraph, as_input


@dataclass(frozen=True)
class Network:
    outputs: int
    stride: int
    layers: tuple[Layer, ...]
    ranges: tuple[Range, ...] = ()  # without them it runs in float32

    def __post_init__(self) -> None:
        require_range("outputs", self.outputs, 1, 100_000)
        require_range("stride", self.stride, 4, 8)
        shapes = kernel_shapes(self.outputs, self.stride)
        if sorted(layer.name for layer in self.layers) != sorted(shapes):
            raise ValueError("its layers are not those of the network")
        for layer in self.layers:
            require_shape(f"the weights of {layer.name}", layer.weights, *shapes[layer.name])
        if self.ranges and sorted(each.name for each in self.ranges) != sorted(self._hidden):
            raise ValueError("its ranges are not those of the network")

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """A copy leaves the runtime's sessions behind."""
        return Network, (self.outputs, self.stride, self.layers, self.ranges)

    def maps(self, views: Sequence[Image]) -> Floats:
        """(views, outputs, rows, columns) for views of one size, all grey or all BGR, in one pass."""
        colours = 1 if views[0].ndim == 2 else 3
        if colours not in self._passes:
            self._passes[colours] = self._pass(colours)
        return self._passes[colours](as_input(views))

    def run(self, views: Sequence[Image]) -> list[Floats]:
        """The (views, channels, rows, columns) last hidden layer, and the maps."""
        return self._for_features(pixels=as_input([to_colour(view) for view in views]))

    def tensors(self) -> dict[str, tuple[Floats, Floats]]:
        """Each convolution's weights and biases, in float32."""
        return {layer.name: (layer.floats, layer.biases.astype(np.float32)) for layer in self.layers}

    def quantised(self, views: Sequence[Image]) -> "Network":
        """In 8 bits, for pictures like these BGR views. The small first and last layers are kept exact."""
        session, names = self._session(3, *self._hidden), self._hidden
        lows, highs, means = (
            np.zeros(len(names)),
            np.full(len(names), 1e-6),
            dict.fromkeys(names, np.zeros(1)),
        )
        for view in views:
            for index, (maps,) in enumerate(session(pixels=as_input([view]))):
                lows[index], highs[index] = min(lows[index], maps.min()), max(highs[index], maps.max())
                means[names[index]] = means[names[index]] + maps.mean(axis=(1, 2)) / len(views)
        layers = [
            layer
            if layer.name in (STEM, OUTPUT)
            else layer.quantised(means[self._steps[layer.name].inputs[0]])
            for layer in self.layers
        ]
        return replace(
            self, layers=tuple(layers), ranges=tuple(map(Range, names, lows.tolist(), highs.tolist()))
        )

    @property
    def _steps(self) -> dict[str, Step]:
        return steps_of(self.outputs, self.stride)

    @property
    def _hidden(self) -> list[str]:
        return list(self._steps)[:-1]

    @cached_property
    def _passes(self) -> dict[int, Callable[[Image], Floats]]:
        """By the number of colours. Each is made when it is first needed."""
        return {}

    def _pass(self, colours: int) -> Callable[[Image], Floats]:
        session = self._session(colours, OUTPUT)

        def run(pixels: Image) -> Floats:
            return session(pixels=pixels)[0]

        # On a CPU, each thread's own core is quicker than any batch.
        return SharedPasses(run) if has_gpu() else run

    @cached_property
    def _for_features(self) -> Session:
        return self._session(3, self._hidden[-1], OUTPUT)

    def _session(self, colours: int, *names: str) -> Session:
        graph = NetworkGraph(self._steps, self.layers, self.ranges, colours)
        sees_whole_images = self.stride == POSE_STRIDE
        return Session(graph, [graph.results[name] for name in names], shares_the_work=sees_whole_images)
