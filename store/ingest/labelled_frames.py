"""Labels on frames of a video. The frames become images, whether the video comes before, with or after."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from runtime.errors import Invalid
from store.datasets.dataset import Dataset
from store.datasets.frame_names import frame_name, frame_number, video_of_frame
from store.datasets.index import image_row, open_index
from store.datasets.landmark_names import Source
from store.datasets.videos import Video, list_videos
from store.formats.records import Annotations
from store.image_names import shared_folder, uploaded_name
from store.ingest.pairing import Series, pair


@dataclass(frozen=True)
class PackedPicture:
    """One that came inside a label file."""

    file: str
    image: str  # or the video, as that file names it
    frame: int | None
    load: Callable[[], bytes]


@dataclass
class LabelledFrames:
    stored: Dataset | None  # the set, if it exists
    arriving: Sequence[Video]
    packed: Sequence[PackedPicture]
    absent: list[str] = field(default_factory=list)  # videos that labels wait for
    wanted: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))  # by the video's name
    _names: dict[tuple[str, str], str] = field(default_factory=dict)  # ours, by label file and written path
    _videos: dict[str, Video] = field(default_factory=dict)

    def named(self, sources: Sequence[Source]) -> list[Source]:
        """With each frame under the name of its image."""
        frames = [(Series(file, 1), each.image, each.frame) for file, one in sources for each in one.records]
        frames += [(Series(each.file, 1), each.image, each.frame) for each in self.packed]
        self._find_videos(
            [(series, video, frame) for series, video, frame in frames if frame is not None] + self._waiting()
        )
        self._name_packed()
        return [(file, self._renamed(file, each)) for file, each in sources]

    def pictures(self) -> Iterator[tuple[str, bytes]]:
        """A package has the very pictures that were marked, so its own come first."""
        done = set()
        for each in self.packed:
            if (name := self._name(each.file, each.image, each.frame)) not in done:
                done.add(name)
                yield name, each.load()
        for name, frames in self.wanted.items():
            missing = (frame for frame in self._not_held(name, frames) if frame_name(name, frame) not in done)
            video = self._videos[name]
            yield from video.frames_as_images(frame for frame in missing if frame < video.record.frames)

    def _find_videos(self, frames: list[tuple[Series, str, int]]) -> None:
        if not frames:
            return
        held = list_videos(self.stored.folder) if self.stored else []
        self._videos = {video.record.name: video for video in (*held, *self.arriving)}
        files: dict[Series, dict[str, None]] = defaultdict(dict)
        for series, video, _ in frames:
            files[series][frame_name(video, 0)] = None
        firsts = [frame_name(name, 0) for name in self._videos]
        found = pair(files, firsts, [frame_name(video.record.name, 0) for video in self.arriving]).pictures
        for series, video, frame in frames:
            names = list(map(video_of_frame, found[series][frame_name(video, 0)]))
            if len(names) == 1:
                self._names[series.source, video] = names[0]
                self.wanted[names[0]].add(frame)
            elif names and series.upload:
                detail = (
                    f"{series.source}: {video!r} could be {names[0]} or {names[1]}. Send it with just one."
                )
                raise Invalid(detail, code="ambiguous_image", file=series.source)

    def _name_packed(self) -> None:
        """Beside their package, in as many of their own folders as tell them apart."""
        by_file = defaultdict(set)
        for each in self.packed:
            by_file[each.file].add(each.image)
        for file, paths in by_file.items():
            shared = shared_folder(min(paths), max(paths))
            for path in paths:
                own = "/".join(part for part in path.removeprefix(shared).split("/") if part != "..")
                self._names.setdefault(
                    (file, path), uploaded_name(posixpath.join(posixpath.dirname(file), own))
                )

    def _renamed(self, file: str, annotations: Annotations) -> Annotations:
        videos = {each.image for each in annotations.records if each.frame is not None}
        self.absent += sorted(video for video in videos if (file, video) not in self._names)
        if not videos and not self.packed:
            return annotations
        records = [
            replace(each, image=self._name(file, each.image, each.frame)) for each in annotations.records
        ]
        return replace(annotations, records=records)

    def _name(self, file: str, written: str, frame: int | None) -> str:
        name = self._names.get((file, written), written)
        return name if frame is None else frame_name(name, frame)

    def _waiting(self) -> list[tuple[Series, str, int]]:
        if not (self.stored and self.arriving):
            return []
        with open_index(self.stored.folder) as index:
            labels = index.execute("SELECT source, written FROM labels WHERE image IS NULL").fetchall()
        return [
            (Series(file), video, frame_number(path))
            for file, path in labels
            if (video := video_of_frame(path))
        ]

    def _not_held(self, name: str, frames: set[int]) -> set[int]:
        """Frames under the name of a video that is gone may be of other footage."""
        digests = (
            {each.record.name: each.record.digest for each in list_videos(self.stored.folder)}
            if self.stored
            else {}
        )
        if not self.stored or digests.get(name) != self._videos[name].record.digest:
            return frames
        with open_index(self.stored.folder) as index:
            return {frame for frame in frames if not image_row(index, frame_name(name, frame))}
