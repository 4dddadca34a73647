"""A batch for the detect-only key, which may store nothing: the data set stays here."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import IO, Any

from app.cli.batches import Batch
from app.cli.client import Client
from app.cli.files import Format
from app.cli.running import SECONDS_OF_PATIENCE
from app.cli.session import Session
from runtime.errors import Refusal
from runtime.settings import Settings
from store.datasets.dataset import Dataset, ImageRecord
from store.datasets.store import DatasetStore
from store.formats.exports import export_results
from store.jobs.results import ImageResult, Results, write_chunk
from worker.batch import CHUNK, chunk_count, finish_batch

_AT_ONCE = 4
_FAULTS_OF_AN_IMAGE = ("bad_image", "image_needed", "too_many_pixels", "too_large")
_BUSY = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


def relay_batch(
    session: Session,
    remote: Client,
    data_dir: Path,
    name: str,
    model: dict[str, Any],
    options: dict[str, Any],
) -> Batch:
    """`name` is a data set in `data_dir`, and `model` a version as `remote` describes it."""
    dataset, folder = DatasetStore(Settings(data_dir=data_dir)).open(name), data_dir / "results"
    ask = partial(_ask, remote, f"{model['name']}@{model['version']}", options, dataset)
    chunks = chunk_count(dataset)
    with session.progress("detecting") as report, ThreadPoolExecutor(_AT_ONCE) as pool:
        for chunk in range(chunks):
            answers = list(pool.map(ask, dataset.records(chunk * CHUNK, CHUNK)))
            write_chunk(folder, chunk, tuple(model["landmarks"]), answers)
            report((chunk + 1) / chunks, "")
    results = Results.open(folder)

    def export(file: IO[bytes], kind: Format) -> None:
        export_results(results, dataset, kind, text := io.TextIOWrapper(file, "utf-8", newline=""))
        text.detach()

    return Batch(
        {"model": model["name"], "version": model["version"], **finish_batch(dataset, folder)},
        export,
        lambda *place: [result.model_dump() for result in results.page(*place)],
    )


def _ask(
    remote: Client, ref: str, options: dict[str, Any], dataset: Dataset, image: ImageRecord
) -> ImageResult:
    result = partial(ImageResult, image=image.name, width=image.width, height=image.height)
    content, deadline = dataset.read_file(image), time.monotonic() + SECONDS_OF_PATIENCE
    while True:
        try:
            reply = remote.call("POST", "models", ref, "detect", content=content, params=options)
            return result(objects=reply["objects"])
        except Refusal as refusal:
            if refusal.code in _FAULTS_OF_AN_IMAGE:
                return result(error=f"{image.name}: {refusal.detail}")
            if refusal.status not in _BUSY or time.monotonic() > deadline:
                raise
            time.sleep(1)
