"""Running a graph. The only module that imports ONNX Runtime, which it does on first use."""

import functools
import logging
import os
import sys
from collections.abc import Callable, Sequence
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
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        options.enable_mem_pattern = False  # it would keep a plan for each size of image
        options.log_severity_level = 3
        model = graph.encoded(outputs)
        self._outputs = list(outputs)
        self._on_gpu = _open_on_the_gpu(model, options) if has_gpu() else None
        if self._on_gpu:
            self._on_cpu: Callable[[], Any] = functools.cache(lambda: _open_on_the_cpu(model, options))
        else:  # this one does not hold the encoded weights
            session = _open_on_the_cpu(model, options)
            self._on_cpu = lambda: session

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


def _open_on_the_cpu(model: bytes, options: Any) -> Any:
    session = _runtime().InferenceSession(model, options, [_CPU], enable_fallback=0)
    session._model_bytes = None  # a second copy of the weights, kept only to change the provider
    return session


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

    # All sessions share one arena. An arena each holds more, and glibc reuses aligned blocks poorly.
    kind, place = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    onnxruntime.create_and_register_allocator(onnxruntime.OrtMemoryInfo("Cpu", kind, 0, place), None)
    return onnxruntime
