"""Whatever a user holds an image as, turned into the bytes of a file."""

import io
import os
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landmarkd.errors import Error

Picture = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | ArrayLike

_PLAIN_MODES = ("L", "RGB", "RGBA", "I", "I;16", "I;16B", "F")  # Pillow's, whose arrays hold intensities


def file_bytes(image: Picture) -> bytes:
    """An array goes uncompressed, which loses nothing and takes no time."""
    if isinstance(image, str | os.PathLike):
        return Path(image).expanduser().read_bytes()
    if isinstance(image, bytes | bytearray | memoryview):
        return bytes(image)
    if hasattr(image, "read"):
        return image.read()
    pixels = _as_integers(_as_array(image))
    if pixels.shape[2:] == (4,):
        return _png(pixels if pixels.dtype == np.uint8 else (pixels >> 8).astype(np.uint8))
    height, width = pixels.shape[:2]
    header = f"P{5 if pixels.ndim == 2 else 6}\n{width} {height}\n{np.iinfo(pixels.dtype).max}\n"
    return b"".join((header.encode(), np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).data))


def _as_array(image: Any) -> NDArray[Any]:
    if hasattr(image, "getpalette") and image.mode not in _PLAIN_MODES:
        image = image.convert("RGBA")
    pixels = np.asarray(image)
    if pixels.shape[2:] == (1,):
        pixels = pixels[..., 0]
    is_picture = pixels.ndim >= 2 and pixels.shape[2:] in ((), (3,), (4,)) and pixels.size
    if not is_picture or pixels.dtype.kind not in "buif":
        given = "None" if image is None else f"an array of {pixels.dtype} with the shape {pixels.shape}"
        raise Error(
            f"The image is {given}. Give a path, a file's bytes, or numbers in the shape (height, width) "
            "for grey or (height, width, 3) for RGB.",
            "bad_image",
        )
    return pixels


def _as_integers(pixels: NDArray[Any]) -> NDArray[Any]:
    """8 or 16 bits. Other numbers run from 0 to 1, from 0 to 255, or else over the range that they have."""
    if pixels.dtype in (np.uint8, np.uint16):
        return pixels
    values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    low, high = float(values.min()), float(values.max())
    for white in (1, 255):
        margin = white / 4  # resampling overshoots a little
        if -margin <= low and high <= white + margin:
            return np.rint(values * (255 / white)).clip(0, 255).astype(np.uint8)
    return np.rint((values - low) * (65535 / (high - low or 1))).clip(0, 65535).astype(np.uint16)


def _png(pixels: NDArray[np.uint8]) -> bytes:
    from PIL import Image

    Image.fromarray(pixels).save(file := io.BytesIO(), "png", compress_level=0)
    return file.getvalue()
