"""A detect job: a model run over a data set, in chunks that any worker may take."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from models.detection import DetectOptions, Detector
from models.proportions import detect_in_proportion
from models.shapes.measured import FoundRuler
from runtime.errors import Refusal, StorageUnavailable
from store.datasets.dataset import Dataset, ImageRecord
from store.jobs.chunks import ImageResult, Results, write_chunk
from store.jobs.earlier import earlier_results
from store.replies import FoundObject, found_object
from worker.rulers import read_ruler

CHUNK = 32  # images. Jobs that are queued rely on it, so a change needs a new format of job record.
_MOST_FAILURES_LISTED = 100

Find = Callable[[ImageRecord], tuple[list[FoundObject], FoundRuler | None]]

logger = logging.getLogger(__name__)


def chunk_count(dataset: Dataset) -> int:
    return math.ceil(dataset.count() / CHUNK)


def finder(dataset: Dataset, model: Detector, options: DetectOptions) -> Find:
    def find(record: ImageRecord) -> tuple[list[FoundObject], FoundRuler | None]:
        image, aspect = dataset.load(record, colour=model.uses_colour), record.facts.get("pixel_aspect", 1)
        detections = detect_in_proportion(model, image, aspect, options)
        ruler = read_ruler(model, image, aspect)
        return [found_object(detection, model.names) for detection in detections], ruler

    return find


def run_chunk(dataset: Dataset, names: tuple[str, ...], find: Find, folder: Path, index: int) -> None:
    """`folder` is that of the job's results. Safe to run again after a crash."""
    results, records = [], dataset.records(index * CHUNK, CHUNK)
    known = earlier_results(folder.parent, [record.digest for record in records])
    for record in records:
        earlier = known.get(record.digest)
        results.append(earlier.about(record.name) if earlier and not earlier.error else _detect(record, find))
    write_chunk(folder, index, names, results)


def finish_batch(dataset: Dataset, folder: Path) -> dict[str, Any]:
    """The job's result."""
    results = Results.open(folder)
    failures = results.failures
    return {
        "images": dataset.count(),
        "found": sum(outline.found for outline in results.outlines),
        "hidden": sum(outline.hidden for outline in results.outlines),
        "failed": len(failures),
        "failures": [failure.model_dump() for failure in failures[:_MOST_FAILURES_LISTED]],
    }


def _detect(record: ImageRecord, find: Find) -> ImageResult:
    result = ImageResult(image=record.name, width=record.width, height=record.height)
    try:
        result.objects, result.ruler = find(record)
    except StorageUnavailable:  # no fault of this image
        raise
    except Refusal as refusal:
        result.error = refusal.detail
        if refusal.code == "bad_image":  # as if the upload had noticed, which exports go by
            result.width = result.height = 0
    except Exception as error:  # one image must not cost the user the other thousands
        logger.exception("Detection failed on %s", record.name)
        result.error = f"Detection failed on {record.name}: {type(error).__name__}: {error}"
    return result
