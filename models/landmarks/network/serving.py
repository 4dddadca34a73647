"""The architecture as a graph for ONNX Runtime.

Each result is rounded to bytes and read back. The runtime sees that pattern, and computes in integers.
"""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from models.arrays import Floats, Image
from models.features.backbones import RGB_DEVIATION, RGB_MEAN
from models.inference.graph import Graph, Value
from models.landmarks.network.architecture import OUTPUT, PIXELS, STEM, Step
from models.landmarks.network.layers import Layer, Range

_MEAN = 255 * np.array(RGB_MEAN[::-1])  # blue, green and red
_RIM = 3  # pixels of the stem's padding


def as_input(views: Sequence[Image]) -> Image:
    """Views of one size, all grey or all BGR, padded for the stem, with 2 x 2 pixels as one cell's channels.

    Integer convolutions are slow on one channel, or on three.
    """
    colours = 1 if views[0].ndim == 2 else 3
    rows, columns = (side // 2 + _RIM for side in views[0].shape[:2])
    cells = np.empty((len(views), rows, columns, 2 * colours), np.uint16)  # two bytes are moved at once
    for view, own in zip(views, cells, strict=True):
        padded = cv2.copyMakeBorder(
            view, _RIM, _RIM, _RIM, _RIM, cv2.BORDER_CONSTANT, value=_padding(colours).tolist()
        )
        pairs = padded.reshape(2 * rows, columns, -1).view(np.uint16)
        cv2.merge([pairs[::2], pairs[1::2]], own)
    return cells.view(np.uint8)


class NetworkGraph(Graph):
    """In float32 if there are no `ranges`. `results` has each step's (n, channels, rows, columns) result."""

    def __init__(
        self, steps: Mapping[str, Step], layers: Sequence[Layer], ranges: Sequence[Range], colours: int
    ) -> None:
        super().__init__()
        self._layers = {layer.name: layer for layer in layers}
        self._ranges = {each.name: each for each in ranges}
        self._layers[STEM] = _on_cells(self._layers[STEM], colours, bool(ranges))
        pixels = self.add(
            "Transpose", self.input(PIXELS, np.uint8, None, None, None, 4 * colours), perm=(0, 3, 1, 2)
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
        strides, padding = ((1, 1), 0) if step.name == STEM else ((step.stride,) * 2, step.padding)
        tensors: Sequence[Value | Floats]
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


def _padding(colours: int) -> Floats:
    return _MEAN if colours == 3 else _MEAN.mean(keepdims=True)


def _on_cells(stem: Layer, colours: int, in_integers: bool) -> Layer:
    """The stem for what `as_input` gives, with the pixels' normalisation folded in."""
    weights = (stem.floats.transpose(0, 2, 3, 1) / (255 * np.array(RGB_DEVIATION)))[..., ::-1]
    biases = stem.biases - weights.sum(axis=(1, 2)) @ _MEAN
    weights = np.pad(
        weights if colours == 3 else weights.sum(-1, keepdims=True), [(0, 0), (0, 1), (0, 1), (0, 0)]
    )
    cells = weights.reshape(len(weights), 4, 2, 4, 2 * colours).transpose(0, 2, 4, 1, 3)
    layer = Layer(STEM, cells.reshape(len(weights), -1, 4, 4), biases)
    return layer.quantised(np.tile(_padding(colours), 4)) if in_integers else layer
