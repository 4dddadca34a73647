"""A data set's labels, or a batch's results, written in an annotation format.

Images are named from the folder that holds them all, which is where such a file is kept.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TextIO

import numpy as np

from models.arrays import Floats
from runtime.errors import Conflict
from store.datasets.dataset import Dataset, ImageRecord, folder_of_all_images, image_records
from store.datasets.index import landmark_names, open_index
from store.formats.records import Row, Specimen, Table
from store.formats.writing import WRITERS, ExportFormat
from store.jobs.results import ImageResult, Results


def export_labels(dataset: Dataset, kind: ExportFormat, file: TextIO) -> None:
    with open_index(dataset.folder) as index:
        folder = folder_of_all_images(index)
        rows = (_labelled_row(record, folder) for record in image_records(index))
        WRITERS[kind].write(Table(landmark_names(index), rows), file)


def export_results(
    results: Results, snapshot: Dataset, kind: ExportFormat, file: TextIO, corrections: Dataset | None = None
) -> None:
    """With `corrections`, an image that has labels there gives those in place of its prediction."""
    corrected = _corrections(corrections, results.landmarks) if corrections else {}
    with open_index(snapshot.folder) as index:
        folder = folder_of_all_images(index)

        def rows() -> Iterator[Row]:
            for record, result in zip(image_records(index), results, strict=True):
                if correction := corrected.get((record.name, record.digest)):
                    yield _labelled_row(correction, folder)
                else:
                    yield _predicted_row(_labelled_row(record, folder), result, len(results.landmarks))

        WRITERS[kind].write(Table(results.landmarks, rows(), predicted=True), file)


def _labelled_row(record: ImageRecord, folder: str) -> Row:
    name = record.name.removeprefix(folder)
    return Row(name, record.width, record.height, record.objects, record.group, record.specimens)


def _predicted_row(labelled: Row, result: ImageResult, landmarks: int) -> Row:
    points = [[(point.x, point.y) for point in found.landmarks] for found in result.objects]
    objects = np.reshape(points, (-1, landmarks, 2))
    confidences = tuple(found.confidence for found in result.objects)
    return replace(
        labelled, objects=objects, specimens=_specimens(labelled, objects), confidences=confidences
    )


def _specimens(labelled: Row, objects: Floats) -> tuple[Specimen, ...]:
    """Among several objects, an ID goes to the one that lies where it was marked."""
    marked, specimens = labelled.objects, labelled.specimens
    if len(marked) != len(specimens) or len(marked) * len(objects) < 2:
        return specimens
    from scipy.optimize import linear_sum_assignment

    distances = np.linalg.norm(objects.mean(axis=1)[:, None] - np.nanmean(marked, axis=1), axis=2)
    partner = dict(zip(*linear_sum_assignment(distances), strict=True))
    unnamed = Specimen(scale=specimens[0].scale)
    return tuple(specimens[partner[index]] if index in partner else unnamed for index in range(len(objects)))


def _corrections(dataset: Dataset, landmarks: tuple[str, ...]) -> dict[tuple[str, str], ImageRecord]:
    with open_index(dataset.folder) as index:
        names, records = landmark_names(index), list(image_records(index))
    marked = [each for each in records if len(each.objects)]
    if marked and (missing := set(landmarks) - set(names)):
        raise Conflict(
            f"The data set's labels cannot correct these results: it has no landmark {min(missing)!r}.",
            code="landmark_mismatch",
        )
    order = [names.index(name) for name in landmarks] if marked else []
    nothing = np.empty((0, len(landmarks), 2))
    corrected = [replace(each, objects=nothing) for each in records if each.cleared]
    corrected += [replace(each, objects=each.objects[:, order]) for each in marked]
    return {(each.name, each.digest): each for each in corrected}
