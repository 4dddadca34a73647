"""A data set's labels as a table. Images are named from the folder that holds them all."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from models.shapes.measurer import Measurer
from store.datasets.curves import curves_in
from store.datasets.dataset import (
    Dataset,
    ImageRecord,
    folder_of_all_images,
    named_records,
    names_in_reading_order,
)
from store.datasets.frame_names import frame_number, video_of_frame
from store.datasets.index import open_index, read_settings
from store.datasets.landmarks import present_layout
from store.datasets.skeleton import skeleton
from store.datasets.videos import VideoRecord
from store.results.plans import SPECIMEN_TABLE, read_plan
from store.results.scales import object_scales
from store.results.table import Row, Table, or_blank


@contextmanager
def labels_table(dataset: Dataset) -> Iterator[Table]:
    with open_index(dataset.folder) as index:
        folder, layout, settings = folder_of_all_images(index), present_layout(index), read_settings(index)
        measurer, names = Measurer(read_plan(index), layout.names), layout.name_of
        records = named_records(index, names_in_reading_order(index))
        yield Table(
            layout.names,
            (labelled_row(record, measurer, dataset, folder) for record in records),
            skeleton=tuple(skeleton(index)),
            twins=tuple(
                (names[a], names[b]) for a, b in settings.get("twins", ()) if a in names and b in names
            ),
            curves=curves_in(settings, names),
            specimen_table=settings.get(SPECIMEN_TABLE, ""),
            kind=settings.get("kind", ""),
            individuals=tuple(settings.get("individuals", ())),
            plan=measurer.plan,
            folder=folder,
        )


def image_row(record: ImageRecord, measurer: Measurer, pictures: Dataset, folder: str = "") -> Row:
    size, video = (record.width, record.height), video_of_frame(record.name)
    return Row(
        record.name.removeprefix(folder),
        *size,
        record.objects,
        object_scales(measurer, or_blank(record.objects), size, record.facts, record.specimens),
        group=record.group,
        specimens=record.specimens,
        negative=record.cleared,
        orientation=record.facts.get("orientation", 1),
        default_id=record.default_id,
        read_file=partial(pictures.read_file, record),
        frame_of=(video.removeprefix(folder), frame_number(record.name)) if video else None,
    )


def labelled_row(record: ImageRecord, measurer: Measurer, pictures: Dataset, folder: str) -> Row:
    """As `image_row`, and with any repeats."""
    row, marks = image_row(record, measurer, pictures, folder), record.marks
    if not marks.has_repeats:
        return row
    marked = replace(record, objects=marks.objects, specimens=marks.specimens)
    return replace(row, repeats=replace(image_row(marked, measurer, pictures, folder), owners=marks.owners))


def video_row(video: VideoRecord, measurer: Measurer, facts: Mapping[str, Any]) -> Row:
    """With no objects, for its scale."""
    size, objects = (video.width, video.height), np.empty((0, len(measurer.names), 2))
    return Row(video.name, *size, objects, object_scales(measurer, or_blank(objects), size, facts))
