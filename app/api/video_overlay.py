"""Tracks drawn on their video."""

from collections.abc import Iterator, Sequence

import numpy as np

from app.api.overlays import LONGEST_SIDE, Sheet, colour_of
from models.arrays import Image
from store.bucket.contents import fetch_now
from store.datasets.videos import Video
from store.jobs.tracks import Frames
from store.media.video_encoding import encode_mp4
from store.results.video_tracks import VideoTracks

_TRACK_COLOURS = (
    (255, 255, 255),
    (255, 200, 60),
    (255, 90, 230),
    (80, 240, 255),
    (255, 140, 140),
    (60, 140, 255),
)


def overlay_mp4(video: Video, tracks: VideoTracks, skeleton: Sequence[Sequence[str]]) -> Iterator[bytes]:
    """Points are red (unsure) to green (sure), and a skeleton has its track's colour. There is no sound."""
    fetch_now(video.file.path, video.record.digest)
    names, size = tracks.resolution.landmarks, video.size_within(LONGEST_SIDE)
    lines = [[names.index(name) for name in ends] for ends in skeleton if set(ends) <= set(names)]
    scale = np.divide(size, video.size)

    def draw(picture: Image, frames: Frames, index: int) -> Image:
        sheet = Sheet(picture)
        for track, found in frames.objects(index):
            points, colour = (
                (found.points + 0.5) * scale - 0.5,
                _TRACK_COLOURS[(track - 1) % len(_TRACK_COLOURS)],
            )
            for line in lines:
                if found.visible[line].all():
                    sheet.line(points[line], colour, 0.9)
            for rank, point in enumerate(np.flatnonzero(found.visible)):
                label = "" if rank else tracks.name_of(track) or str(track) * (tracks.count > 1)
                sheet.marker(points[point], colour_of(found.point_confidences[point]), label)
        sheet.caption(f"{frames.start + index}{'' if frames.present[index].any() else ', not found'}")
        return sheet.picture

    def pictures() -> Iterator[tuple[float, Image]]:
        blocks = iter(tracks)
        frames = next(blocks)
        for number, picture in video.file.frames(range(video.record.frames), size=size):
            while (index := number - frames.start) >= len(frames.times):
                frames = next(blocks)
            yield frames.times[index], draw(picture, frames, index)

    return encode_mp4(pictures(), size, video.record.rate)
