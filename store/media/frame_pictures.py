"""Decoded frames to upright pictures of one size, in grey or BGR bytes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from models.arrays import Image, Indices
from store.media.streams import Size
from store.media.tones import as_bytes

if TYPE_CHECKING:
    from av import VideoFrame

Colour = bool | Literal["if any"]  # the last gives grey for a frame that has none, which costs far less
_NO_TINT = range(127, 130)
_SAME_SHAPE = 0.015  # codecs round a side to 2, 8 or 16 pixels
_FULL_RANGE = 2  # FFmpeg's name for greys from 0 to 255, where video's are from 16 to 235
_GREY_FIRST = frozenset(f"yuv{j}{chroma}p" for j in ("", "j") for chroma in (410, 411, 420, 422, 440, 444))


def evened_size(size: Size, first: Size) -> Size | None:
    """The size at which a frame has the scale of the video's first, if that can be told.

    A frame of the same shape is the same view. One that keeps a side, or is turned, has the same pixels.
    """
    if abs(size[0] * first[1] / (size[1] * first[0]) - 1) < _SAME_SHAPE:
        return first
    return size if size[0] == first[0] or size[1] == first[1] or size[::-1] == first else None


class Pictures:
    """`sizes` are a timeline's. The `size` that is wanted is as displayed."""

    def __init__(self, sizes: Indices, colour: Colour, size: Size | None) -> None:
        from av.video.reformatter import VideoReformatter

        self._evened = {(row[0], row[1]): (row[2], row[3]) for row in sizes.tolist()}
        self._canvas: Size | None = tuple(sizes[:, 2:].max(axis=0).tolist()) if len(sizes) else None
        self._colour, self._size, self._converter = colour, size, VideoReformatter()
        self._turn: Turn | None = None

    def of(self, frame: "VideoFrame") -> Image | None:
        """None for a frame of a size that has no place in this video."""
        self._turn = turn = self._turn or Turn.of(frame)
        own = frame.width, frame.height
        canvas, evened = self._canvas or own, self._evened_size(own)
        if evened is None or evened[0] > canvas[0] or evened[1] > canvas[1]:
            return None
        width, height = (self._size[::-1] if turn.transposed else self._size) if self._size else canvas
        across, down = -(-evened[0] * width // canvas[0]), -(-evened[1] * height // canvas[1])
        picture = self._converted(frame, across, down)
        if (across, down) != (width, height):
            picture = np.pad(picture, ((0, height - down), (0, width - across), (0, 0))[: picture.ndim])
        return turn.applied(picture)

    def _evened_size(self, own: Size) -> Size | None:
        if not self._evened:
            return own
        return self._evened.get(own) or evened_size(own, next(iter(self._evened)))

    def _converted(self, frame: "VideoFrame", width: int, height: int) -> Image:
        colour = _has_colour(frame) if self._colour == "if any" else self._colour
        if frame.format.name in _GREY_FIRST:
            if not colour and (width, height) == (frame.width, frame.height):
                return _grey_plane(frame)
        elif self._evened and (deep := _deep_values(frame)) is not None:
            return fitted(as_bytes(deep), colour, (width, height))
        shrinking, wanted = "AREA" if width < frame.width else None, "bgr24" if colour else "gray"
        plain = self._converter.reformat(frame, width, height, wanted, interpolation=shrinking, threads=1)
        picture: Image = plain.to_ndarray()
        return picture.copy() if plain is frame else picture  # the decoder may still build on its own


def fitted(picture: Image, colour: Colour, size: Size | None) -> Image:
    import cv2

    if size and size != picture.shape[1::-1]:
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    if colour not in ("if any", picture.ndim == 3):
        picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR if colour else cv2.COLOR_BGR2GRAY)
    return picture


def _plane(frame: "VideoFrame", index: int) -> Image:
    plane = frame.planes[index]
    values: Image = np.frombuffer(plane, np.uint8)  # type: ignore[call-overload]
    return values.reshape(plane.height, -1)[:, : plane.width]


def _has_colour(frame: "VideoFrame") -> bool:
    import cv2

    if frame.format.name not in _GREY_FIRST:
        return not frame.format.name.startswith("gray")
    return any(
        int(end) not in _NO_TINT for index in (1, 2) for end in cv2.minMaxLoc(_plane(frame, index))[:2]
    )


def _grey_plane(frame: "VideoFrame") -> Image:
    import cv2

    grey = _plane(frame, 0)
    if frame.color_range == _FULL_RANGE or "j" in frame.format.name:
        return grey.copy()
    return cv2.addWeighted(grey, 255 / 219, grey, 0, -16 * 255 / 219)  # one pass, and it saturates


def _deep_values(frame: "VideoFrame") -> Image | None:
    """Of a scientific camera's frame, which seldom fills its range. Deep YUV is a film's, and does."""
    kind = frame.format
    grey = len(kind.components) < 3
    if kind.is_bayer:
        return frame.to_ndarray(format="rgb48le")[..., ::-1].copy() if "16" in kind.name else None
    if kind.components[0].bits <= 8 or not (grey or kind.is_rgb):
        return None
    if grey:
        return frame.to_ndarray(format="grayf32le" if "f32" in kind.name else "gray16le")
    return frame.to_ndarray(format="rgb48le")[..., ::-1].copy()


@dataclass(frozen=True)
class Turn:
    """What a phone asks of players: any of the eight ways to turn and mirror a picture."""

    transposed: bool
    across: int  # -1 reverses the direction, after any transposing
    down: int

    @classmethod
    def of(cls, frame: "VideoFrame") -> "Turn":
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
