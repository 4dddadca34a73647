"""SLEAP's .slp. Labels and corrections are its user's instances, and a model's answers predicted ones."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from store.exports.individuals import names_of_tracks
from store.exports.packing import through_a_path
from store.results.table import Row, Table

_FORMAT = 1.2  # the oldest that has pixel centres at whole numbers, and a tracking score
_POINT = [("x", "<f8"), ("y", "<f8"), ("visible", "?"), ("complete", "?")]
_TYPES = {
    "points": _POINT,
    "pred_points": [*_POINT, ("score", "<f8")],
    "instances": [
        *[("instance_id", "<i8"), ("instance_type", "u1"), ("frame_id", "<u8"), ("skeleton", "<u4")],
        *[("track", "<i4"), ("from_predicted", "<i8"), ("score", "<f4")],
        *[("point_id_start", "<u8"), ("point_id_end", "<u8"), ("tracking_score", "<f4")],
    ],
    "frames": [
        *[("frame_id", "<u8"), ("video", "<u4"), ("frame_idx", "<u8")],
        *[("instance_id_start", "<u8"), ("instance_id_end", "<u8")],
    ],
    "negative_frames": [("video_id", "<u4"), ("frame_idx", "<u8")],
}
_LINE, _SYMMETRY = 1, 2


class _Frame(NamedTuple):
    video: int
    number: int
    row: Row
    tracks: Sequence[int]  # of its objects; -1 for none


@dataclass
class _Tables:
    """Each as a list of rows, or for points, of arrays."""

    parts: dict[str, list[Any]] = field(default_factory=lambda: {name: [] for name in _TYPES})

    def add(self, frame: _Frame) -> None:
        row, instances, frames = frame.row, self.parts["instances"], self.parts["frames"]
        first, is_predicted = len(instances), bool(row.confidences)
        for index in row.marked():
            points, (score, *scores) = row.objects[index], row.all_confidences(index)
            earlier = self.parts["pred_points" if is_predicted else "points"]
            span = len(earlier) * len(points), (len(earlier) + 1) * len(points)
            instances.append(
                (len(instances), is_predicted, len(frames), 0, frame.tracks[index], -1, score, *span, 0)
            )
            earlier.append(np.column_stack([points, scores]))
        if row.negative:
            self.parts["negative_frames"].append((frame.video, frame.number))
        if row.negative or len(instances) > first:
            frames.append((len(frames), frame.video, frame.number, first, len(instances)))

    def arrays(self) -> Iterator[tuple[str, NDArray[Any]]]:
        for name, parts in self.parts.items():
            if name.endswith("points"):
                x, y, score = np.concatenate([np.empty((0, 3)), *parts]).T
                columns = [x, y, np.isfinite(x), np.isfinite(x) & (name == "points"), np.nan_to_num(score)]
                yield name, np.rec.fromarrays(columns[: len(_TYPES[name])], np.dtype(_TYPES[name]))
            else:
                yield name, np.array(parts, _TYPES[name])


def write(table: Table, file: TextIO) -> None:
    import h5py

    videos, tracks, frames = _of_a_video(table) if table.videos else _of_images(table)
    tables = _Tables()
    for frame in frames:
        tables.add(frame)
    with through_a_path(file.buffer, ".slp") as path, h5py.File(path, "w") as root:
        root.create_group("metadata").attrs.update(
            format_id=_FORMAT, json=np.bytes_(json.dumps(_metadata(table)))
        )
        for name, entries in (
            ("videos", videos),
            ("tracks", [[0, each] for each in tracks]),
            ("suggestions", []),
        ):
            root[f"{name}_json"] = np.array(list(map(json.dumps, entries)), "S")
        for name, array in tables.arrays():
            root[name] = array


def _of_a_video(table: Table) -> tuple[list[Any], list[str], Iterator[_Frame]]:
    record = table.videos[0].record
    frames = (
        _Frame(0, row.moment.frame, row, [n - 1 for n in row.moment.tracks])
        for row in table.rows
        if row.moment
    )
    return (
        [_video(record.name, (record.frames, record.height, record.width, 3))],
        names_of_tracks(table),
        frames,
    )


def _of_images(table: Table) -> tuple[list[Any], list[str], Iterator[_Frame]]:
    """A picked frame points at its video. Other images of one size make a video of stills."""
    by_source: dict[str | tuple[int, int], list[Row]] = defaultdict(list)
    for row in (row for row in table.rows if row.width):
        by_source[row.frame_of[0] if row.frame_of else (row.height, row.width)].append(row)
    named = (
        row.individual(n) for rows in by_source.values() for row in rows for n in range(len(row.objects))
    )
    tracks = {
        name: place for place, name in enumerate(dict.fromkeys(filter(None, (*table.individuals, *named))))
    }
    videos = [
        _video(source)
        if isinstance(source, str)
        else _video([row.image for row in rows], (len(rows), *source, 3))
        for source, rows in by_source.items()
    ]
    frames = (
        _Frame(
            video,
            row.frame_of[1] if row.frame_of else place,
            row,
            [tracks.get(row.individual(n), -1) for n in range(len(row.objects))],
        )
        for video, rows in enumerate(by_source.values())
        for place, row in enumerate(rows)
    )
    return videos, list(tracks), frames


def _video(path: str | list[str], shape: tuple[int, ...] | None = None) -> dict[str, Any]:
    backend: dict[str, Any] = (
        {"filename": path, "dataset": "", "input_format": "", "bgr": True}
        if isinstance(path, str)
        else {"filename": path[0], "filenames": path}
    )
    return {"filename": path, "backend": backend | ({"shape": shape} if shape else {})}


def _metadata(table: Table) -> dict[str, Any]:
    """A link's type is spelled out once, and afterwards called by the order in which it first appeared."""
    kinds: list[int] = []
    links = []
    for kind, pairs in ((_LINE, table.skeleton), (_SYMMETRY, table.twins)):
        for place, (source, target) in enumerate(pairs):
            kinds += [kind] * (place == 0)
            spelled = {"py/reduce": [{"py/type": "sleap.skeleton.EdgeType"}, {"py/tuple": [kind]}]}
            ends = {"source": table.landmarks.index(source), "target": table.landmarks.index(target)}
            order = {"edge_insert_idx": place} if kind == _LINE else {}
            links.append(order | ends | {"key": 0, "type": {"py/id": len(kinds)} if place else spelled})
    skeleton = {
        "directed": True,
        "multigraph": True,
        "graph": {"name": table.kind or "Skeleton-0", "num_edges_inserted": len(table.skeleton)},
        "links": links,
        "nodes": [{"id": number} for number in range(len(table.landmarks))],
    }
    nodes = [{"name": name, "weight": 1.0} for name in table.landmarks]
    rest: dict[str, Any] = {
        "videos": [],
        "tracks": [],
        "suggestions": [],
        "negative_anchors": {},
        "provenance": {},
    }
    return {"version": "2.0.0", "skeletons": [skeleton], "nodes": nodes, **rest}
