"""Recognises the labels in an HDF5 file, SLEAP's or DeepLabCut's. These functions run in a `Sandbox`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from store.formats import deeplabcut, sleap
from store.formats.checks import checked
from store.formats.hdf5 import open_hdf5
from store.formats.limits import Limits
from store.formats.pandas_tables import PandasTable
from store.formats.records import Annotations, Unreadable
from store.formats.sheets import Sheet, as_text_cell
from store.formats.sleap_file import SleapFile

_HEADERS = {3: ("scorer", "bodyparts", "coords"), 4: ("scorer", "individuals", "bodyparts", "coords")}


class Found(NamedTuple):
    annotations: Annotations | None = None
    packed: Sequence[sleap.Packed] = ()
    holds_predictions: bool = False


def read_labels(path: Path, limits: Limits, most_bytes: int, most_frames: int, *, predictions: bool) -> Found:
    """A table of DeepLabCut's with likelihoods is read only if `predictions` are wanted."""
    with open_hdf5(path, most_bytes) as file:
        if project := SleapFile.of(file):
            annotations, packed = sleap.read(project, limits, most_frames)
            return Found(checked(annotations, limits.landmarks), packed)
        table = PandasTable.first_in(file)
        axes = {title[-1] for title in table.columns if len(title) in _HEADERS} if table else set()
        if not table or not {"x", "y"} <= axes:
            return Found()
        if "z" in axes or ("likelihood" in axes and not predictions):
            return Found(holds_predictions=True)
        annotations = checked(deeplabcut.read(_as_sheet(table, limits), limits), limits.landmarks)
        return Found(annotations, holds_predictions="likelihood" in axes)


def read_picture(path: Path, picture: sleap.Packed, most_bytes: int) -> NDArray[Any]:
    """The bytes of an image file, or else its pixels (height, width, channels)."""
    with open_hdf5(path, most_bytes) as file:
        return file.array(picture.path, picture.row)


def _as_sheet(table: PandasTable, limits: Limits) -> Sheet:
    """As its CSV would be."""
    index = table.index()
    if index and all(len(title) == 1 and title[0].isdecimal() for title in index):
        raise Unreadable("these are tracks in a video. To mark a frame, add it to a data set.")
    limits.check_images(len(index))
    header, *titles = (
        [name, *map(as_text_cell, level)]
        for name, level in zip(_HEADERS[len(table.columns[0])], zip(*table.columns, strict=True), strict=True)
    )
    values = table.values().tolist() if index else []
    rows = [
        (f"row {n}", [as_text_cell("/".join(path)), *map(repr, row)])
        for n, (path, row) in enumerate(zip(index, values, strict=True), 1)
    ]
    return Sheet(header, "its columns", iter([*(("its columns", row) for row in titles), *rows]), False)
