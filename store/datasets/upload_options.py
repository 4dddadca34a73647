"""What the user says about an upload."""

from dataclasses import dataclass
from typing import Literal

from store.formats.records import YAxis

LandmarkOrder = Literal["present"] | int  # or the number of a layout


@dataclass
class UploadOptions:
    y_axis: YAxis | None = None
    keep_damaged: bool = False  # for a batch, which reports such images and needs no labels
    overwrite: bool = False  # files may replace labels that were edited by hand
    take: frozenset[str] = frozenset()  # files that the user named, read even if they hold predictions
    ignore_exif: bool = False  # the labels were placed on pictures that were not turned for display
    semilandmarks: int | None = None  # on each curve
    frames: int | None = None  # to pick from each video
    landmark_order: LandmarkOrder | None = None  # that the files follow, if the set has had several
