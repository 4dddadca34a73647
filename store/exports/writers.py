"""The formats that we export."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TextIO

from store.exports import coco, deeplabcut, dlib, measurements, native, tps, yolo
from store.results.table import Table

ExportFormat = Literal["csv", "tps", "coco", "coco-results", "dlib", "yolo", "deeplabcut", "measurements"]


class Writer(NamedTuple):
    write: Callable[[Table, TextIO], None]
    extension: str
    media_type: str
    videos: Literal["none", "one", "all"] = "none"  # how many videos' tracks a file can hold


WRITERS: dict[ExportFormat, Writer] = {
    "csv": Writer(native.write, ".csv", "text/csv", "all"),
    "tps": Writer(tps.write, ".tps", "text/plain"),
    "coco": Writer(coco.write, ".json", "application/json"),
    "coco-results": Writer(coco.write_results, ".json", "application/json"),
    "dlib": Writer(dlib.write, ".xml", "application/xml"),
    "yolo": Writer(yolo.write, ".zip", "application/zip"),
    "deeplabcut": Writer(deeplabcut.write, ".csv", "text/csv", "one"),
    "measurements": Writer(measurements.write, ".csv", "text/csv", "all"),
}
