"""Run a model once on a made-up picture: proof that it works, and its kernels loaded before a user waits."""

import importlib

import numpy as np

from models.detection import DetectOptions, Detector

_SIZE = (240, 320)


def load_libraries() -> None:
    """Take now the second that the first model would otherwise wait for SciPy and Numba."""
    from numba.core.registry import cpu_target

    for module in ("models.landmarks.training", "models.context.training", "models.evaluation"):
        importlib.import_module(module)
    cpu_target.target_context.refresh()


def rehearse(model: Detector) -> None:
    from models.landmarks.model import LandmarkModel

    shape = (*_SIZE, 3) if model.uses_colour else _SIZE
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    model.detect(image, DetectOptions(min_confidence=0, search="whole"))
    model.detect(image, DetectOptions(min_confidence=0, search="parts"))
    if isinstance(model, LandmarkModel):
        model.candidates(image, 1)
