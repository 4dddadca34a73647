"""What a SLEAP file holds. sleap-io is not used, since it opens the paths and addresses that a file names."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.arrays import Floats
from store.formats.hdf5 import Hdf5, as_str
from store.formats.records import Unreadable
from store.image_names import tidy

_LINE, _SYMMETRY = 1, 2  # the types of a skeleton's links
_PIXEL_CENTRES, _RGB_BY_DEFAULT, _TOO_NEW = 1.1, 1.4, 3  # numbers of the format


class Skeleton(NamedTuple):
    name: str
    nodes: tuple[str, ...]
    lines: tuple[tuple[str, str], ...]
    symmetries: tuple[tuple[str, str], ...]


class Footage(NamedTuple):
    """One of the file's videos."""

    path: str  # on the machine where it was marked
    stills: tuple[str, ...]  # its frames' own paths, if it is a list of images
    size: tuple[int, int] | None
    packed: str  # where in this file its frames are, if it is a package
    origin: tuple[float, float]  # of the crop that points are measured in


class Instance(NamedTuple):
    skeleton: Skeleton
    track: str  # empty for none
    points: Floats  # (nodes, 2), NaN where missing or hidden
    scores: Floats | None  # (nodes,) of a prediction; None for a person's


@dataclass(frozen=True)
class SleapFile:
    file: Hdf5

    @classmethod
    def of(cls, file: Hdf5) -> "SleapFile | None":
        if not (file.has("metadata") and file.has("videos_json")):
            return None
        if (sleap := cls(file)).format >= _TOO_NEW:
            raise Unreadable(f"it is in SLEAP's format {sleap.format:g}, which is newer than this release.")
        return sleap

    @cached_property
    def format(self) -> float:
        return float(self.file.attribute("metadata", "format_id", 1))

    @cached_property
    def skeletons(self) -> list[Skeleton]:
        described = json.loads(self.file.text("metadata", "json"))
        names = [str(node["name"]).strip() for node in described["nodes"]]
        return [_skeleton(each.get("nx_graph", each), names) for each in described["skeletons"]]

    @cached_property
    def tracks(self) -> list[str]:
        return [str(each[1]).strip() for each in self._json_rows("tracks_json")]

    @cached_property
    def videos(self) -> list[Footage]:
        crops = self._json("video_crops") if self.file.has("video_crops") else []
        origins = {each["video"]: tuple(each["crop"][:2]) for each in crops}
        described = enumerate(self._json_rows("videos_json"))
        return [self._footage(each, origins.get(number, (0, 0))) for number, each in described]

    def frames(self, *, predicted: bool = False) -> dict[tuple[int, int], range]:
        """The `instance`s of each marked (video, frame), and with `predicted`, of the others too."""
        by_hand = np.r_[0, np.cumsum(self._instances["instance_type"] == 0)].tolist()
        table = self._table("frames")
        columns = (
            table[name].astype(int).tolist()
            for name in ("video", "frame_idx", "instance_id_start", "instance_id_end")
        )
        return {
            (self._video_number(video), frame): range(start, stop)
            for video, frame, start, stop in zip(*columns, strict=True)
            if predicted or by_hand[stop] > by_hand[start]
        }

    def empty_frames(self) -> list[tuple[int, int]]:
        """Those that a person has said show no animal."""
        rows = self._table("negative_frames") if self.file.has("negative_frames") else ()
        return [(self._video_number(int(row["video_id"])), int(row["frame_idx"])) for row in rows]

    def is_predicted(self, number: int) -> bool:
        return bool(self._instances["instance_type"][number])

    def instance(self, number: int) -> Instance:
        row, is_predicted = self._instances[number], self.is_predicted(number)
        skeleton, track = self.skeletons[int(row["skeleton"])], int(row["track"])
        table = self._predicted_points if is_predicted else self._points
        rows = table[int(row["point_id_start"]) : int(row["point_id_end"])]
        if len(rows) != len(skeleton.nodes):
            raise Unreadable(
                f"instance {number} has {len(rows)} points, and its skeleton {len(skeleton.nodes)}."
            )
        points = np.column_stack([rows["x"], rows["y"]]).astype(float) - 0.5 * (self.format < _PIXEL_CENTRES)
        points[(rows["visible"] == 0) | np.isnan(points).any(axis=1)] = np.nan
        scores = rows["score"].astype(float) if is_predicted else None
        return Instance(skeleton, self.tracks[track] if track >= 0 else "", points, scores)

    def prediction_count(self) -> int:
        return int(np.count_nonzero(self._instances["instance_type"]))

    def packed_rows(self, video: Footage) -> dict[int, int]:
        """The row of `video.packed` that holds each frame."""
        numbers = f"{video.packed.rpartition('/')[0]}/frame_numbers"
        frames = (
            self.file.array(numbers).astype(int).tolist() if video.packed and self.file.has(numbers) else []
        )
        return {frame: row for row, frame in enumerate(frames)}

    def has_swapped_colours(self, video: Footage) -> bool:
        """OpenCV was given red, green and blue, and took them for blue, green and red."""
        order = self.file.text(video.packed, "channel_order")
        return order == "BGR" if order else self.format < _RGB_BY_DEFAULT

    def _footage(self, described: dict[str, Any], origin: tuple[float, float]) -> Footage:
        backend = described["backend"]
        packed = backend["dataset"] if backend.get("filename") == "." else ""
        if packed and self.file.has(source := f"{packed.rpartition('/')[0]}/source_video"):
            text = self.file.text(source, "json")
            described = json.loads(text) if text else self._json(f"{source}/json")
        while described.get("source_video"):  # it was marked in a package that was made from another file
            described = described["source_video"]
        original = described["backend"]
        path = original.get("filename") or described.get("filename", "")
        stills = original.get("filenames") or (path if isinstance(path, list) else ())
        name = "" if stills else tidy(path) or packed.partition("/")[0]
        shape = backend.get("shape") if origin == (0, 0) else None
        size = (int(shape[2]), int(shape[1])) if shape and not stills else None
        return Footage(name, tuple(map(tidy, stills)), size, packed, origin)

    def _video_number(self, key: int) -> int:
        return self._packed_keys.get(key, key)

    @cached_property
    def _packed_keys(self) -> dict[int, int]:
        """A package that has lost videos still calls the others by their old numbers, as `video7`."""
        groups = (video.packed.partition("/")[0].removeprefix("video") for video in self.videos)
        keys = {int(key): number for number, key in enumerate(groups) if key.isdecimal()}
        used = set(self._table("frames")["video"].astype(int).tolist())
        return {} if used == set(range(len(self.videos))) or not used <= keys.keys() else keys

    @cached_property
    def _instances(self) -> NDArray[Any]:
        return self._table("instances")

    @cached_property
    def _points(self) -> NDArray[Any]:
        return self._table("points")

    @cached_property
    def _predicted_points(self) -> NDArray[Any]:
        return self._table("pred_points")

    def _table(self, path: str) -> NDArray[Any]:
        """SLEAP's tools for the browser write a plain matrix, and the names of its columns beside it."""
        if (rows := self.file.array(path)).dtype.names:
            return rows
        names = json.loads(self.file.text(path, "field_names"))
        return np.rec.fromarrays(list(rows.reshape(-1, len(names)).T), names=names)

    def _json(self, path: str) -> Any:
        return json.loads(as_str(self.file.array(path).item()))

    def _json_rows(self, path: str) -> list[Any]:
        return [json.loads(each) for each in self.file.array(path).tolist()] if self.file.has(path) else []


def _skeleton(described: dict[str, Any], names: list[str]) -> Skeleton:
    """A link's type is spelled out once, and afterwards called by the order in which it first appeared."""
    types: list[int] = []
    links: dict[int, list[tuple[str, str]]] = {_LINE: [], _SYMMETRY: []}
    for link in described["links"]:
        if "py/reduce" in link["type"]:
            types.append(kind := link["type"]["py/reduce"][1]["py/tuple"][0])
        else:
            kind = dict(enumerate(types, 1)).get(link["type"]["py/id"], link["type"]["py/id"])
        links.get(kind, []).append((names[link["source"]], names[link["target"]]))
    nodes = tuple(names[node["id"]] for node in described["nodes"])
    return Skeleton(
        str(described["graph"]["name"] or ""), nodes, tuple(links[_LINE]), tuple(links[_SYMMETRY])
    )
