"""How a process is set up, before NumPy, OpenCV and Numba are imported."""

import os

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
    # Last, since it may import Numba.
    place_kernels(None if settings.models else settings.data_dir / "kernels")
