"""What an image file says besides its pixels."""

import io
import math
import struct
from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image, JpegImagePlugin, WebPImagePlugin

from store.media.kinds import image_kind

_SQUARE = 1e-3  # relative difference of a pixel's sides


def image_facts(data: bytes) -> dict[str, Any]:
    """Its `orientation` if it is turned for display, and its `scale` and `unit` if it states them.

    Pixels that are not square have no one scale, but a `pixel_size`.
    """
    if image_kind(data) == "dicom":
        from store.media import dicom

        with suppress(Exception):  # a damaged tag costs the scale, not the picture
            if sides := dicom.spacing(data):
                is_square = math.isclose(*sides, rel_tol=_SQUARE)
                return {"scale": sides[0], "unit": "mm"} if is_square else {"pixel_size": list(sides)}
    return {} if (turn := orientation(data)) == 1 else {"orientation": turn}


def orientation(data: bytes) -> int:
    """EXIF's, 1 to 8. HEIC has none to apply, since its decoder turns the picture."""
    with suppress(Exception):  # viewers ignore a damaged tag too
        if image_kind(data) == "tiff":
            from store.media import tiff

            turn = tiff.orientation(data)
        else:
            (exif := Image.Exif()).load(_exif(data))
            turn = exif[ExifTags.Base.Orientation]
        if turn in range(1, 9):
            return int(turn)
    return 1


def _exif(data: bytes) -> bytes:
    match image_kind(data):
        case "jpeg":
            return JpegImagePlugin.JpegImageFile(io.BytesIO(data)).info["exif"]
        case "webp":
            return WebPImagePlugin.WebPImageFile(io.BytesIO(data)).info["exif"]
        case "png":  # Pillow would decode the pixels to reach a chunk after them
            start = 8
            while start + 8 <= len(data):
                length, kind = struct.unpack_from(">I4s", data, start)
                if kind == b"eXIf":
                    return data[start + 8 : start + 8 + length]
                start += length + 12
    return b""
