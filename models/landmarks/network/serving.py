"""The architecture as a graph for ONNX Runtime.

Each result is rounded to bytes and read back. The runtime sees that pattern, and computes in integers.
"""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from models.arrays import Image
from models.features.backbones import RGB_DEVIATION, RGB_MEAN
from models.inference.graph import Graph, Value
from models.landmarks.network.architecture import OUTPUT, PIXELS, STEM, Step
from models.landmarks.network.layers import Layer, Range

_MEAN = 255 * np.array([*RGB_MEAN[::-1], 0])  # in blue, green, red and the unused fourth byte
_RIM = 3  # pixels of the stem's padding
_PAIR = 8  # bytes in two pixels


def as_input(views: Sequence[Image]) -> Image:
    """Grey or BGR views of one size, padded for the stem, with two pixels as one cell of eight channels.

    Integer convolutions are slow on three channels.
    """
    height, width = (side + 2 * _RIM for side in views[0].shape[:2])
    pixels = np.empty((len(views), height, width, 4), np.uint8)
    for view, padded in zip(views, pixels, strict=True):
        wide = cv2.cvtColor(view, cv2.COLOR_GRAY2BGRA if view.ndim == 2 else cv2.COLOR_BGR2BGRA)
        cv2.copyMakeBorder(wide, _RIM, _RIM, _RIM, _RIM, cv2.BORDER_CONSTANT, padded, _MEAN.tolist())
    return pixels.reshape(len(views), height, width // 2, _PAIR)


class NetworkGraph(Graph):
    """In float32 if there are no `ranges`. `results` has each step's (n, channels, rows, columns) result."""

    def __init__(self, steps: Mapping[str, Step], layers: Sequence[Layer], ranges: Sequence[Range]) -> None:
        super().__init__()
        self._layers = {layer.name: layer for layer in layers}
        self._ranges = {each.name: each for each in ranges}
        self._layers[STEM] = _on_pairs_of_bytes(self._layers[STEM], bool(ranges))
        pixels = self.add(
            "Transpose", self.input(PIXELS, np.uint8, None, None, None, _PAIR), perm=(0, 3, 1, 2)
        )
        if ranges:
            self._ranges[PIXELS] = Range(PIXELS, 0, 255)
            self.results = {PIXELS: self.add("DequantizeLinear", pixels, np.float32(1), np.uint8(0))}
        else:
            self.results = {PIXELS: self.add("Cast", pixels, to=1)}
        for step in steps.values():
            self.results[step.name] = self._output(step) if step.name == OUTPUT else self._result(step)

    def _result(self, step: Step) -> Value:
        inputs = [self.results[name] for name in step.inputs]
        if step.kind == "convolution":
            maps = self._convolution(step, *inputs)
        elif step.kind == "sum":
            maps = self.add("Add", *inputs)
        elif step.kind == "pooling":
            maps = self.add(
                "MaxPool",
                *inputs,
                kernel_shape=[step.side] * 2,
                strides=[step.stride] * 2,
                pads=[step.padding] * 4,
            )
        else:
            twice = np.array([1, 1, 2, 2], np.float32)
            maps = self.add(
                "Resize",
                *inputs,
                "",
                twice,
                coordinate_transformation_mode="asymmetric",
                nearest_mode="floor",
            )
        if not self._ranges:
            return self.add("Relu", maps) if step.rectified else maps
        own = self._ranges[step.name]  # a rectified range starts at 0, so rounding to it rectifies
        return self.add(
            "DequantizeLinear", self.add("QuantizeLinear", maps, own.unit, own.zero), own.unit, own.zero
        )

    def _convolution(self, step: Step, maps: Value) -> Value:
        layer = self._layers[step.name]
        strides, padding = ((2, 1), 0) if step.name == STEM else ((step.stride,) * 2, step.padding)
        if self._ranges and layer.units is not None:
            units = layer.units.astype(np.float32)
            sum_units = units * self._ranges[step.inputs[0]].unit
            biases = np.rint(layer.biases / sum_units).clip(-(2**30), 2**30).astype(np.int32)
            tensors = [
                self.add("DequantizeLinear", counts, unit, np.zeros(len(unit), counts.dtype), axis=0)
                for counts, unit in ((layer.weights.astype(np.int8), units), (biases, sum_units))
            ]
        else:
            tensors = [layer.floats, layer.biases.astype(np.float32)]
        return self.add(
            "Conv", maps, *tensors, strides=strides, pads=[padding] * 4, dilations=[step.dilation] * 2
        )

    def _output(self, step: Step) -> Value:
        """It stays in float32: heat maps in 256 levels would cost precision."""
        layer, cells = (
            self._layers[OUTPUT],
            self.add("Transpose", self.results[step.inputs[0]], perm=(0, 2, 3, 1)),
        )
        maps = self.add(
            "Add", self.add("MatMul", cells, layer.floats[..., 0, 0].T), layer.biases.astype(np.float32)
        )
        return self.add("Transpose", maps, perm=(0, 3, 1, 2))


def _on_pairs_of_bytes(stem: Layer, in_integers: bool) -> Layer:
    """The stem for what `as_input` gives, with the pixels' normalisation folded in."""
    outputs, _, rows, columns = stem.weights.shape
    weights = np.zeros((outputs, rows, columns + 1, 4), np.float32)
    weights[:, :, :-1, 2::-1] = stem.floats.transpose(0, 2, 3, 1) / (255 * np.array(RGB_DEVIATION))
    paired = weights.reshape(outputs, rows, -1, _PAIR).transpose(0, 3, 1, 2)
    layer = Layer(STEM, paired, stem.biases - weights.sum(axis=(1, 2)) @ _MEAN)
    return layer.quantised(np.tile(_MEAN, 2)) if in_integers else layer
