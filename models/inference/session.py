"""Running a graph. The only module that imports ONNX Runtime, which it does on first use."""

import functools
import os
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from numpy.typing import NDArray

from models.inference.graph import Graph, Value

_GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


class Session:
    """Safe to call from several threads. Each call stays on its own, since images run side by side."""

    def __init__(self, graph: Graph, outputs: Sequence[Value]) -> None:
        options = _runtime().SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_cpu_mem_arena = False  # it would keep what the largest image ever needed
        options.enable_mem_pattern = False  # and this a plan for each size of image
        options.log_severity_level = 3
        providers = [_GPU, _CPU] if has_gpu() else [_CPU]
        self._session = _runtime().InferenceSession(graph.encoded(outputs), options, providers)
        self._outputs = list(outputs)

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return self._session.run(self._outputs, inputs)


@functools.cache
def has_gpu() -> bool:
    """Whether `onnxruntime-gpu` is installed, and no empty CUDA_VISIBLE_DEVICES hides the cards."""
    return _GPU in _runtime().get_available_providers() and os.environ.get("CUDA_VISIBLE_DEVICES") != ""


@functools.cache
def _runtime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # its official builds would report to their maker
    import onnxruntime

    return onnxruntime
