"""What an image file says besides its pixels."""

import io
import math
import struct
import zlib
from contextlib import suppress
from fractions import Fraction
from typing import Any

from PIL import AvifImagePlugin, ExifTags, Image, JpegImagePlugin, PngImagePlugin, WebPImagePlugin

from store.media.kinds import image_kind

_SQUARE = 1e-3  # relative difference of a pixel's sides
_PNG_HEADER = 33  # bytes


def image_facts(data: bytes) -> dict[str, Any]:
    """Its `orientation` if it is turned for display, and its `scale` and `unit` if it states them.

    Pixels that are not square have a `pixel_aspect`, their width over their height. `scale` is their height.
    """
    turn = orientation(data)
    facts: dict[str, Any] = {} if turn == 1 else {"orientation": turn}
    with suppress(Exception):  # a damaged tag costs the scale, not the picture
        width, height, in_mm = _pixel_sides(data)
        if in_mm:
            facts |= {"scale": height, "unit": "mm"}
        if not math.isclose(width, height, rel_tol=_SQUARE) and min(width, height) > 0:
            facts["pixel_aspect"] = height / width if turn > 4 else width / height
    return facts


def with_pixel_aspect(png: bytes, aspect: float) -> bytes:
    """The PNG with the shape of its pixels, stated as FFmpeg states it for a video's frame."""
    if aspect == 1:
        return png
    shape = Fraction(aspect).limit_denominator(10_000)
    chunk = b"pHYs" + struct.pack(">IIB", shape.denominator, shape.numerator, 0)
    whole = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return png[:_PNG_HEADER] + whole + png[_PNG_HEADER:]


def _pixel_sides(data: bytes) -> tuple[float, float, bool]:
    """A pixel's width and height, and whether those are in millimetres. A printer's resolution is neither."""
    if image_kind(data) == "dicom":
        from store.media.dicom_tags import pixel_sides, read_tags

        return pixel_sides(read_tags(data))
    if image_kind(data) == "png":
        across, down = PngImagePlugin.PngImageFile(io.BytesIO(data)).info.get(
            "aspect", (1, 1)
        )  # pixels a unit
        return down, across, False
    return 1, 1, False


def orientation(data: bytes) -> int:
    """EXIF's, 1 to 8. HEIC has none to apply, since its decoder turns the picture."""
    with suppress(Exception):  # viewers ignore a damaged tag too
        if image_kind(data) == "tiff":
            from store.media import tiff

            turn = tiff.page_orientation(tiff.first_page(data))
        else:
            (exif := Image.Exif()).load(_exif(data))
            turn = exif[ExifTags.Base.Orientation]
        if turn in range(1, 9):
            return int(turn)
    return 1


def _exif(data: bytes) -> bytes:
    match image_kind(data):
        case "jpeg" if b"Exif\0\0" in data:  # far quicker than reading its header
            return JpegImagePlugin.JpegImageFile(io.BytesIO(data)).info["exif"]
        case "webp":
            return WebPImagePlugin.WebPImageFile(io.BytesIO(data)).info["exif"]
        case "avif":
            return AvifImagePlugin.AvifImageFile(io.BytesIO(data)).info["exif"]
        case "png":  # Pillow would decode the pixels to reach a chunk after them
            start = 8
            while start + 8 <= len(data):
                length, kind = struct.unpack_from(">I4s", data, start)
                if kind == b"eXIf":
                    return data[start + 8 : start + 8 + length]
                start += length + 12
    return b""
