"""Pictures to an MP4 that browsers play, as a stream."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

import numpy as np

from models.arrays import Image

_TICK = Fraction(1, 90_000)
_FRAMES_BETWEEN_KEYFRAMES = 60


class _Pipe:
    """Cannot seek, so the muxer never goes back to what has been sent."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:
        self.pieces.append(bytes(piece))
        return len(piece)

    def drained(self) -> list[bytes]:
        pieces, self.pieces = self.pieces, []
        return pieces


def encode_mp4(
    pictures: Iterable[tuple[float, Image]], size: tuple[int, int], rate: float
) -> Iterator[bytes]:
    """H.264 in fragments, from BGR pictures of `size` and their times in seconds."""
    import av
    import cv2

    pipe, (width, height), stamp = _Pipe(), size, -1
    with av.open(pipe, "w", "mp4", {"movflags": "frag_keyframe+empty_moov+default_base_moof"}) as container:
        options = {"preset": "veryfast", "crf": "22", "bf": "0", "g": str(_FRAMES_BETWEEN_KEYFRAMES)}
        stream = container.add_stream("libx264", Fraction(rate).limit_denominator(1001), options)
        stream.width, stream.height, stream.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        stream.codec_context.time_base = _TICK
        stream.codec_context.colorspace = 6  # BT.601, as OpenCV converts
        for time, picture in pictures:
            if width % 2 or height % 2:  # colour is stored for squares of four pixels
                picture = np.pad(picture, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
            planes: Image = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts = stamp = max(stamp + 1, round(time / _TICK))
            frame.time_base = _TICK
            container.mux(stream.encode(frame))
            yield from pipe.drained()
        container.mux(stream.encode())
    yield from pipe.drained()
