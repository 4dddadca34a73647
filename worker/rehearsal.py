"""Run a model once on a made-up picture: proof that it works, and its kernels loaded before a user waits."""

import importlib
from dataclasses import astuple

import numpy as np

from models.detection import DetectOptions, Detector
from models.kernels import compile_kernels
from runtime.errors import Invalid
from store.models.file import damaged, decode_model

_SIZE = (240, 320)


def load_libraries() -> None:
    """Take now the second that the first model would otherwise wait for SciPy and Numba."""
    from numba.core.registry import cpu_target

    for module in ("models.landmarks.training.train", "models.context.training", "models.evaluation"):
        importlib.import_module(module)
    cpu_target.target_context.refresh()


def rehearse(model: Detector) -> None:
    from models.landmarks.model import LandmarkModel

    shape = (*_SIZE, 3) if model.uses_colour else _SIZE
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    for search in ("whole", "parts"):
        for found in model.detect(image, DetectOptions(min_confidence=0, search=search)):
            numbers = [found.confidence, *astuple(found.box), *found.points.flat, *found.point_confidences]
            if not np.isfinite(numbers).all():
                raise FloatingPointError("its answer is not finite")
    if isinstance(model, LandmarkModel):
        model.candidates(image, 1)


def check_import(content: bytes, label: str) -> None:
    """Refuse a model file from outside that does not load and run. `label` names it."""
    check_runs(decode_model(content, label), label)


def check_runs(model: Detector, label: str) -> None:
    try:
        rehearse(model)
    except ModuleNotFoundError as error:
        detail = f"{label} needs the package {error.name}, which the slim image lacks. Use the full one."
        raise Invalid(detail, code="package_missing") from error
    except Exception as error:
        raise damaged(label, f"it does not run: {type(error).__name__}") from error


if __name__ == "__main__":  # compiles the kernels, for an installation that will be read-only
    load_libraries()
    compile_kernels()
    importlib.import_module("models.cameras.kernels")
