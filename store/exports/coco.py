"""Writes COCO keypoints: a whole file, or the list of results that pycocotools' `loadRes` takes."""

import json
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, TextIO

import numpy as np

from models.arrays import Floats
from models.shapes.scales import known
from store.formats.coco import HIDDEN, VISIBLE
from store.formats.predictions import RESULTS_MARK
from store.results.table import Row, Table

Entry = dict[str, Any]


def write(table: Table, file: TextIO) -> None:
    rows = list(table.rows)
    info = {"description": RESULTS_MARK} if table.predicted else {}
    number = {name: place for place, name in enumerate(table.landmarks, 1)}
    shape = {"keypoints": table.landmarks, "skeleton": [[number[a], number[b]] for a, b in table.skeleton]}
    file.write(f'{{"info": {json.dumps(info)},\n"categories": ')
    _write_list((category | shape for category in _categories(table, rows)), file)
    file.write(',\n"annotations": ')
    _write_list(_annotations(table, rows), file)
    file.write(',\n"images": ')
    _write_list((_image(*each) for each in zip(rows, _image_ids(rows), strict=True)), file)
    file.write("}\n")


def write_results(table: Table, file: TextIO) -> None:
    """The ids are those of the data set's own COCO export. A label, or a correction, scores 1."""
    wanted = ("image_id", "category_id", "keypoints", "score", "keypoint_scores", *["bbox"] * table.boxed)
    entries = _annotations(table, list(table.rows))
    _write_list(
        ({"score": 1.0} | {key: each[key] for key in wanted if key in each} for each in entries), file
    )
    file.write("\n")


def _write_list(entries: Iterable[Entry], file: TextIO) -> None:
    file.write("[")
    file.writelines(f"{',' * bool(place)}\n{json.dumps(entry)}" for place, entry in enumerate(entries))
    file.write("]")


def _kept(row: Row, index: int) -> Entry:
    """What a COCO file said of the object."""
    return json.loads(row.specimens[index].coco or "{}") if index < len(row.specimens) else {}


def _all_kept(row: Row) -> list[Entry]:
    return [_kept(row, index) for index in range(len(row.specimens))]


def _categories(table: Table, rows: list[Row]) -> list[Entry]:
    kept = {
        each["category"]["id"]: each["category"]
        for row in rows
        for each in _all_kept(row)
        if "category" in each
    }
    return list(kept.values()) or [{"id": 1, "name": table.kind or "object", "supercategory": "object"}]


def _image_ids(rows: list[Row]) -> list[Any]:
    return _unique([next((each["image_id"] for each in _all_kept(row) if each), None) for row in rows])


def _unique(kept: list[Any]) -> list[Any]:
    """New numbers stand in for ids that are lacking, or that two files both used."""
    unclaimed = set(kept) - {None}
    new = count(max((key for key in unclaimed if isinstance(key, int)), default=0) + 1)
    ids = []
    for key in kept:
        ids.append(key if key in unclaimed else next(new))
        unclaimed.discard(key)
    return ids


def _image(row: Row, key: Any) -> Entry:
    image: Entry = {"id": key, "file_name": row.image, "width": row.width, "height": row.height}
    if scale := known(row.scales[0]):
        image |= {"scale": scale.per_pixel, "unit": scale.unit}
    if row.pixel_aspect != 1:
        image["pixel_aspect"] = row.pixel_aspect
    return image | {name: value for name, value in (("group", row.group), ("empty", row.negative)) if value}


def _annotations(table: Table, rows: list[Row]) -> Iterator[Entry]:
    usual = _categories(table, rows)[0]
    objects = [
        (row, image_id, index, _kept(row, index))
        for row, image_id in zip(rows, _image_ids(rows), strict=True)
        for index in row.marked()
    ]
    for (row, image_id, index, kept), key in zip(
        objects, _unique([kept.get("id") for *_, kept in objects]), strict=True
    ):
        entry = {"id": key, "image_id": image_id, "category_id": kept.get("category", usual)["id"]}
        entry |= _geometry(row.objects[index], row.outline(index), kept.get("hidden", []))
        if individual := row.individual(index):
            entry["individual"] = individual
        if row.confidences:
            entry["score"] = row.confidences[index]
        if row.point_confidences is not None:
            entry["keypoint_scores"] = np.nan_to_num(row.point_confidences[index]).tolist()
        yield entry


def _geometry(points: Floats, outline: Floats, hidden: list[list[float]]) -> Entry:
    width, height = np.ptp(outline, axis=0).round(6).tolist()
    triples = (
        (x, y, HIDDEN if [x, y] in hidden else VISIBLE) if x == x else (0, 0, 0) for x, y in points.tolist()
    )
    return {
        "keypoints": [number for triple in triples for number in triple],
        "num_keypoints": int(np.isfinite(points[:, 0]).sum()),
        "bbox": [*outline.min(axis=0).tolist(), width, height],
        "area": round(width * height, 3),
        "iscrowd": 0,
    }
