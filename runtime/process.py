"""How a process is set up, before NumPy, OpenCV and Numba are imported."""

import ast
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from runtime.kernels import place_kernels
from runtime.settings import MEGABYTE, Settings, usable_cores


def configure_process(settings: Settings) -> None:
    # glibc gives freed blocks back to the system, at a page fault for every 4 kB that is needed again,
    # unless it has seen a larger one freed. This is about the largest that it takes note of.
    bytes(31 * MEGABYTE)
    # Requests and jobs run side by side, so threads inside one only contend. One thread also makes
    # a model independent of the number of cores that trained it.
    for variable in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # For PyTorch, which ignores a container's quota, and whose spinning threads stall other processes'.
    os.environ.setdefault("OMP_NUM_THREADS", str(min(usable_cores(), 8)))
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Here two threads in `ast.parse` can fail each other, and `np.load` parses every array's header.
    if sys.version_info < (3, 11, 8):  # CPython's gh-106905
        ast.parse = _one_at_a_time(ast.parse)
    # Last, since it may import Numba.
    place_kernels(None if settings.models else settings.data_dir / "kernels")


def _one_at_a_time(function: Callable[..., Any]) -> Callable[..., Any]:
    lock = threading.RLock()

    def in_turn(*arguments: Any, **options: Any) -> Any:
        with lock:
            return function(*arguments, **options)

    return in_turn
