"""A data set's labels, or a batch's results, written in an annotation format.

Images are named from the folder that holds them all, which is where such a file is kept.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np

from store.datasets.dataset import Dataset, ImageRecord, folder_of_all_images, image_records
from store.datasets.index import open_index
from store.datasets.landmarks import landmark_names
from store.datasets.skeleton import skeleton
from store.jobs.chunks import ImageResult
from store.results.batches import Batch
from store.results.plans import plan_of_batch, read_plan
from store.results.scales import image_scale
from store.results.table import Row, Table


@contextmanager
def labels_table(dataset: Dataset) -> Iterator[Table]:
    with open_index(dataset.folder) as index:
        folder = folder_of_all_images(index)
        rows = (_row(record, folder, dataset) for record in image_records(index))
        yield Table(
            landmark_names(index), rows, skeleton=tuple(skeleton(index)), plan=read_plan(index), folder=folder
        )


def results_table(batch: Batch, *, all_points: bool = False, pictures: Dataset | None = None) -> Table:
    """A point that is not visible is missing, unless `all_points`.

    `pictures` is the data set as it is now. It has the images' files, which a finished job does not keep.
    """
    with open_index(batch.dataset.folder) as index:
        folder = folder_of_all_images(index)
    names = dict(zip(batch.landmark_ids, batch.landmarks, strict=True))
    lines = tuple(
        (names[a], names[b]) for a, b in batch.settings.get("skeleton", ()) if a in names and b in names
    )
    rows = (
        _with_confidences(_row(record, folder, pictures or batch.dataset), result, all_points)
        for record, result in batch
    )
    plan = plan_of_batch(batch, pictures)
    return Table(batch.landmarks, rows, predicted=True, skeleton=lines, plan=plan, folder=folder)


def _row(record: ImageRecord, folder: str, pictures: Dataset) -> Row:
    return Row(
        *(record.name.removeprefix(folder), record.width, record.height, record.objects),
        group=record.group,
        specimens=record.specimens,
        negative=record.cleared,
        orientation=record.facts.get("orientation", 1),
        default_id=record.default_id,
        read_file=partial(pictures.read_file, record),
        scale=image_scale(record.facts),
    )


def _with_confidences(row: Row, result: ImageResult | None, all_points: bool) -> Row:
    if not (result and result.objects):
        return row
    visible = np.array(
        [[all_points or point.visible for point in found.landmarks] for found in result.objects]
    )
    return replace(
        row,
        objects=np.where(visible[..., None], row.objects, np.nan),
        confidences=tuple(found.confidence for found in result.objects),
        point_confidences=np.array(
            [[point.confidence for point in found.landmarks] for found in result.objects]
        ),
    )
