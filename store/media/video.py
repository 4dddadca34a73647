"""A video's frames as images, decoded as a stream from any frame on. PyAV is imported on first use."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from models.arrays import Image
from store.media.timeline import Keyframe, Timeline, open_stream, packets_of

if TYPE_CHECKING:
    from av import Packet, VideoFrame, VideoStream

Size = tuple[int, int]  # width, height
_KEYFRAMES_TRIED = 4


@dataclass(frozen=True)
class VideoFile:
    path: Path
    name: str
    timeline: Timeline
    max_pixels: int

    def frames(
        self, *stretches: range, colour: bool = True, size: Size | None = None
    ) -> Iterator[tuple[int, Image]]:
        """The number and upright picture of each frame of the stretches. Damaged frames are left out.

        A `size` is as displayed. It also evens out a video whose frames change size on the way.
        """
        from av.video.reformatter import VideoReformatter

        converter, kind = VideoReformatter(), "bgr24" if colour else "gray"
        with open_stream(self.path, self.name, self.max_pixels) as stream:
            turn = None
            _prime(stream)
            for stretch in stretches:
                for number, frame in self._stretch(stream, stretch):
                    turn = turn or _Turn.of(frame)
                    width, height = (size[::-1] if turn.transposed else size) if size else (None, None)
                    shrinking = "AREA" if width and width < frame.width else None
                    plain = converter.reformat(frame, width, height, kind, interpolation=shrinking, threads=1)
                    yield number, turn.applied(plain.to_ndarray())

    def _stretch(self, stream: "VideoStream", stretch: range) -> Iterator[tuple[int, "VideoFrame"]]:
        """Some cameras refresh the picture a strip at a time, so it is whole only some keyframes later."""
        key = self.timeline.keyframe_before(stretch.start)
        for _ in range(_KEYFRAMES_TRIED):
            frames = self._decoded(stream, key, stretch)
            first = list(islice(frames, 1))
            if not key.packet or (first and first[0][0] == stretch.start):
                break
            key = self.timeline.keyframe_before(key.frame - 1)
        return chain(first, frames)

    def _decoded(
        self, stream: "VideoStream", key: Keyframe, stretch: range
    ) -> Iterator[tuple[int, "VideoFrame"]]:
        """Frames that build on a damaged one show smears, so damage lasts until the next keyframe."""
        import av

        stamps, damaged, last = self.timeline.stamps, False, stretch.start - 1
        for index, packet in enumerate(chain(self._packets_from(stream, key), [None]), key.packet):
            try:
                frames = stream.codec_context.decode(packet)
            except av.FFmpegError:
                frames, damaged = [], True
            for order, frame in enumerate(frames):
                damaged = frame.is_corrupt or (damaged and not frame.key_frame)
                if self.timeline.lag >= 0:
                    number = max(0, index - self.timeline.lag) + order
                else:
                    number = int(np.searchsorted(stamps, frame.pts or 0))
                    if number < len(stamps) and stamps[number] != (frame.pts or 0):
                        continue
                if last < number < min(stretch.stop, len(stamps)) and not damaged:
                    if number in stretch:
                        yield number, frame
                    last = number
                if number >= stretch.stop - 1:
                    return

    def _packets_from(self, stream: "VideoStream", key: Keyframe) -> Iterator["Packet"]:
        """A seek may land before the keyframe or, in a file without an index, after it."""
        import av

        for stamp in (key.stamp, int(self.timeline.keyframes[0, 3])):
            with suppress(av.FFmpegError):
                stream.container.seek(stamp, stream=stream)  # type: ignore[attr-defined]
            packets = dropwhile(lambda packet: (packet.pos or 0) < key.position, packets_of(stream))
            if (first := next(packets, None)) is not None and (first.pos or 0) == key.position:
                return chain([first], packets)
        return iter(())


def _prime(stream: "VideoStream") -> None:
    """The first packet may hold what every keyframe needs, such as the name of a faulty encoder."""
    import av

    with suppress(av.FFmpegError):
        stream.codec_context.decode(next(packets_of(stream), None))
    stream.codec_context.flush_buffers()


@dataclass(frozen=True)
class _Turn:
    """What a phone asks of players: any of the eight ways to turn and mirror a picture."""

    transposed: bool
    across: int  # -1 reverses the direction, after any transposing
    down: int

    @classmethod
    def of(cls, frame: "VideoFrame") -> "_Turn":
        matrix = frame.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        transposed = abs(b) > abs(a)
        across, down = (c, b) if transposed else (a, d)
        return cls(transposed, -1 if across < 0 else 1, -1 if down < 0 else 1)

    def applied(self, image: Image) -> Image:
        import cv2

        image = cv2.transpose(image) if self.transposed else np.ascontiguousarray(image)
        flip = {(1, -1): 0, (-1, 1): 1, (-1, -1): -1}.get((self.across, self.down))
        return image if flip is None else cv2.flip(image, flip)
