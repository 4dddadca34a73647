"""DINOv2's forward pass, which stops at the last layer asked for."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from safetensors import safe_open

from models.arrays import Floats, Image, Indices
from models.features.backbones import RGB_DEVIATION, RGB_MEAN
from models.geometry.pyramid import to_colour
from models.inference.graph import Graph, Value
from models.inference.quantising import quantised
from models.inference.session import Session

PATCH = 14  # pixels along the side of one token
CHANNELS = 384
HEADS = 6
LAYERS = 12


class VisionTransformer:
    """It keeps no state between calls. Each block is its own graph, which all choices of layers share."""

    def __init__(self, weights: Path, in_integers: bool) -> None:
        def session(build: Callable[[_Part], Value]) -> Session:
            graph = _Part(weights, in_integers)
            return Session(graph, [build(graph)], shares_the_work=True)

        self._in_integers = in_integers
        self._embedding, self._output = session(_Part.embedding), session(_Part.output)
        self._blocks = [session(functools.partial(_Part.block, number=n)) for n in range(LAYERS)]
        self._positions = functools.lru_cache(4)(functools.partial(_positions, *_position_codes(weights)))

    def describe(self, images: Sequence[Image], layers: Sequence[int], kept: Indices | None = None) -> Floats:
        """See `dinov2.patch_features`."""
        rows, columns = images[0].shape[0] // PATCH, images[0].shape[1] // PATCH
        chosen = np.r_[0, 1 + (np.arange(rows * columns) if kept is None else kept)]  # the class token first
        positions = self._positions(rows, columns)[chosen]
        cells = np.stack([to_colour(image) for image in images]).reshape(-1, rows, PATCH, columns, 3 * PATCH)
        patches = cells.swapaxes(2, 3).reshape(len(images), rows * columns, -1)[:, chosen[1:] - 1]
        # A pass is rounded to the range of all that it holds, and no image may depend on its neighbours.
        batches = patches[:, None] if self._in_integers else [patches]
        return np.concatenate([self._pass(each, positions, layers)[:, 1:] for each in batches])

    def _pass(self, patches: Image, positions: Floats, layers: Sequence[int]) -> Floats:
        tokens, outputs = self._embedding(patches=patches, positions=positions)[0], []
        for layer, block in enumerate(self._blocks[: max(layers)], 1):
            (tokens,) = block(tokens=tokens)
            if layer in layers:
                outputs += self._output(tokens=tokens)
        return np.concatenate(outputs, axis=-1) * np.float32(len(outputs) ** -0.5)


class _Part(Graph):
    def __init__(self, weights: Path, in_integers: bool) -> None:
        super().__init__()
        self._tensor, self._in_integers = safe_open(weights, "numpy").get_tensor, in_integers

    def embedding(self) -> Value:
        """From the BGR bytes of each patch, and each token's position code."""
        weight, bias = self._layer("embeddings.patch_embeddings.projection")
        weight = (weight.transpose(2, 3, 1, 0) / np.array(RGB_DEVIATION, np.float32)[:, None])[:, :, ::-1]
        bias = bias - np.array(RGB_MEAN[::-1], np.float32) @ weight.sum(axis=(0, 1))
        patches = self.add("Cast", self.input("patches", np.uint8, None, None, 3 * PATCH**2), to=1)
        tokens = self.add("Add", self.add("MatMul", patches, weight.reshape(-1, CHANNELS) / 255), bias)
        with_class = self.add("Pad", tokens, np.array([0, 1, 0, 0, 0, 0]))
        return self.add("Add", with_class, self.input("positions", np.float32, None, CHANNELS))

    def block(self, number: int) -> Value:
        tokens, name = self._tokens(), f"encoder.layer.{number}"
        normal = self._norm(tokens, f"{name}.norm1")
        parts = (self._linear(normal, f"{name}.attention.attention.{p}") for p in ("query", "key", "value"))
        attended = self.add("com.microsoft.MultiHeadAttention", *parts, num_heads=HEADS)
        change = self._linear(attended, f"{name}.attention.output.dense", f"{name}.layer_scale1.lambda1")
        tokens = self.add("Add", tokens, change)
        hidden = self.add("Gelu", self._linear(self._norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"))
        return self.add(
            "Add", tokens, self._linear(hidden, f"{name}.mlp.fc2", f"{name}.layer_scale2.lambda1")
        )

    def output(self) -> Value:
        return self.add("LpNormalization", self._norm(self._tokens(), "layernorm"))

    def _tokens(self) -> Value:
        return self.input("tokens", np.float32, None, None, CHANNELS)

    def _norm(self, tokens: Value, name: str) -> Value:
        return self.add("LayerNormalization", tokens, *self._layer(name), epsilon=1e-6)

    def _linear(self, tokens: Value, name: str, scaled_by: str | None = None) -> Value:
        weight, bias = self._layer(name)
        gains = self._tensor(scaled_by) if scaled_by else np.ones_like(bias)
        if not self._in_integers:
            return self.add("Add", self.add("MatMul", tokens, weight.T * gains), bias * gains)
        counts, units = quantised(weight)
        return self.add(
            "com.microsoft.DynamicQuantizeMatMul", tokens, counts.T, units * gains, "", bias * gains
        )

    def _layer(self, name: str) -> tuple[Floats, Floats]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")


@functools.cache
def _position_codes(weights: Path) -> tuple[Floats, Floats]:
    """The class token with its code, and the (side, side, CHANNELS) codes of the grid that was learned on."""
    tensor = safe_open(weights, "numpy").get_tensor
    (codes,) = tensor("embeddings.position_embeddings")
    side = round((len(codes) - 1) ** 0.5)
    return codes[:1] + tensor("embeddings.cls_token")[0], codes[1:].reshape(side, side, CHANNELS)


def _positions(first: Floats, grid: Floats, rows: int, columns: int) -> Floats:
    """(1 + rows * columns, CHANNELS) codes, resampled to this grid."""
    side = len(grid)
    down, across = (
        cv2.resize(np.eye(side, dtype=np.float32), (side, n), interpolation=cv2.INTER_CUBIC)
        for n in (rows, columns)
    )
    return np.vstack([first, (across @ np.tensordot(down, grid, 1)).reshape(-1, CHANNELS)])
