"""Frozen DINOv2-small patch features (Oquab et al. 2023)."""

import functools
import threading
from collections.abc import Sequence

from models.arrays import Floats, Image, Indices
from models.features.backbones import DINOV2
from models.features.vision_transformer import LAYERS, VisionTransformer
from models.inference.session import has_gpu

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
    with _LOADING:
        backbone = _backbone()
    return backbone.describe(images, layers, kept)


@functools.cache
def _backbone() -> VisionTransformer:
    return VisionTransformer(DINOV2.weights(), in_integers=not has_gpu())
