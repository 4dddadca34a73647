"""A data set's labels, or a batch's results, written in an annotation format.

Images are named from the folder that holds them all, which is where such a file is kept.
"""

from dataclasses import replace
from typing import TextIO

from store.datasets.dataset import Dataset, ImageRecord, folder_of_all_images, image_records
from store.datasets.index import open_index
from store.datasets.landmarks import landmark_names
from store.formats.records import Row, Table
from store.formats.writing import WRITERS, ExportFormat
from store.jobs.batches import Batch
from store.jobs.results import ImageResult


def export_labels(dataset: Dataset, kind: ExportFormat, file: TextIO) -> None:
    with open_index(dataset.folder) as index:
        folder = folder_of_all_images(index)
        rows = (_row(record, folder) for record in image_records(index))
        WRITERS[kind].write(Table(landmark_names(index), rows), file)


def export_results(batch: Batch, kind: ExportFormat, file: TextIO) -> None:
    with open_index(batch.dataset.folder) as index:
        folder = folder_of_all_images(index)
    rows = (_row(record, folder, result) for record, result in batch)
    WRITERS[kind].write(Table(batch.landmarks, rows, predicted=True), file)


def _row(record: ImageRecord, folder: str, result: ImageResult | None = None) -> Row:
    name = record.name.removeprefix(folder)
    row = Row(name, record.width, record.height, record.objects, record.group, record.specimens)
    return replace(row, confidences=tuple(found.confidence for found in result.objects)) if result else row
