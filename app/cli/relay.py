"""A batch for the detect-only key, which may store nothing: the images are sent one by one.

The answers become a finished job in a data folder here, so they are read and exported as any batch's are.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from landmarkd import Error, Model
from landmarkd.job import SECONDS_OF_PATIENCE
from runtime.settings import Settings
from store.datasets.dataset import Dataset, ImageRecord
from store.datasets.store import DatasetStore
from store.files import scratch_folder
from store.jobs.requests import DetectRequest
from store.jobs.results import ImageResult, write_chunk
from store.jobs.store import DATA, RESULTS, JobRecord, JobStore
from worker.batch import CHUNK, chunk_count, finish_batch

_AT_ONCE = 4
_FAULTS_OF_AN_IMAGE = ("bad_image", "image_needed", "too_many_pixels", "too_large")
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


def relay_batch(model: Model, data_dir: Path, name: str, options: dict[str, Any]) -> str:
    """Run a remote `model` on the data set `name` in `data_dir`. Returns the job's id."""
    settings = Settings(data_dir=data_dir)
    request = DetectRequest(kind="detect", dataset=name, model=model.ref)
    job = JobRecord(kind="detect", dataset=name, model=model.name, version=model.version, request=request)
    with scratch_folder(data_dir) as folder:
        dataset = DatasetStore(settings).snapshot(name, folder / DATA)
        ask = partial(_ask, model, options, dataset)
        chunks = chunk_count(dataset)
        with model.api.feedback.progress("detecting") as report, ThreadPoolExecutor(_AT_ONCE) as pool:
            for chunk in range(chunks):
                answers = list(pool.map(ask, dataset.records(chunk * CHUNK, CHUNK)))
                write_chunk(folder / RESULTS, chunk, model.landmarks, answers)
                report((chunk + 1) / chunks, "")
        job.result = {
            "model": model.name,
            "version": model.version,
            **finish_batch(dataset, folder / RESULTS),
        }
        job.end("succeeded")
        JobStore(settings).add(job, folder)
    return job.id


def _ask(model: Model, options: dict[str, Any], dataset: Dataset, image: ImageRecord) -> ImageResult:
    result = partial(ImageResult, image=image.name, width=image.width, height=image.height)
    content, deadline = dataset.read_file(image), time.monotonic() + SECONDS_OF_PATIENCE
    while True:
        try:
            return result(objects=[found.reply for found in model.detect(content, **options)])
        except Error as error:
            if error.code in _FAULTS_OF_AN_IMAGE:
                return result(error=f"{image.name}: {error.detail}")
            if error.status not in _BUSY or time.monotonic() > deadline:
                raise
            time.sleep(1)
