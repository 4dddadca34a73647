"""Running a graph. The only module that imports ONNX Runtime, which it does on first use."""

import functools
import logging
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from models.inference.graph import Graph, Value

_GPU, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"

logger = logging.getLogger(__name__)


class Session:
    """Safe to call from several threads. If the GPU fails under it, it goes on with the CPU."""

    passes_on_the_gpu = 0  # in this process

    def __init__(self, graph: Graph, outputs: Sequence[Value], shares_the_work: bool = False) -> None:
        """A pass stays on its caller's thread, unless it is long enough that sharing it among cores pays."""
        options = _runtime().SessionOptions()
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS") or 0) if shares_the_work else 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # others need the cores
        options.enable_cpu_mem_arena = False  # it would keep what the largest image ever needed
        options.enable_mem_pattern = False  # and this a plan for each size of image
        options.log_severity_level = 3
        model = graph.encoded(outputs)
        self._outputs = list(outputs)
        self._on_cpu = functools.cache(lambda: _runtime().InferenceSession(model, options, [_CPU]))
        self._on_gpu = _open_on_the_gpu(model, options) if has_gpu() else None
        if not self._on_gpu:
            self._on_cpu()

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        if session := self._on_gpu:
            try:
                results = session.run(self._outputs, inputs)
                Session.passes_on_the_gpu += 1
                return results
            except Exception as error:  # the runtime's have no common class
                self._on_gpu = None
                _warn(error)
        return self._on_cpu().run(self._outputs, inputs)


@functools.cache
def has_gpu() -> bool:
    """Whether `onnxruntime-gpu` is installed and allowed, and finds a GPU."""
    allowed = os.environ.get("LANDMARKD_DEVICE") != "cpu" and os.environ.get("CUDA_VISIBLE_DEVICES") != ""
    if not allowed or _GPU not in _runtime().get_available_providers():
        return False
    with redirect_stdout(sys.stderr):  # it prints its complaints, where a command's results go
        _runtime().preload_dlls()  # CUDA's libraries, which pip puts where the system does not look
    graph = Graph()
    output = graph.add("Relu", graph.input("number", np.float32, 1))
    return _open_on_the_gpu(graph.encoded([output])) is not None


def _open_on_the_gpu(model: bytes, options: Any = None) -> Any:
    try:
        session = _runtime().InferenceSession(model, options, [_GPU, _CPU], enable_fallback=0)
    except Exception as error:
        return _warn(error)
    return session if _GPU in session.get_providers() else _warn("CUDA's libraries do not load")


def _warn(cause: object) -> None:
    logger.warning("Detecting on the CPU, since the GPU cannot be used: %.300s", cause)


@functools.cache
def _runtime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # its official builds would report to their maker
    import onnxruntime

    return onnxruntime
