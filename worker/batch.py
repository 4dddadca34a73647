"""A detect job: a model run over a data set, in chunks that any worker may take."""

import logging
import math
from pathlib import Path
from typing import Any

from models.detection import DetectOptions, Detector
from runtime.errors import Refusal
from store.datasets.dataset import Dataset, ImageRecord
from store.jobs.results import ImageResult, Results, write_chunk
from store.replies import found_object

CHUNK = 32  # images. Jobs that are queued rely on it, so a change needs a new format of job record.
_MOST_FAILURES_LISTED = 100

logger = logging.getLogger(__name__)


def chunk_count(dataset: Dataset) -> int:
    return math.ceil(dataset.count() / CHUNK)


def run_chunk(dataset: Dataset, model: Detector, options: DetectOptions, folder: Path, index: int) -> None:
    """Safe to run again after a crash."""
    results = [_detect(dataset, record, model, options) for record in dataset.records(index * CHUNK, CHUNK)]
    write_chunk(folder, index, model.names, results)


def finish_batch(dataset: Dataset, folder: Path) -> dict[str, Any]:
    """The job's result."""
    results = Results.open(folder)
    failures = results.failures
    return {
        "images": dataset.count(),
        "found": sum(outline.found for outline in results.outlines),
        "failed": len(failures),
        "failures": [failure.model_dump() for failure in failures[:_MOST_FAILURES_LISTED]],
    }


def _detect(dataset: Dataset, record: ImageRecord, model: Detector, options: DetectOptions) -> ImageResult:
    result = ImageResult(image=record.name, width=record.width, height=record.height)
    try:
        detections = model.detect(dataset.load(record, colour=model.uses_colour), options)
    except Refusal as refusal:
        result.error = refusal.detail
    except Exception as error:  # one image must not cost the user the other thousands
        logger.exception("Detection failed on %s", record.name)
        result.error = f"Detection failed on {record.name}: {type(error).__name__}: {error}"
    else:
        result.objects = [found_object(detection, model.names) for detection in detections]
    return result
