"""The writer of each format."""

from collections.abc import Callable
from typing import NamedTuple, TextIO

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
from store.exports.formats import ExportFormat
from store.results.table import Table

_HDF5 = "application/x-hdf5"


class Writer(NamedTuple):
    write: Callable[[Table, TextIO], None]  # a binary format goes to the file's buffer
    extension: str
    media_type: str


WRITERS: dict[ExportFormat, Writer] = {
    "csv": Writer(native.write, ".csv", "text/csv"),
    "tps": Writer(tps.write, ".tps", "text/plain"),
    "geomorph": Writer(geomorph.write, ".zip", "application/zip"),
    "coco": Writer(coco.write, ".json", "application/json"),
    "coco-results": Writer(coco.write_results, ".json", "application/json"),
    "dlib": Writer(dlib.write, ".xml", "application/xml"),
    "yolo": Writer(yolo.write, ".zip", "application/zip"),
    "deeplabcut": Writer(deeplabcut.write, ".csv", "text/csv"),
    "deeplabcut-h5": Writer(deeplabcut.write_hdf5, ".h5", _HDF5),
    "deeplabcut-project": Writer(deeplabcut_project.write, ".zip", "application/zip"),
    "sleap": Writer(sleap.write, ".slp", _HDF5),
    "nwb": Writer(nwb.write, ".nwb", _HDF5),
    "labelstudio": Writer(label_studio.write, ".json", "application/json"),
    "cvat": Writer(cvat.write, ".xml", "application/xml"),
    "measurements": Writer(measurements.write, ".csv", "text/csv"),
}
