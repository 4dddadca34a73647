"""Which video a set's frames were taken from. A video is its content, so a namesake inherits nothing."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from store.bucket.contents import read_content
from store.datasets.frame_names import frame_name, frame_number, frames_folder, video_of_frame
from store.datasets.index import IMAGES, Index, insert_row, read_value
from store.datasets.videos import Video
from store.media.images import decode_image

HAND_SCALE = "hand_scale"  # among an image's facts: [a pixel's length, its unit, any two clicked points]
VIDEO_SCALE = "scale of "  # and a digest: the same, among the set's settings
_FRAMES_COMPARED = 3
_SAME_GREY = 16  # levels by which two decoders may differ

Facts = dict[str, Any]


def footage_facts(index: Index, name: str) -> Facts:
    """What holds for every frame under the video name `name`."""
    row = index.execute("SELECT digest FROM footage WHERE name = ?", (name,)).fetchone() if name else None
    return video_facts(index, row["digest"]) if row else {}


def video_facts(index: Index, digest: str, pixel_aspect: float = 1) -> Facts:
    """`pixel_aspect` is for a video that the set does not know."""
    known = index.execute("SELECT pixel_aspect FROM footage WHERE digest = ?", (digest,)).fetchone()
    facts = {"video": digest, "pixel_aspect": known[0] if known else pixel_aspect}
    return facts | ({HAND_SCALE: scale} if (scale := read_value(index, None, VIDEO_SCALE + digest)) else {})


def frames_of(index: Index, digest: str, name: str) -> dict[str, int]:
    """The images that show frames of a video, with their numbers. Those under its own `name` come first.

    It may have been added under other names too. Frames whose video is not known count as their name says.
    """
    digests = {name: digest} | dict(
        index.execute("SELECT name, digest FROM footage ORDER BY name").fetchall()
    )
    images = (
        image for video, shown in digests.items() if shown == digest for image in _frames_under(index, video)
    )
    return {image: frame_number(image) for image in images}


def note_footage(folder: Path, index: Index, videos: Sequence[Video]) -> None:
    """For videos that arrive in the set at `folder`. Other footage's frames make way for theirs."""
    for video in videos:
        name, digest = video.record.name, video.record.digest
        known = footage_facts(index, name).get("video")
        if known != digest and (known or not _has_its_frames(folder, index, video)):
            _move_aside(index, name)
        insert_row(index, "footage", video.record.model_dump(include={"name", "digest", "pixel_aspect"}))


def _frames_under(index: Index, video: str, table: str = "images") -> list[str]:
    prefix = frames_folder(video)
    names = index.execute(f"SELECT name FROM {table} WHERE name BETWEEN ? AND ?", (prefix, f"{prefix}g"))
    return [name for (name,) in names if video_of_frame(name) == video]


def _has_its_frames(folder: Path, index: Index, video: Video) -> bool:
    """Frames may come before their video, as when a project is moved."""
    for name in _frames_under(index, video.record.name)[:_FRAMES_COMPARED]:
        image = index.execute("SELECT * FROM images WHERE name = ?", (name,)).fetchone()
        if (image["width"], image["height"]) != video.size or frame_number(name) >= video.record.frames:
            return False
        pixels = image["width"] * image["height"]
        stored = read_content(folder / IMAGES / image["digest"], image["digest"])
        for _, png in video.frames_as_images([frame_number(name)]):
            if (
                np.abs(decode_image(png, pixels).astype(int) - decode_image(stored, pixels)).max()
                > _SAME_GREY
            ):
                return False
    return True


def _move_aside(index: Index, video: str) -> None:
    """To `clip.mp4 (earlier)-frames/`, with their labels and their history."""
    spellings = (f"{video} (earlier{f' {number}' if number > 1 else ''})" for number in count(1))
    free = next(
        each for each in spellings if not footage_facts(index, each) and not _frames_under(index, each)
    )
    index.execute("UPDATE footage SET name = ? WHERE name = ?", (free, video))
    for old in {*_frames_under(index, video), *_frames_under(index, video, "past_images")}:
        names = frame_name(free, frame_number(old)), old
        for table in ("images", "past_images"):
            index.execute(f"UPDATE {table} SET name = ? WHERE name = ?", names)
        for table in ("labels", "past_labels"):
            index.execute(f"UPDATE {table} SET image = ?, written = ? WHERE image = ?", (names[0], *names))
        for table in ("history", "past_values"):
            index.execute(f"UPDATE {table} SET image = ? WHERE image = ?", names)
