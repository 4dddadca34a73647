"""The formats that we export."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TextIO

from store.formats import coco, dlib, table, tps
from store.formats.records import Table

ExportFormat = Literal["csv", "tps", "coco", "dlib"]


class Writer(NamedTuple):
    write: Callable[[Table, TextIO], None]
    extension: str
    media_type: str


WRITERS: dict[ExportFormat, Writer] = {
    "csv": Writer(table.write, ".csv", "text/csv"),
    "tps": Writer(tps.write, ".tps", "text/plain"),
    "coco": Writer(coco.write, ".json", "application/json"),
    "dlib": Writer(dlib.write, ".xml", "application/xml"),
}
