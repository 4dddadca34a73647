"""A batch for the detect-only key, which may store nothing: the images are sent one by one.

The answers become a finished job in a data folder here, so they are read and exported as any batch's are.
"""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from landmarkd import Error, Model, Unreachable
from landmarkd.job import SECONDS_OF_PATIENCE
from runtime.errors import Invalid
from runtime.settings import Settings
from store.datasets.dataset import Dataset, ImageRecord
from store.datasets.store import DatasetStore
from store.files import scratch_folder
from store.jobs.requests import DetectRequest
from store.jobs.store import DATA, DESCRIPTION, RESULTS, JobRecord, JobStore
from store.models.file import Description
from store.replies import FoundObject
from worker.batch import chunk_count, finish_batch, run_chunk

_AT_ONCE = 4
_WITHHELD: dict[str, Any] = {"data_digest": "", "options": {}, "report": {}}  # from the detect-only key
_FAULTS_OF_AN_IMAGE = ("bad_image", "image_needed", "too_many_pixels", "too_large")
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


class _Stop(BaseException):
    """Ends the whole batch, where an Exception would be taken for the fault of one image."""


def relay_batch(model: Model, data_dir: Path, name: str, options: dict[str, Any]) -> str:
    """Run a remote `model` on the data set `name` in `data_dir`. Returns the job's id."""
    settings = Settings(data_dir=data_dir)
    request = DetectRequest(kind="detect", dataset=name, model=model.ref)
    job = JobRecord(kind="detect", dataset=name, model=model.name, version=model.version, request=request)
    with scratch_folder(data_dir) as folder:
        dataset = DatasetStore(settings).snapshot(name, folder / DATA)
        _run_chunks(model, options, dataset, folder / RESULTS)
        (folder / DESCRIPTION).write_text(Description(**model.description | _WITHHELD).model_dump_json())
        job.result = {
            "model": model.name,
            "version": model.version,
            **finish_batch(dataset, folder / RESULTS),
        }
        job.end("succeeded")
        JobStore(settings).add(job, folder)
    return job.id


def _run_chunks(model: Model, options: dict[str, Any], dataset: Dataset, results: Path) -> None:
    stopped = threading.Event()

    def find(image: ImageRecord) -> list[FoundObject]:
        if stopped.is_set():
            raise _Stop
        try:
            replies = _ask_patiently(model, dataset.read_file(image), options)
        except Error as error:
            if error.code in _FAULTS_OF_AN_IMAGE:
                raise Invalid(f"{image.name}: {error.detail}") from error
            raise _Stop from error
        return [FoundObject.model_validate(reply) for reply in replies]

    chunks = range(chunk_count(dataset))
    with model.api.feedback.progress("detecting") as report, ThreadPoolExecutor(_AT_ONCE) as pool:
        try:
            for done, _ in enumerate(
                pool.map(partial(run_chunk, dataset, model.landmarks, find, results), chunks), 1
            ):
                report(done / len(chunks), "")
        except _Stop as stop:
            raise stop.__cause__ or stop from None
        finally:
            stopped.set()


def _ask_patiently(model: Model, content: bytes, options: dict[str, Any]) -> list[dict[str, Any]]:
    deadline = time.monotonic() + SECONDS_OF_PATIENCE
    while True:
        try:
            return [found.reply for found in model.detect(content, **options)]
        except Error as error:
            if isinstance(error, Unreachable) or error.status not in _BUSY or time.monotonic() > deadline:
                raise
            time.sleep(1)
