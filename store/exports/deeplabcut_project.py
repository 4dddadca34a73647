"""A ZIP of a DeepLabCut project: config.yaml, and in labeled-data/ the marked images with their labels."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, TextIO

import yaml

from runtime.errors import Conflict
from store.exports.deeplabcut import Block, Sheet
from store.exports.packing import picture_of
from store.formats.deeplabcut import SCORER
from store.formats.predictions import RESULTS_MARK
from store.results.table import Row, Table

_SETTINGS = {  # those of a new project that its tools read
    **{"Task": "landmarks", "scorer": SCORER, "date": "Jan1", "project_path": ".", "engine": "pytorch"},
    **{"start": 0, "stop": 1, "numframes2pick": 20, "TrainingFraction": [0.95], "iteration": 0},
    **{"default_net_type": "resnet_50", "default_augmenter": "default", "snapshotindex": -1},
    **{"detector_snapshotindex": -1, "batch_size": 8, "detector_batch_size": 1, "cropping": False},
    **{"x1": 0, "x2": 640, "y1": 0, "y2": 480, "corner2move2": [50, 50], "move2corner": True},
    **{"skeleton_color": "black", "pcutoff": 0.6, "dotsize": 12, "alphavalue": 0.7, "colormap": "rainbow"},
}


def write(table: Table, file: TextIO) -> None:
    """Images without an object come last, since pandas takes an empty first row for part of the header."""
    rows = sorted(
        (row for row in table.rows if row.marked() or row.negative), key=lambda row: not row.marked()
    )
    with zipfile.ZipFile(file.buffer, "w") as archive:
        archive.comment = RESULTS_MARK.encode() * table.predicted
        if not (packed := list(_pack(rows, archive))):
            raise Conflict(
                "A DeepLabCut project needs marked images, and there are none.", code="nothing_marked"
            )
        sheet = Sheet.of(replace(table, rows=packed, predicted=False, folder=""))
        blocks: dict[str, list[Block]] = defaultdict(list)
        sizes = {}
        for row, block in zip(packed, sheet.blocks, strict=True):
            blocks[folder := row.image.split("/")[1]].append(block)
            sizes[folder] = row.width, row.height
        for folder, own in blocks.items():
            stem, part = f"labeled-data/{folder}/CollectedData_{SCORER}", replace(sheet, blocks=own)
            with io.TextIOWrapper(archive.open(f"{stem}.csv", "w"), "utf-8", newline="") as text:
                part.write_csv(text)
            with archive.open(f"{stem}.h5", "w") as binary:
                part.write_hdf5(binary)
        archive.writestr(
            "config.yaml", yaml.safe_dump(_config(table, sheet, sizes), sort_keys=False, allow_unicode=True)
        )
        for empty in ("videos", "training-datasets", "dlc-models"):
            archive.mkdir(empty)


def _pack(rows: list[Row], archive: zipfile.ZipFile) -> Iterator[Row]:
    """Each under its path in the project, where every image lies one folder deep."""
    taken: set[str] = set()
    for row in rows:
        if picture := picture_of(row, turns_jpegs=False):
            stem = _stem(row)
            while (stem + picture[0]).casefold() in taken:
                stem += "_"
            taken.add((name := stem + picture[0]).casefold())
            archive.writestr(name, picture[1])
            yield replace(row, image=name)


def _stem(row: Row) -> str:
    if row.frame_of:
        video, frame = row.frame_of
        return f"labeled-data/{'-'.join(PurePosixPath(video).with_suffix('').parts)}/img{frame:06}"
    path = PurePosixPath(row.image)
    folders = path.parent.parts[-1:] if "labeled-data" in path.parts[-3:-2] else path.parent.parts
    return f"labeled-data/{'-'.join(folders) or 'images'}/{path.stem}"


def _config(table: Table, sheet: Sheet, sizes: dict[str, tuple[int, int]]) -> dict[str, Any]:
    videos = {
        f"videos/{name}.mp4": {"crop": f"0, {width}, 0, {height}"} for name, (width, height) in sizes.items()
    }
    config = _SETTINGS | {"video_sets": videos, "skeleton": list(map(list, table.skeleton))}
    if "individuals" not in sheet.levels:
        return config | {"multianimalproject": False, "bodyparts": list(table.landmarks)}
    return config | {
        "multianimalproject": True,
        "identity": bool(table.individuals),
        "individuals": list(dict.fromkeys(sheet.levels["individuals"])),
        "multianimalbodyparts": list(table.landmarks),
        "uniquebodyparts": [],
        "bodyparts": "MULTI!",
        "default_track_method": "ellipse",
    }
