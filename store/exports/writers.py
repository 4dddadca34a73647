"""The formats that we export."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TextIO

from store.exports import (
    coco,
    cvat,
    deeplabcut,
    deeplabcut_project,
    dlib,
    geomorph,
    label_studio,
    measurements,
    native,
    nwb,
    sleap,
    tps,
    yolo,
)
from store.results.table import Table

ExportFormat = Literal[
    "csv",
    "tps",
    "geomorph",
    "coco",
    "coco-results",
    "dlib",
    "yolo",
    "deeplabcut",
    "deeplabcut-h5",
    "deeplabcut-project",
    "sleap",
    "nwb",
    "labelstudio",
    "cvat",
    "measurements",
]
_HDF5 = "application/x-hdf5"


class Writer(NamedTuple):
    write: Callable[[Table, TextIO], None]  # a binary format goes to the file's buffer
    extension: str
    media_type: str
    videos: Literal["none", "one", "all"] = "none"  # how many videos' tracks a file can hold


WRITERS: dict[ExportFormat, Writer] = {
    "csv": Writer(native.write, ".csv", "text/csv", "all"),
    "tps": Writer(tps.write, ".tps", "text/plain"),
    "geomorph": Writer(geomorph.write, ".zip", "application/zip"),
    "coco": Writer(coco.write, ".json", "application/json"),
    "coco-results": Writer(coco.write_results, ".json", "application/json"),
    "dlib": Writer(dlib.write, ".xml", "application/xml"),
    "yolo": Writer(yolo.write, ".zip", "application/zip"),
    "deeplabcut": Writer(deeplabcut.write, ".csv", "text/csv", "one"),
    "deeplabcut-h5": Writer(deeplabcut.write_hdf5, ".h5", _HDF5, "one"),
    "deeplabcut-project": Writer(deeplabcut_project.write, ".zip", "application/zip"),
    "sleap": Writer(sleap.write, ".slp", _HDF5, "one"),
    "nwb": Writer(nwb.write, ".nwb", _HDF5, "one"),
    "labelstudio": Writer(label_studio.write, ".json", "application/json"),
    "cvat": Writer(cvat.write, ".xml", "application/xml"),
    "measurements": Writer(measurements.write, ".csv", "text/csv", "all"),
}
