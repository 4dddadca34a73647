"""DeepLabCut's table, as CSV or HDF5: a row an image, or as in its analysis of a video, a row a frame."""

import csv
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Self, TextIO

import numpy as np

from models.arrays import Floats
from store.exports.extras import blanked
from store.exports.individuals import names_of_tracks, places_of_objects
from store.exports.packing import through_a_path
from store.formats.deeplabcut import SCORER
from store.formats.sheets import as_text_cell
from store.results.table import Row, Table

_PYTABLES = threading.Lock()  # it is not safe for threads
_FRAMES = re.compile(r"(?:^|/)(labeled-data/[^/]+/[^/]+)$")

Block = tuple[Sequence[str] | range, Floats]  # the rows' titles, and (rows, individuals, landmarks, coords)


@dataclass(frozen=True)
class Sheet:
    levels: dict[str, list[str]]  # the header rows, each with a title for every column
    blocks: Iterable[Block]

    @classmethod
    def of(cls, table: Table) -> Self:
        coords = ["x", "y", "likelihood"][: 2 + table.predicted]
        if table.videos:
            individuals = names_of_tracks(table)
            blocks = _frames(table, len(individuals))
        else:
            individuals, places = places_of_objects(table, rows := list(table.rows))
            blocks = (
                _image(table, row, each, len(individuals)) for row, each in zip(rows, places, strict=True)
            )
        columns = [
            (SCORER, who, name, coord) for who in individuals for name in table.landmarks for coord in coords
        ]
        titles = ("scorer", "individuals", "bodyparts", "coords")
        levels = {title: [column[level] for column in columns] for level, title in enumerate(titles)}
        if individuals == ["individual1"]:
            del levels["individuals"]
        return cls(levels, blocks)

    def write_csv(self, file: TextIO) -> None:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([title, *map(as_text_cell, names)] for title, names in self.levels.items())
        for titles, values in self.blocks:
            lines = zip(titles, values.reshape(len(titles), -1).tolist(), strict=True)
            writer.writerows([as_text_cell(str(title)), *blanked(line)] for title, line in lines)

    def write_hdf5(self, file: IO[bytes]) -> None:
        """As pandas stores it. Images are indexed by their folders and name where all lie in a project."""
        import pandas as pd

        warnings.filterwarnings("ignore", "serializing objects with pickle")  # as the format has its titles

        blocks = list(self.blocks)
        columns = pd.MultiIndex.from_arrays(list(self.levels.values()), names=list(self.levels))
        titles = [title for titles, _ in blocks for title in titles]
        values = np.concatenate(
            [np.empty((0, len(columns))), *(each.reshape(len(each), -1) for _, each in blocks)]
        )
        paths = [str(title).split("/") for title in titles]
        index = pd.MultiIndex.from_tuples(paths) if {len(each) for each in paths} == {3} else titles
        with _PYTABLES, through_a_path(file, ".h5") as path:
            pd.DataFrame(values, index, columns).to_hdf(path, key="df_with_missing", mode="w")


def write(table: Table, file: TextIO) -> None:
    Sheet.of(table).write_csv(file)


def write_hdf5(table: Table, file: TextIO) -> None:
    Sheet.of(table).write_hdf5(file.buffer)


def _blank(rows: int, individuals: int, table: Table) -> Floats:
    values = np.zeros((rows, individuals, len(table.landmarks), 2 + table.predicted))
    values[..., :2] = np.nan
    return values


def _image(table: Table, row: Row, places: list[int], individuals: int) -> Block:
    values = _blank(1, individuals, table)
    values[0, places, :, :2] = row.objects
    if table.predicted:  # DeepLabCut's tools drop a point without a likelihood, so a correction has 1
        likelihoods = 1 if row.point_confidences is None else row.point_confidences
        values[0, places, :, 2] = np.where(np.isfinite(row.objects[..., 0]), likelihoods, 0)
    in_project = _FRAMES.search(table.folder + row.image)
    return [in_project[1] if in_project else row.image], values


def _frames(table: Table, individuals: int) -> Iterator[Block]:
    """There is no column of times, so a frame that the camera dropped keeps an empty row."""
    (video,) = table.videos
    slots, written = video.slots(), 0
    for frames in video:
        rows = slots[frames.start : frames.start + len(frames.times)] - written
        values = _blank(rows[-1] + 1, individuals, table)
        values[rows, : video.count] = np.concatenate(
            [video.points(frames), video.likelihoods(frames)[..., None]], axis=3
        )
        yield range(written, written := written + len(values)), values
