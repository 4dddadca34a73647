"""Frozen DINOv2-small patch features (Oquab et al. 2023). Importing this does not import their runtime."""

import functools
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from models.arrays import Floats, Image, Indices
from models.features.backbones import DINOV2
from models.features.devices import best_device, falling_back

if TYPE_CHECKING:
    from models.features.vision_transformer import VisionTransformer

PATCH = 14  # pixels along the side of one token
CHANNELS = 384
LAYERS = 12

_LOADING = threading.Lock()


def patch_features(
    images: Sequence[Image], layers: Sequence[int] = (LAYERS,), kept: Indices | None = None
) -> Floats:
    """Describe grey or BGR images of one size, a multiple of PATCH, by the outputs of `layers` (from 1).

    Gives float32 (images, tokens, CHANNELS * layers), row by row, each vector of length 1.
    The token at (row, column) is centred on pixel (PATCH * (column, row) + (PATCH - 1) / 2).
    Only the `kept` tokens are computed, and no layer beyond the last one asked for.
    Safe to call from several threads.
    """

    def describe() -> Floats:
        with _LOADING:
            backbone = _backbone(best_device())
        return backbone.describe(images, layers, kept)

    return falling_back(describe)[0]


@functools.lru_cache(maxsize=1)
def _backbone(device: str) -> "VisionTransformer":
    weights = DINOV2.weights()
    from models.features.vision_transformer import VisionTransformer

    return VisionTransformer(weights, device=device)
