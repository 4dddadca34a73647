"""Frozen DINOv2-small patch features (Oquab et al. 2023). Importing this does not import their runtime."""

import functools
import importlib.util
import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from models.arrays import Floats, Image, Indices

if TYPE_CHECKING:
    from models.features.vision_transformer import VisionTransformer

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
WEIGHTS = "model.safetensors"
FOLDER_VARIABLE = "LANDMARKD_DINOV2_FOLDER"
INSTALL_COMMAND = 'pip install ".[deep]"'
DOWNLOAD_COMMAND = f"hf download {REPOSITORY} {WEIGHTS} --revision {REVISION}"

PATCH = 14  # pixels along the side of one token
CHANNELS = 384
LAYERS = 12

_LOADING = threading.Lock()


class BackboneMissingError(RuntimeError):
    """The `deep` extra or its weights are not there. The message has the command that mends it."""


def require_backbone() -> Path:
    """The weights file. Quick: nothing is loaded, and nothing is ever downloaded."""
    if not all(importlib.util.find_spec(name) for name in ("torch", "safetensors", "huggingface_hub")):
        raise BackboneMissingError(
            "DINOv2 features need the extra landmarkd[deep]. "
            f"In landmarkd's source folder, run: {INSTALL_COMMAND} && {DOWNLOAD_COMMAND}"
        )
    if folder := os.environ.get(FOLDER_VARIABLE):
        if not (Path(folder) / WEIGHTS).is_file():
            raise BackboneMissingError(
                f"The folder that {FOLDER_VARIABLE} names has no {WEIGHTS}. "
                f'Run: {DOWNLOAD_COMMAND} --local-dir "${FOLDER_VARIABLE}"'
            )
        return Path(folder) / WEIGHTS
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, WEIGHTS, revision=REVISION)
    if not isinstance(cached, str):
        raise BackboneMissingError(f"The DINOv2 weights have not been downloaded. Run: {DOWNLOAD_COMMAND}")
    return Path(cached)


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
def _backbone() -> "VisionTransformer":
    weights = require_backbone()
    from models.features.vision_transformer import VisionTransformer

    return VisionTransformer(weights)
