"""Small videos whose frames show their own number."""

from fractions import Fraction

import av
import numpy as np

SIZE = (128, 96)
_PIXELS = {"mjpeg": "yuvj420p", "rawvideo": "bgr24", "prores": "yuv422p10le", "gif": "rgb8", "png": "rgb24"}


def numbered(number):
    """Eight bars that spell the number in binary, under a bright top-left corner."""
    picture = np.full((SIZE[1], SIZE[0], 3), 128, np.uint8)
    picture[48:] = np.repeat([40 + 170 * (number >> bit & 1) for bit in range(8)], 16)[:, None]
    picture[:16, :16] = 255
    return picture


def number_of(picture):
    return sum(int(picture[72, 16 * bit + 8].mean() > 128) << bit for bit in range(8))


def write_clip(path, pictures, codec="libx264", times=None, turn=None, muxing=None, aspect=None, **options):
    """At 25 frames a second, or at `times` in milliseconds. `turn` is degrees, and whether to mirror."""
    with av.open(str(path), "w", options=muxing or {}) as container:
        stream = container.add_stream(codec, 25, {"g": "12"} | options)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.pix_fmt = _PIXELS.get(codec, "yuv420p")
        stream.codec_context.time_base = tick = Fraction(1, 1000 if times else 25)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        if turn:
            stream.set_display_rotation(turn[0], hflip=turn[1])
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts, frame.time_base = times[number] if times else number, tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered_clip(path, count=60, **how):
    return write_clip(path, [numbered(number) for number in range(count)], **how)
