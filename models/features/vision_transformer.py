"""DINOv2's forward pass, which can stop at any layer. The only module that imports torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from models.arrays import Floats, Image, Indices
from models.features.backbones import RGB_DEVIATION, RGB_MEAN

HEADS = 6
TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 32768}  # a CPU is quickest while a batch fits its cache


class VisionTransformer:
    """It keeps no state between calls."""

    def __init__(self, weights: Path, only_float32: bool = False, device: str = "cpu") -> None:
        self.device = device
        # Products in bfloat16 are over twice as quick where the processor has them, and far slower elsewhere.
        halved = not only_float32 and self.device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16")
        self._weights = {
            name: weight.bfloat16() if halved and _is_multiplied(name) else weight.float()
            for name, weight in load_file(weights, device=self.device).items()
        }

    @torch.inference_mode()
    def describe(self, images: Sequence[Image], layers: Sequence[int], kept: Indices | None = None) -> Floats:
        """See `dinov2.patch_features`."""
        patch = self._weights["embeddings.patch_embeddings.projection.weight"].shape[-1]
        rows, columns = images[0].shape[0] // patch, images[0].shape[1] // patch
        positions = self._positions(rows, columns)
        taking_part = slice(None) if kept is None else [0, *(kept + 1).tolist()]  # the class token is first
        batch = max(1, TOKENS_AT_ONCE[self.device] // (rows * columns))
        described = []
        for start in range(0, len(images), batch):
            tokens = (self._embed(images[start : start + batch], patch) + positions)[:, taking_part]
            outputs = []
            for layer in range(max(layers)):
                tokens = self._block(tokens, f"encoder.layer.{layer}")
                if layer + 1 in layers:
                    outputs.append(functional.normalize(self._norm(tokens[:, 1:], "layernorm"), dim=-1))
            described.append((torch.cat(outputs, dim=-1) / len(outputs) ** 0.5).cpu().numpy())
        return np.concatenate(described)

    def _positions(self, rows: int, columns: int) -> Tensor:
        """The learned position codes, resampled to this grid, after the class token's."""
        codes = self._weights["embeddings.position_embeddings"]
        side = round((codes.shape[1] - 1) ** 0.5)
        grid = codes[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
        grid = functional.interpolate(grid, size=(rows, columns), mode="bicubic")
        return torch.cat([codes[:, :1], grid.flatten(2).transpose(1, 2)], dim=1)

    def _embed(self, images: Sequence[Image], patch: int) -> Tensor:
        rgb = np.stack([np.dstack([image] * 3) if image.ndim == 2 else image[..., ::-1] for image in images])
        pixels = torch.from_numpy(rgb).to(self.device) / 255
        pixels = (pixels - pixels.new_tensor(RGB_MEAN)) / pixels.new_tensor(RGB_DEVIATION)
        weight, bias = self._layer("embeddings.patch_embeddings.projection")
        patches = functional.conv2d(pixels.permute(0, 3, 1, 2), weight, bias, stride=patch)
        classes = self._weights["embeddings.cls_token"].expand(len(images), -1, -1)
        return torch.cat([classes, patches.flatten(2).transpose(1, 2)], dim=1)

    def _block(self, tokens: Tensor, name: str) -> Tensor:
        normal = self._norm(tokens, f"{name}.norm1")
        query, key, value = (
            self._linear(normal, f"{name}.attention.attention.{part}")
            .unflatten(2, (HEADS, -1))
            .transpose(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        change = self._linear(attended, f"{name}.attention.output.dense")
        tokens = tokens.addcmul(change, self._weights[f"{name}.layer_scale1.lambda1"])
        hidden = functional.gelu(self._linear(self._norm(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"))
        change = self._linear(hidden, f"{name}.mlp.fc2")
        return tokens.addcmul(change, self._weights[f"{name}.layer_scale2.lambda1"])

    def _linear(self, tokens: Tensor, name: str) -> Tensor:
        weight, bias = self._layer(name)
        return functional.linear(tokens.to(weight.dtype), weight, bias)

    def _norm(self, tokens: Tensor, name: str) -> Tensor:
        return functional.layer_norm(tokens, tokens.shape[-1:], *self._layer(name), eps=1e-6)

    def _layer(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


def _is_multiplied(name: str) -> bool:
    return ".attention." in name or ".mlp." in name
