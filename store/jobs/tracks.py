"""The results of a detect job on videos, which are cut into stretches of frames. In the job's folder:

videos/stretches.json          each chunk's video and frames
results/<chunk>.npz            every sighting, however faint, with its look; which frames could be read
results/<chunk>.json           written last, it marks the chunk done
results/<chunk>.tracks.npy     from the last step: each sighting's track, or 0 if it was no object

A video's first chunk also has `.roster.json` and `.edits.json`: see roster.py and track_edits.py.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from models.arrays import Floats, Indices, Mask
from models.detection import Box, Detection
from store.datasets.videos import VIDEOS, Video, find_video
from store.files import make_folder, move_into_place
from store.jobs.track_edits import TrackEdits

Sightings = NDArray[Any]  # of `sighting_type`
Status = Literal["found", "none", "unreadable", "corrected"]
PLAN = f"{VIDEOS}/stretches.json"
_RESULTS = "results"


class Stretch(NamedTuple):
    video: str
    start: int
    stop: int


class Plan(BaseModel):
    format: Literal[1] = 1
    stretches: list[Stretch]

    @classmethod
    def read(cls, job: Path) -> "Plan":
        return cls.model_validate_json((job / PLAN).read_bytes())


class _Done(BaseModel):
    landmarks: tuple[str, ...]


def sighting_type(landmarks: int) -> np.dtype[Any]:
    return np.dtype(
        [
            ("frame", "<i4"),
            ("run", "<i4"),  # shared by the stretch's sightings through which one object was followed
            ("confidence", "<f4"),
            ("mirrored", "?"),
            ("box", "<f4", 5),
            ("points", "<f4", (landmarks, 2)),
            ("point_confidences", "<f4", (landmarks,)),
            ("visible", "?", (landmarks,)),
        ]
    )


def as_sighting(frame: int, run: int, found: Detection) -> tuple[Any, ...]:
    pose = found.confidence, found.mirrored, astuple(found.box)
    return frame, run, *pose, found.points, found.point_confidences, found.visible


def as_detection(sighting: Any) -> Detection:
    _, _, confidence, mirrored, box, points, point_confidences, visible = sighting.tolist()
    return Detection(
        confidence, mirrored, Box(*box.tolist()), points.astype(float), point_confidences, visible
    )


@dataclass(frozen=True)
class Frames:
    """Successive frames of a video, with a column for each track."""

    start: int
    times: Floats  # (frames,) seconds
    read: Mask  # (frames,) false where damaged
    sightings: Sightings  # (frames, tracks)
    present: Mask  # (frames, tracks)
    corrected: Mask  # (frames,) labels have replaced the model's answer

    def objects(self, index: int) -> Iterator[tuple[int, Detection]]:
        """With their track numbers."""
        for column in np.flatnonzero(self.present[index]).tolist():
            yield column + 1, as_detection(self.sightings[index, column])

    def status(self, index: int) -> Status:
        if self.corrected[index]:
            return "corrected"
        return "unreadable" if not self.read[index] else "found" if self.present[index].any() else "none"

    def within(self, start: int, stop: int) -> "Frames":
        part = slice(max(0, start - self.start), stop - self.start)
        fields = self.times, self.read, self.sightings, self.present, self.corrected
        return Frames(self.start + part.start, *(each[part] for each in fields))


@dataclass(frozen=True)
class Chunk:
    job: Path
    index: int
    frames: range

    def write(self, landmarks: tuple[str, ...], sightings: Sightings, read: Mask, looks: Floats) -> None:
        make_folder(self.job / _RESULTS)
        draft = self.path("draft.npz")  # its writer holds the chunk's lock, and a retry writes over it
        np.savez(draft, sightings=sightings, read=read, looks=looks)
        move_into_place(draft, self.path("npz"))
        draft.write_text(_Done(landmarks=landmarks).model_dump_json(), "utf-8")
        move_into_place(draft, self.path("json"))

    def load(self) -> tuple[Sightings, Mask]:
        with np.load(self.path("npz")) as stored:
            return stored["sightings"], stored["read"]

    def looks(self) -> Floats:
        """(sightings, numbers). Release 0.2.0 kept no numbers."""
        with np.load(self.path("npz")) as stored:
            return stored["looks"] if "looks" in stored else np.zeros((len(stored["sightings"]), 0))

    def landmarks(self) -> tuple[str, ...]:
        return _Done.model_validate_json(self.path("json").read_bytes()).landmarks

    def write_tracks(self, tracks: Indices) -> None:
        np.save(draft := self.path("draft.npy"), tracks)
        move_into_place(draft, self.path("tracks.npy"))

    def tracks(self) -> Indices:
        return np.load(self.path("tracks.npy"))

    def path(self, suffix: str) -> Path:
        return self.job / _RESULTS / f"{self.index}.{suffix}"


@dataclass(frozen=True)
class Tracks:
    """Those of one video."""

    video: Video
    chunks: list[Chunk]

    @classmethod
    def of_job(cls, job: Path) -> dict[str, "Tracks"]:
        chunks: dict[str, list[Chunk]] = {}
        for index, (video, start, stop) in enumerate(Plan.read(job).stretches):
            chunks.setdefault(video, []).append(Chunk(job, index, range(start, stop)))
        return {video: cls(find_video(job, video), each) for video, each in chunks.items()}

    @cached_property
    def landmarks(self) -> tuple[str, ...]:
        return self.chunks[0].landmarks()

    @cached_property
    def edits(self) -> TrackEdits:
        return TrackEdits.read(self.chunks[0].path("edits.json"))

    @cached_property
    def count(self) -> int:
        """How many tracks there are; 1 if there is none, for tables to have columns."""
        return self.edits.count or max(int(chunk.tracks().max(initial=1)) for chunk in self.chunks)

    def frames(self, start: int, stop: int, columns: int) -> Frames:
        start, stop = (min(max(each, 0), self.video.record.frames) for each in (start, stop))
        read, shape = np.zeros(stop - start, bool), (stop - start, columns)
        table, present = np.zeros(shape, sighting_type(len(self.landmarks))), np.zeros(shape, bool)
        for chunk in self.chunks:
            if chunk.frames.start < stop and start < chunk.frames.stop:
                (sightings, readable), tracks = chunk.load(), chunk.tracks()
                tracks = self.edits.renumbered(sightings["frame"], tracks)
                numbers = chunk.frames.start + np.flatnonzero(readable)
                read[numbers[(start <= numbers) & (numbers < stop)] - start] = True
                wanted = (tracks > 0) & (start <= sightings["frame"]) & (sightings["frame"] < stop)
                places = sightings["frame"][wanted] - start, tracks[wanted] - 1
                table[places], present[places] = sightings[wanted], True
        times = self.video.file.timeline.times(slice(start, stop))
        return Frames(start, times, read, table, present, np.zeros_like(read))
