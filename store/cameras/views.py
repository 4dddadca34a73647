"""One camera's tracks on disk: first the objects as they come, and then a row for each frame."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from models.arrays import Floats, Indices
from runtime.errors import TooLarge
from store.cameras.rows import RowFile
from store.formats.records import Unreadable
from store.formats.track_files import Sighted, TrackFile
from store.wording import natural_key

MOST_TRACKS = 64  # at one time
_KEPT_APART = 16  # tracks. Where there are more, a track takes over from one of its name that has ended.
_NAMELESS = re.compile(r"(track|individual|animal)[_ ]?\d+")
_UNTRACKED = "\0"


class Track(BaseModel):
    label: str
    individual: str = ""
    first: int
    last: int


class Gathered(BaseModel):
    """What is known of a view once all its objects have been read."""

    name: str  # of the file or video, for messages
    landmarks: tuple[str, ...]
    skeleton: tuple[tuple[str, str], ...]
    size: tuple[int, int] | None
    photos: list[str] = []  # which the moments count, if they are no frames
    tracks: list[Track] = []
    objects: int = 0
    first: int = 2**62
    last: int = -1

    def objects_in(self, path: Path) -> RowFile:
        fields = [("moment", "<i8"), ("track", "<i4"), ("time", "<f8")]
        return RowFile(path, np.dtype([*fields, ("points", "<f4", (len(self.landmarks), 3))]))


def gather(source: TrackFile, name: str, path: Path, least_confidence: float | None) -> Gathered:
    """Write the objects to `path`. Points of less confidence are missing."""
    view = Gathered(name=name, landmarks=source.landmarks, skeleton=source.skeleton, size=source.size)
    least = source.least_confidence if least_confidence is None else least_confidence
    objects, photos, numbers, so_far = (
        view.objects_in(path),
        dict[str, int](),
        dict[str, int](),
        Counter[int](),
    )
    path.write_bytes(b"")
    for piece in source.pieces:
        rows = np.empty(len(piece.points), objects.layout)
        rows["moment"] = [
            photos.setdefault(at, len(photos)) if isinstance(at, str) else at for at in piece.moments
        ]
        rows["time"], rows["points"] = np.nan if piece.times is None else piece.times, _cleaned(piece, least)
        rows["track"] = -1
        for index in np.flatnonzero(np.isfinite(rows["points"][..., 0]).any(axis=1)).tolist():
            moment, label = int(rows["moment"][index]), piece.tracks[index]
            if not label:
                so_far = so_far if photos or moment in so_far else Counter()
                so_far[moment] += 1
                label = f"{_UNTRACKED}{so_far[moment]}"
            rows["track"][index] = number = numbers.setdefault(label, len(numbers))
            if number == len(view.tracks):
                who = piece.individuals[index] if piece.individuals else ""
                who = "" if _NAMELESS.fullmatch(who) else who
                view.tracks.append(Track(label=label, individual=who, first=moment, last=moment))
            track = view.tracks[number]
            if not track.first <= moment <= track.last:
                vars(track).update(first=min(track.first, moment), last=max(track.last, moment))
        objects.append(rows)
        view.objects += len(rows)
        view.first = int(rows["moment"].min(initial=view.first))
        view.last = int(rows["moment"].max(initial=view.last))
    if not view.tracks:
        raise Unreadable(
            "it holds no point" + (f" with a confidence of {least:g} or more." if least else ".")
        )
    view.photos = list(photos)
    return view


def _cleaned(piece: Sighted, least: float) -> Floats:
    with np.errstate(over="ignore"):
        points = piece.points.astype(np.float32)
    points[..., 2] = np.nan_to_num(points[..., 2], nan=1, posinf=1, neginf=0).clip(0)
    points[~np.isfinite(points).all(axis=2) | (points[..., 2] < least)] = np.nan
    return points


@dataclass(frozen=True)
class StoredView:
    """A `View` for triangulating."""

    frames: RowFile
    tracks: Sequence[Track]  # the first of each column

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return len(self.frames), *self.frames.layout["points"].shape

    def __getitem__(self, frames: slice, /) -> Floats:
        return self.frames.read(frames.start, frames.stop)["points"]


def arrange(
    view: Gathered, source: Path, target: Path, landmarks: Sequence[str], rows: Indices | int
) -> StoredView:
    """`rows` is the row of each photo, or the frame of the first row."""
    columns, firsts = _columns(view)
    order = [view.landmarks.index(name) for name in landmarks]
    fields = [("listed", "?"), ("time", "<f8"), ("points", "<f4", (len(firsts), len(landmarks), 3))]
    frames = RowFile(target, np.dtype(fields))
    blank = np.zeros(frames.step, frames.layout)
    blank["time"] = blank["points"] = np.nan
    count = 1 + (view.last - rows if isinstance(rows, int) else int(rows.max()))
    for start in range(0, count, frames.step):
        frames.append(blank[: count - start])
    for piece in view.objects_in(source).pieces():
        places = piece["moment"] - rows if isinstance(rows, int) else rows[piece["moment"]]
        for start in (np.unique(places // frames.step) * frames.step).tolist():
            inside, held = (
                (places >= start) & (places < start + frames.step),
                frames.read(start, start + frames.step),
            )
            objects, at = piece[inside], places[inside] - start
            held["listed"][at], held["time"][at] = True, objects["time"]
            objects, at = objects[objects["track"] >= 0], at[objects["track"] >= 0]
            cells = at, columns[objects["track"]]
            taken = np.isfinite(held["points"][..., 0]).any(axis=2).astype(int)
            np.add.at(taken, cells, 1)
            if (twice := taken[cells] > 1).any():
                raise _twice(view, int(objects["moment"][twice][0]))
            held["points"][cells] = objects["points"][:, order]
            frames.replace(start, held)
    return StoredView(frames, firsts)


def _columns(view: Gathered) -> tuple[Indices, list[Track]]:
    """Each track's column, and each column's first track."""
    tracks, packed = view.tracks, len(view.tracks) > _KEPT_APART and not view.photos
    columns, firsts, ends = np.zeros(len(tracks), int), list[Track](), list[int]()
    for index in sorted(
        range(len(tracks)), key=lambda n: (packed * tracks[n].first, natural_key(tracks[n].label))
    ):
        track = tracks[index]
        free = (
            n for n, end in enumerate(ends) if end < track.first and firsts[n].individual == track.individual
        )
        column = next(free, len(ends)) if packed else len(ends)
        if column == MOST_TRACKS:
            raise TooLarge(
                f"{view.name} has over {MOST_TRACKS} names, or tracks at a time: too many to triangulate."
            )
        if column == len(ends):
            firsts.append(track)
        ends[column : column + 1], columns[index] = [track.last], column
    return columns, firsts


def _twice(view: Gathered, moment: int) -> Unreadable:
    where = view.photos[moment] if view.photos else f"frame {moment}"
    return Unreadable(f"{view.name} has one track twice in {where}. Give each camera a file of one video.")
