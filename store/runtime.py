"""What must be in the environment before NumPy, OpenCV and Numba are imported."""

import os
from pathlib import Path

import models
from store.settings import Settings


def configure_process(settings: Settings) -> None:
    """Applies to this process and its children."""
    # Requests and jobs run side by side, so threads inside one only contend. One thread also makes
    # a model independent of the number of cores that trained it.
    for variable in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # Compiled kernels are kept beside the source. Where that is read-only, so may the home folder be.
    if not os.access(Path(models.__file__).parent, os.W_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(settings.data_dir / "kernels"))
