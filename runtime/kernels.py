"""Numba's compiled kernels on a disk that cannot be written.

Numba neither reads a cache that it cannot write, nor runs without one, and has no setting for that.
tests/app/test_model_files.py guards the two methods that are replaced here.
"""

import functools
import logging
import os
from pathlib import Path

logger = logging.getLogger(__name__)


def place_kernels(spare: Path | None) -> None:
    """They are kept beside the source. Where that is read-only and has none, `spare` takes them.

    Call before any is imported. One that is missing and cannot be kept is compiled in memory.
    """
    models = Path(__file__).parents[1] / "models"
    if os.access(models, os.W_OK) or os.environ.get("NUMBA_CACHE_DIR"):
        return
    if spare and not any(models.glob("*/__pycache__/*.nbi")):
        os.environ["NUMBA_CACHE_DIR"] = str(spare)
    else:
        from numba.core import caching

        caching.InTreeCacheLocator.ensure_cache_path = lambda _: None  # type: ignore[method-assign]
        caching.Cache.save_overload = lambda *_: _advise()  # type: ignore[method-assign]


@functools.cache
def _advise() -> None:
    logger.warning(
        "Compiling kernels that cannot be kept, which slows every start. "
        "Run `python -m worker.rehearsal` once as the installation's owner, or set NUMBA_CACHE_DIR."
    )
