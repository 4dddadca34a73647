"""Where PyTorch runs: on a GPU that works and has room, or else on the CPU. And where work has run."""

import logging
import math
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from models.inference.session import Session

Result = TypeVar("Result")

_ROOM_NEEDED = 2**30  # bytes
_SECONDS_ON_THE_CPU = 600  # after a fault, before the GPU is tried again
_GPU_FAULT = re.compile(r"cuda|cudnn|cublas|nvidia", re.IGNORECASE)  # PyTorch's have no common class

logger = logging.getLogger(__name__)


class GpuError(Exception):
    """LANDMARKD_DEVICE insists on a GPU that cannot be used."""


@dataclass
class _Gpu:
    works: bool = False
    next_try: float = -math.inf
    uses: int = 0


_gpu = _Gpu()


def best_device() -> str:
    """`cuda` or `cpu`."""
    if not _gpu.works and _wanted() != "cpu" and time.monotonic() >= _gpu.next_try:
        try:
            _gpu.works = _try_the_gpu()
        except RuntimeError as error:
            _give_up(error)
    _gpu.uses += _gpu.works
    return "cuda" if _gpu.works else "cpu"


def falling_back(work: Callable[[], Result]) -> tuple[Result, str]:
    """Do `work`, and do it again on the CPU if the GPU fails under it. Also gives the device that it used."""
    uses, passes = _gpu.uses, Session.passes_on_the_gpu
    try:
        result = work()
    except RuntimeError as error:
        if _gpu.uses == uses or not _GPU_FAULT.search(str(error)):
            raise
        _give_up(error)
        passes = Session.passes_on_the_gpu
        result = work()
    used = (_gpu.uses > uses and _gpu.works) or Session.passes_on_the_gpu > passes
    return result, "cuda" if used else "cpu"


def _try_the_gpu() -> bool:
    """A build without kernels for this GPU still calls it available, so something has to be run."""
    import torch

    if not torch.cuda.is_available():
        if _wanted() == "cuda":
            raise RuntimeError("PyTorch sees none, or is the build for CPUs")
        return False
    ones = torch.ones(1, 8, 8, 8, device="cuda")
    (torch.nn.functional.conv2d(ones, ones) * ones @ ones).sum().item()
    if (free := torch.cuda.mem_get_info()[0]) < _ROOM_NEEDED:
        raise RuntimeError(f"it has only {free // 2**20} MB free")
    return True


def _give_up(error: RuntimeError) -> None:
    _gpu.works, cause = False, str(error).partition("\n")[0][:300]
    if _wanted() == "cuda":
        raise GpuError(f"The GPU cannot be used: {cause}. Unset LANDMARKD_DEVICE to use the CPU.") from error
    _gpu.next_try = time.monotonic() + _SECONDS_ON_THE_CPU
    logger.warning("Using the CPU, since the GPU cannot be used: %s", cause)


def _wanted() -> str:
    return os.environ.get("LANDMARKD_DEVICE") or "auto"
