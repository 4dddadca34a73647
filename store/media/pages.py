"""Which image files hold many pictures, and which of those are videos."""

from contextlib import suppress
from typing import IO

from store.media.kinds import HEAD_BYTES, image_kind

FEWEST_FRAMES = (
    5  # fewer pages are a picture's channels or versions, unless the file says that they are times
)


def count_pages(file: IO[bytes]) -> tuple[int, bool]:
    """The pictures in a TIFF or GIF, and whether they make a stack: a video in an image's format."""
    file.seek(0)
    kind = image_kind(file.read(HEAD_BYTES))
    file.seek(0)
    with suppress(Exception):  # it is damaged, which decoding will say
        if kind == "tiff":
            from store.media.stacks import count_frames

            pages, frames, timed = count_frames(file)
            return pages, frames >= (2 if timed else FEWEST_FRAMES)
        if kind == "gif":
            from PIL.GifImagePlugin import GifImageFile

            pages = GifImageFile(file).n_frames
            return pages, pages >= FEWEST_FRAMES
    return 1, False
