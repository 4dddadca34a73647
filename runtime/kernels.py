"""Numba's compiled kernels on a disk that cannot be written.

Numba neither reads a cache that it cannot write, nor runs without one, and has no setting for that.
tests/app/test_model_files.py guards the two methods that are replaced here.
"""

import functools
import logging
import os
from pathlib import Path

logger = logging.getLogger(__name__)


def allow_read_only_kernels() -> None:
    """Call before any kernel is imported. Those that were never compiled here are then compiled in memory."""
    if not os.access(Path(__file__).parent, os.W_OK) and not os.environ.get("NUMBA_CACHE_DIR"):
        from numba.core import caching

        caching.InTreeCacheLocator.ensure_cache_path = lambda _: None  # type: ignore[method-assign]
        caching.Cache.save_overload = lambda *_: _advise()  # type: ignore[method-assign]


@functools.cache
def _advise() -> None:
    logger.warning(
        "Compiling kernels that cannot be kept, which slows every start. "
        "Run `python -m worker.rehearsal` once as the installation's owner, or set NUMBA_CACHE_DIR."
    )
