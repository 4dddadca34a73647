"""A video's frames as images, decoded as a stream from any frame on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from models.arrays import Image
from runtime.settings import Settings
from store.bucket.contents import local_path
from store.media.frame_pictures import Colour, Pictures, Turn, fitted
from store.media.kinds import HEAD_BYTES, image_kind
from store.media.numbering import read_timeline
from store.media.seeking import Seeker
from store.media.streams import Size, decoded, open_stream, packets_of
from store.media.timeline import Scan, Timeline


@dataclass(frozen=True)
class VideoFile:
    path: Path
    name: str
    timeline: Timeline
    max_pixels: int
    checksum: str = ""  # of a stored one, which may be in the bucket

    def frames(
        self, *stretches: range, colour: Colour = True, size: Size | None = None
    ) -> Iterator[tuple[int, Image]]:
        """The number and upright picture of each frame of the stretches. Damaged frames are left out.

        A `size` is as displayed.
        """
        with local_path(self.path, self.checksum) as path:
            yield from self._frames(path, stretches, colour, size)

    def _frames(
        self, path: Path, stretches: tuple[range, ...], colour: Colour, size: Size | None
    ) -> Iterator[tuple[int, Image]]:
        if _is_tiff(path):
            from store.media.stacks import read_pages

            for number, page in read_pages(path, self.timeline, stretches):
                yield number, fitted(page, colour, size)
            return
        pictures = Pictures(self.timeline.sizes, colour, size)
        with Seeker(self.timeline, partial(open_stream, path, self.name, self.max_pixels)) as seeker:
            for stretch in stretches:
                for number, frame in seeker.frames(stretch):
                    if (picture := pictures.of(frame)) is not None:
                        yield number, picture


def scan_video(path: Path, name: str, settings: Settings) -> Scan:
    if _is_tiff(path):
        from store.media.stacks import scan_stack

        return scan_stack(path, name, settings)
    return read_timeline(path, name, settings)


def pixel_aspect(path: Path, name: str, max_pixels: int) -> float:
    """A pixel's width over its height in the upright picture, as a player shows it."""
    if _is_tiff(path):
        return 1
    with open_stream(path, name, max_pixels) as stream:
        if (aspect := float(stream.sample_aspect_ratio or 1)) == 1:
            return 1
        frame = next((frame for _, frame in decoded(stream, packets_of(stream)) if frame), None)
        return 1 / aspect if frame and Turn.of(frame).transposed else aspect


def _is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return image_kind(file.read(HEAD_BYTES)) == "tiff"
