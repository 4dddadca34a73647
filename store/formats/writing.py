"""The formats that we export."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TextIO

from store.formats import coco_writer, deeplabcut, dlib, measurements, table, tps, yolo_archive
from store.formats.records import Table

ExportFormat = Literal["csv", "tps", "coco", "coco-results", "dlib", "yolo", "deeplabcut", "measurements"]


class Writer(NamedTuple):
    write: Callable[[Table, TextIO], None]
    extension: str
    media_type: str


WRITERS: dict[ExportFormat, Writer] = {
    "csv": Writer(table.write, ".csv", "text/csv"),
    "tps": Writer(tps.write, ".tps", "text/plain"),
    "coco": Writer(coco_writer.write, ".json", "application/json"),
    "coco-results": Writer(coco_writer.write_results, ".json", "application/json"),
    "dlib": Writer(dlib.write, ".xml", "application/xml"),
    "yolo": Writer(yolo_archive.write, ".zip", "application/zip"),
    "deeplabcut": Writer(deeplabcut.write, ".csv", "text/csv"),
    "measurements": Writer(measurements.write, ".csv", "text/csv"),
}
