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
    """Safe to call from several threads."""

    def __init__(self, graph: Graph, outputs: Sequence[Value], shares_the_work: bool = False) -> None:
        """A pass stays on its caller's thread, unless it is long enough that sharing it among cores pays."""
        options = _runtime().SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0) if shares_the_work else 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # others need the cores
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
    """Whether `onnxruntime-gpu` is installed, and allowed. If its GPU fails, it falls back to the CPU."""
    allowed = os.environ.get("LANDMARKD_DEVICE") != "cpu" and os.environ.get("CUDA_VISIBLE_DEVICES") != ""
    return allowed and _GPU in _runtime().get_available_providers()


@functools.cache
def _runtime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # its official builds would report to their maker
    import onnxruntime

    return onnxruntime
