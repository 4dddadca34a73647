"""Loads and runs models before they are asked for, so that no request waits for a file or a compiler."""

import asyncio
import gc
import itertools
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import numpy as np
from fastapi import FastAPI

from runtime.errors import Refusal
from runtime.settings import Settings
from store.files import sweep
from store.media.images import decode_image, encode_image
from store.models.cache import ModelCache
from store.models.store import ModelFile, ModelStore
from worker.rehearsal import check_runs, load_libraries, rehearse

_MOST_MODELS = 16
_POLL_SECONDS = 0.5
_SECONDS_AT_A_TIME = 3.0  # the first call holds up the start

logger = logging.getLogger(__name__)


class Warmer:
    def __init__(self, settings: Settings, cache: ModelCache) -> None:
        self._settings = settings
        self._cache = cache
        self._seen: set[ModelFile] = set()

    def warm(self) -> None:
        """The newest models not seen yet, as many as the cache holds. Some may be left for the next call."""
        models, served = ModelStore(self._settings), {}
        for name in models.names():
            with suppress(Refusal):
                file = models.resolve(name)
                served[file] = file.stat()
        new = sorted(served.keys() - self._seen, key=lambda file: -served[file].st_mtime)
        sizes = itertools.accumulate(file.size(served[file]) for file in new[:_MOST_MODELS])
        wanted = new[: sum(size <= self._settings.model_cache_bytes for size in sizes)]
        deadline = time.monotonic() + _SECONDS_AT_A_TIME
        while wanted and time.monotonic() < deadline:
            self._rehearse(wanted.pop(0))
        self._seen = served.keys() - wanted

    async def keep_warm(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            with suppress(OSError):
                await asyncio.to_thread(self.warm)
                await asyncio.to_thread(sweep, self._settings.data_dir)

    def _rehearse(self, file: ModelFile) -> None:
        try:
            rehearse(self._cache.load(file))
        except Exception as error:  # one bad model must not keep the others from being served
            logger.warning("%s cannot be served: %s", file.label, error)


def prove_models(models: ModelStore, cache: ModelCache) -> None:
    """Refuse unless every one of them loads and answers."""
    _load_decoders()
    for file in map(models.resolve, models.names()):
        check_runs(cache.load(file), file.label)
        if problem := file.describe().problem:
            logger.warning("%s is served, though its report calls it unusable: %s", file.label, problem)
    gc.freeze()


def _load_decoders() -> None:
    decode_image(encode_image(np.zeros((1, 1), np.uint8), ".jpg"), 1)


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    settings: Settings = app.state.settings
    if settings.models or not settings.warm_up:
        yield
        return
    load_libraries()
    _load_decoders()
    warmer = Warmer(settings, app.state.model_cache)
    warmer.warm()
    gc.freeze()  # or each full collection would walk all that the libraries hold, and stall a request
    task = asyncio.create_task(warmer.keep_warm())
    yield
    task.cancel()
