"""Tracks: of whole videos, and of frames that come one by one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import IO, Any, Self

import numpy as np

from landmarkd.api import Api
from landmarkd.behaviour import Behaviour
from landmarkd.dataset import Dataset
from landmarkd.errors import Error
from landmarkd.images import Picture, file_bytes
from landmarkd.job import Job
from landmarkd.objects import Floats, FoundObject
from landmarkd.outputs import Location, check_replaceable, choose_format, saving
from landmarkd.uploads import Files, find_files
from landmarkd.working_sets import stored_or_temporary

_PLAYLISTS = (".m3u", ".m3u8", ".mpd", ".ffconcat")
_PAGE = 1000


@dataclass(frozen=True, eq=False)
class Frame:
    number: int  # from 0
    time: float | None  # seconds since frame 0; None for live frames
    objects: dict[int, FoundObject]  # by track number, from 1
    reply: dict[str, Any] = field(repr=False)

    @classmethod
    def from_reply(cls, number: int, reply: dict[str, Any]) -> Self:
        objects = {found["track"]: FoundObject.from_reply(found) for found in reply["objects"]}
        return cls(number, reply.get("time"), objects, reply)


class Tracks:
    """The tracks of one video. Iterating gives a `Frame` for each of its frames.

    `query` takes `smooth`, a number of frames, and `corrected=True`.
    """

    def __init__(self, job: Job, video: str | None = None) -> None:
        self.job, self.video = job, video or job.record["videos"][0]

    def __repr__(self) -> str:
        return "<Tracks of {video}: {tracks} found, in {found} of {frames} frames>".format(**self.outcome)

    def __len__(self) -> int:
        return self.outcome["frames"]

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    @property
    def outcome(self) -> dict[str, Any]:
        """The counts `frames`, `found`, `tracks` and `unreadable`, and `warnings`."""
        return next(each for each in self.job.result["videos"] if each["video"] == self.video)

    def frames(self, **query: Any) -> Iterator[Frame]:
        for offset in range(0, len(self), _PAGE):
            items = self._get(offset=offset, limit=_PAGE, **query)["items"]
            yield from (Frame.from_reply(item["frame"], item) for item in items)

    def points(self, **query: Any) -> Floats:
        """(frames, tracks, landmarks, 2), NaN where a point is hidden or its object was not found."""
        first = self._get(limit=1, **query)
        points = np.full((len(self), first["tracks"], len(first["landmarks"]), 2), np.nan)
        for frame in self.frames(**query):
            for track, found in frame.objects.items():
                points[frame.number, track - 1, found.visible] = found.points[found.visible]
        return points

    def worst_moments(self, count: int = 20) -> list[dict[str, Any]]:
        """The frames to check first, each with `frame`, `time` and `confidence`."""
        return self._get("confidence", parts=1, worst=count)["worst"]

    def frames_to_mark(self, count: int = 10) -> list[dict[str, Any]]:
        """The frames whose labels would teach the model most, each with `frame`, `time` and `reason`."""
        return self._get("suggestions", count=count)

    @property
    def individuals(self) -> list[str | None]:
        """Each track's name, in the order of `points()`."""
        return self._get(limit=1)["individuals"]

    def identities(self) -> dict[str, Any]:
        """The `tracks` with their names' confidences, the `doubts` to check, and the `edits` so far."""
        return self._get("identities")

    def exchange(self, track: int, other: int, frame: int) -> None:
        """From `frame` on, give each of two tracks the other's object."""
        self._edit(json={"action": "exchange", "tracks": [track, other], "frame": frame})

    def join(self, track: int, other: int) -> None:
        """Make `other` part of `track`."""
        self._edit(json={"action": "join", "tracks": [track, other]})

    def name(self, track: int, individual: str) -> None:
        self._edit(json={"action": "name", "track": track, "individual": individual})

    def undo(self) -> None:
        """Take back the last exchange, join or name."""
        self._edit("undo")

    def behaviour(self, **query: Any) -> Behaviour:
        """Speeds and distances, with the zones and bouts that the data set defines."""
        return Behaviour(self.job.api, "jobs", self.job.id, video=self.video, **query)

    def export(self, path: Location, format: str | None = None, *, force: bool = False, **query: Any) -> None:
        """Save as "csv" or "deeplabcut", or as "mp4", which needs the video to be in a stored data set."""
        format = choose_format(path, format or ("mp4" if Path(path).suffix.lower() == ".mp4" else None))
        with saving(path, "overlay" if format == "mp4" else "results", force) as file:
            self.write(file, format, **query)

    def write(self, file: IO[bytes], format: str = "csv", **query: Any) -> None:
        self.job.api.download(file, "jobs", self.job.id, "tracks", format=format, video=self.video, **query)

    def _edit(self, *route: str, **request: Any) -> None:
        path = "jobs", self.job.id, "tracks", "identities", *route
        self.job.api.call("POST", *path, params={"video": self.video}, **request)

    def _get(self, *route: str, **query: Any) -> Any:
        return self.job.api.call(
            "GET", "jobs", self.job.id, "tracks", *route, params={"video": self.video} | query
        )


@contextmanager
def tracking(
    api: Api,
    model: str,
    files: Files,
    stored: Dataset | str | None,
    options: dict[str, Any],
    prepare: Callable[[Dataset, list[str]], None] = lambda dataset, videos: None,
) -> Iterator[Job]:
    """A job that has tracked the files. They stay until the block ends."""
    if playlists := [name for name in files if name.lower().endswith(_PLAYLISTS)]:
        raise Error(f"{playlists[0]} is a playlist, and is not opened. Give the video itself.", "bad_video")
    with stored_or_temporary(api, files, stored) as dataset:
        dataset.send(files, frames=0, stacks="videos")
        kept = {video["name"]: video for video in api.call("GET", "datasets", dataset.name, "videos")}
        if unread := [name for name in files if name not in kept]:
            api.feedback.warn(*dataset.warnings)
        else:
            api.feedback.warn(*(note for name in files for note in kept[name]["notes"]))
        if not (names := [name for name in files if name in kept]):
            raise Error(f"{unread[0]} is not a video that can be read.", "bad_video")
        prepare(dataset, names)
        job = Job.submit(api, "detect", dataset.name, model, options, videos=names).finish()
        api.feedback.warn(*job.result["warnings"])
        yield job


def track_video(
    api: Api,
    model: str,
    video: Location,
    stored: Dataset | str | None,
    overlay: Location | None,
    options: dict[str, Any],
) -> Tracks:
    if Path(video).expanduser().is_dir():
        raise Error(f"{video} is a folder. Track its videos one by one.", "bad_path")
    if overlay:
        check_replaceable(Path(overlay).expanduser(), "overlay", force=False)
    with tracking(api, model, find_files([video]), stored, options) as job:
        if overlay:
            Tracks(job).export(overlay, "mp4")
        return Tracks(job)


def follow(api: Api, model: str, frames: Iterable[Picture], options: dict[str, Any]) -> Iterator[Frame]:
    previous = b""
    for number, image in zip(count(), frames):
        parts = {"image": ("frame", file_bytes(image)), "previous": (None, previous)}
        with api.open("POST", "models", model, "track", files=parts, params=options) as response:
            previous = response.read()
        yield Frame.from_reply(number, response.json())
