"""The videos of a data set, or of a job. Each is a folder in `videos/` that never changes:

video           the file as it was uploaded
timeline.npz    its frames' times and keyframes
video.json      a VideoRecord
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path
from tempfile import mkdtemp
from typing import IO

import numpy as np
from pydantic import BaseModel, Field

from runtime.errors import Conflict, Invalid, NotFound
from runtime.settings import MEGABYTE, Settings
from store.datasets.frame_names import frame_name
from store.files import link_or_copy, move_into_place, sync
from store.media.frame_picking import pick_frames
from store.media.images import encode_image
from store.media.metadata import with_pixel_aspect
from store.media.streams import Size, no_frames
from store.media.timeline import Timeline
from store.media.video import VideoFile, pixel_aspect, scan_video
from store.wording import natural_key

FRAMES_TO_MARK = 20
VIDEOS, _FILE, _TIMELINE, _RECORD = "videos", "video", "timeline.npz", "video.json"
_ANY_SIZE = 2**31 - 1
_MOST_LOSSES_LISTED = 10


class VideoRecord(BaseModel):
    name: str
    digest: str = Field(description="SHA-256 of the file.")
    width: int = Field(description="As displayed.")
    height: int
    frames: int
    rate: float = Field(description="Frames a second, on average.")
    warning: str | None = Field(
        default=None, description="Which frames are lost, if it is damaged or cut short."
    )
    notes: list[str] = Field(default=[], description="How it is read, where that may come as a surprise.")
    pixel_aspect: float = Field(
        default=1, description="A pixel's width over its height, as a player shows it."
    )


@dataclass(frozen=True)
class Video:
    folder: Path
    record: VideoRecord

    @classmethod
    def open(cls, folder: Path) -> "Video":
        record = VideoRecord.model_validate_json((folder / _RECORD).read_bytes())
        if "pixel_aspect" not in record.model_fields_set:  # release 0.2.0 stored it
            with suppress(FileNotFoundError, Invalid):
                record.pixel_aspect = _unrecorded_aspect(folder / _FILE, record.digest)
        return cls(folder, record)

    @property
    def size(self) -> Size:
        return self.record.width, self.record.height

    def size_within(self, long_side: int) -> Size:
        scale = min(1, long_side / max(self.size))
        return max(1, round(self.record.width * scale)), max(1, round(self.record.height * scale))

    @cached_property
    def file(self) -> VideoFile:
        """Its size was allowed on arrival. Frames that grow far past it on the way count as damaged."""
        most = min(_ANY_SIZE, 16 * self.record.width * self.record.height + MEGABYTE)
        timeline = Timeline.load(self.folder / _TIMELINE)
        return VideoFile(self.folder / _FILE, self.record.name, timeline, most, self.record.digest)

    def frames_as_images(self, numbers: Iterable[int]) -> Iterator[tuple[str, bytes]]:
        """Each readable frame's name in a data set, and its PNG."""
        for number, picture in self.file.frames(*(range(n, n + 1) for n in sorted(numbers)), size=self.size):
            grey = picture[..., 0]  # a third of the time and space, where nothing is lost by it
            is_grey = all((picture[..., channel] == grey).all() for channel in (1, 2))
            png = with_pixel_aspect(
                encode_image(grey.copy() if is_grey else picture, ".png"), self.record.pixel_aspect
            )
            yield frame_name(self.record.name, number), png

    def link_into(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        try:
            for name in (_FILE, _TIMELINE):
                link_or_copy(self.folder / name, folder / name)
        except FileNotFoundError as error:
            raise _unknown(self.record.name) from error
        _write_record(folder, self.record)
        sync(folder)


def stage_video(name: str, content: IO[bytes], scratch: Path, settings: Settings) -> Video:
    """Copy an upload into a scratch folder, and refuse it unless it can be decoded."""
    folder, digest = Path(mkdtemp(dir=scratch)), hashlib.sha256()
    content.seek(0)
    with (folder / _FILE).open("wb") as file:
        for block in iter(partial(content.read, MEGABYTE), b""):
            digest.update(block)
            file.write(block)
    timeline, cut, notes = scan_video(folder / _FILE, name, settings)
    frames = VideoFile(folder / _FILE, name, timeline, settings.max_video_pixels).frames(range(len(timeline)))
    if (first := next(frames, None)) is None:
        raise no_frames(name)
    (height, width, _), count, (end,) = first[1].shape, len(timeline), timeline.times(slice(-1, None))
    record = VideoRecord(
        name=name,
        digest=digest.hexdigest(),
        width=width,
        height=height,
        frames=count,
        rate=max(0.001, round((count - 1) / end, 3)) if end > 0 else 1,
        warning=_warning(name, timeline, cut),
        notes=notes,
        pixel_aspect=pixel_aspect(folder / _FILE, name, settings.max_video_pixels),
    )
    timeline.save(folder / _TIMELINE)
    sync(folder / _FILE)
    sync(folder / _TIMELINE)
    _write_record(folder, record)
    return Video(folder, record)


def picked_frames(video: Video, count: int, taken: Iterable[int] = ()) -> Iterator[tuple[str, bytes]]:
    if count:
        yield from video.frames_as_images(pick_frames(video.file, video.size, count, frozenset(taken)))


def keep_videos(dataset: Path, staged: Sequence[Video]) -> None:
    """The caller holds the data set's lock."""
    digests = {video.record.name: video.record.digest for video in list_videos(dataset)} if staged else {}
    new = {video.record.name: video for video in staged if video.record.name not in digests}
    for record in (video.record for video in staged):
        if digests.setdefault(record.name, record.digest) != record.digest:
            detail = f"The data set has another video named {record.name}. Rename this one."
            raise Conflict(detail, code="video_exists")
    for name, video in new.items():
        move_into_place(video.folder, _folder_of(dataset, name))


def list_videos(owner: Path) -> list[Video]:
    """Those in a data set's or a job's folder, by name."""
    videos = []
    for folder in (owner / VIDEOS).glob("*/"):
        with suppress(FileNotFoundError):
            videos.append(Video.open(folder))
    return sorted(videos, key=lambda video: natural_key(video.record.name))


def find_video(owner: Path, name: str) -> Video:
    try:
        return Video.open(_folder_of(owner, name))
    except FileNotFoundError as error:
        raise _unknown(name) from error


def link_videos(videos: Iterable[Video], job: Path) -> None:
    for video in videos:
        video.link_into(_folder_of(job, video.record.name))
    sync(job / VIDEOS)


def release_videos(job: Path) -> None:
    """For a job that has ended. The frames' times stay, for exports."""
    for path in job.glob(f"{VIDEOS}/*/{_FILE}"):
        path.unlink(missing_ok=True)


def _write_record(folder: Path, record: VideoRecord) -> None:
    (folder / _RECORD).write_text(record.model_dump_json(), "utf-8")
    sync(folder / _RECORD)


def _warning(name: str, timeline: Timeline, cut: bool) -> str | None:
    sentences = []
    if len(timeline.lost):
        runs = np.split(timeline.lost, np.flatnonzero(np.diff(timeline.lost) > 1) + 1)
        listed = ", ".join(f"{run[0]} to {run[-1]}" for run in runs[:_MOST_LOSSES_LISTED])
        more = " and more" * (len(runs) > _MOST_LOSSES_LISTED)
        sentences.append(
            f"{name} is damaged, and has lost frames {listed}{more}. The rest keep their numbers."
        )
    if cut:
        last, end = len(timeline) - 1, timeline.times()[-1]
        sentences.append(f"{name} is cut short or damaged. It stops after frame {last}, at {end:.2f} s.")
    return " ".join(sentences) or None


@lru_cache(maxsize=4096)
def _unrecorded_aspect(path: Path, digest: str) -> float:
    """The digest keeps other footage at this path from getting the cached answer."""
    return pixel_aspect(path, path.name, _ANY_SIZE)


def _folder_of(owner: Path, name: str) -> Path:
    return owner / VIDEOS / hashlib.sha256(name.encode(errors="replace")).hexdigest()


def _unknown(name: str) -> NotFound:
    return NotFound(f"There is no video {name[:200]!r}.", code="unknown_video")
