"""Image files to arrays and back. OpenCV is imported on first use: workers must fork before it is."""

import io
import re
from collections.abc import Callable
from typing import IO, Literal

import numpy as np
from PIL import (
    BmpImagePlugin,
    ImageFile,
    JpegImagePlugin,
    PngImagePlugin,
    PpmImagePlugin,
    TiffImagePlugin,
    WebPImagePlugin,
)

from models.arrays import Image
from runtime.errors import Invalid, TooLarge
from store.datasets.image_names import has_image_extension, is_camera_raw

IMAGE_KINDS = "JPEG, PNG, TIFF, WebP, BMP or PGM"
SIGNATURES = re.compile(
    rb"(?P<jpeg>\xff\xd8\xff)|(?P<png>\x89PNG)|(?P<tiff>II[*+]\0|MM\0[*+])|(?P<webp>RIFF....WEBP)"
    rb"|(?P<bmp>BM.{12}[\x0c-\x7c]\0\0\0)|(?P<pnm>P[1-6]\s+[#\d])",
    re.DOTALL,
)
HEAD_BYTES = 32  # enough for any signature
LONGEST_JPEG_SIDE = 65_500
RANGE_SAMPLE = 100_000  # values by which the range of a deep image is judged
OUTLYING = 1e-4  # share of them at each end that may be faults of the sensor
HEADER_READERS: dict[str, Callable[[IO[bytes]], ImageFile.ImageFile]] = {
    "jpeg": JpegImagePlugin.JpegImageFile,
    "png": PngImagePlugin.PngImageFile,
    "webp": WebPImagePlugin.WebPImageFile,
    "bmp": BmpImagePlugin.BmpImageFile,
    "pnm": PpmImagePlugin.PpmImageFile,
}


def image_kind(data: bytes) -> str | None:
    """The format that a file's first bytes announce, if it is one that we read."""
    match = SIGNATURES.match(data)
    return match.lastgroup if match else None


def is_picture(name: str, head: bytes) -> bool:
    """Whether a file is an image that we read, or is named as one and so counts as damaged."""
    return has_image_extension(name) or (image_kind(head) is not None and not is_camera_raw(name))


def media_type(data: bytes) -> str:
    kind = image_kind(data)
    return f"image/{kind.replace('pnm', 'x-portable-anymap')}" if kind else "application/octet-stream"


def decode_image(
    data: bytes, max_pixels: int, *, colour: bool = True, name: str = "The image", enough: int | None = None
) -> Image:
    """The picture as displayed, in 8 bits. Without `colour` it is grey, which decodes faster.

    So does a JPEG that is shrunk on the way, which it may be while its long side stays `enough`.
    """
    import cv2

    long_side = max(_stored_size(data, max_pixels, name))
    flags = cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_ANYCOLOR if colour else 0)
    if enough and image_kind(data) == "jpeg":
        shrinking = (
            cv2.IMREAD_REDUCED_GRAYSCALE_2,
            cv2.IMREAD_REDUCED_GRAYSCALE_4,
            cv2.IMREAD_REDUCED_GRAYSCALE_8,
        )
        flags |= (0, *shrinking)[sum(long_side >= factor * enough for factor in (2, 4, 8))]
    if image_kind(data) == "tiff":  # OpenCV cannot change the channels of a float TIFF while decoding it
        flags = cv2.IMREAD_UNCHANGED
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error as error:
        raise _damaged(name) from error
    if image is None:
        raise _damaged(name)
    if image.ndim == 3:
        image = np.ascontiguousarray(image[..., :3] if image.shape[2] > 2 else image[..., 0])
    if image.dtype != np.uint8:
        image = _stretch_to_bytes(image)
    if image.ndim == 3 and not colour:
        return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    return image


def displayed_size(data: bytes, max_pixels: int, name: str) -> tuple[int, int]:
    """The width and height of an image that decodes."""
    short, long = sorted(_stored_size(data, max_pixels, name))
    enough = 1 if long - short >= 8 else None  # a shrunk copy still shows which side is the long one
    height, width = decode_image(data, max_pixels, colour=False, name=name, enough=enough).shape
    return (long, short) if width > height else (short, long)


def encode_image(image: Image, extension: Literal[".png", ".jpg"]) -> bytes:
    import cv2

    return cv2.imencode(extension, image)[1].tobytes()


def for_browser(data: bytes, max_pixels: int, long_side: int | None, name: str = "The image") -> bytes:
    """A JPEG of exactly the pixels that models see, so that a click lands on the right one."""
    import cv2

    image = decode_image(data, max_pixels, name=name, enough=long_side)
    height, width = image.shape[:2]
    if long_side and (scale := long_side / max(height, width)) < 1:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return encode_image(image, ".jpg" if max(image.shape) <= LONGEST_JPEG_SIDE else ".png")


def _stored_size(data: bytes, max_pixels: int, name: str) -> tuple[int, int]:
    """Refuse what is no image, or too large a one, before any memory goes to its pixels."""
    kind = image_kind(data)
    if kind is None:
        raise Invalid(f"{name} is not a {IMAGE_KINDS} image.", code="bad_image")
    try:
        width, height = _tiff_size(data) if kind == "tiff" else HEADER_READERS[kind](io.BytesIO(data)).size
    except Exception as error:  # Pillow has no one error for a damaged header
        raise _damaged(name) from error
    if width * height > max_pixels:
        raise TooLarge(
            f"{name} is {width} x {height} pixels, over the limit of {max_pixels:,}. "
            "Shrink it, or raise LANDMARKD_MAX_PIXELS.",
            code="too_many_pixels",
        )
    return width, height


def _tiff_size(data: bytes) -> tuple[int, int]:
    """Read from the tags alone, since Pillow opens fewer kinds of TIFF than OpenCV decodes."""
    tags = TiffImagePlugin.ImageFileDirectory_v2(data[: 16 if b"+" in data[2:4] else 8])
    file = io.BytesIO(data)
    file.seek(tags.next)
    tags.load(file)
    return int(tags[TiffImagePlugin.IMAGEWIDTH]), int(tags[TiffImagePlugin.IMAGELENGTH])


def _stretch_to_bytes(image: Image) -> Image:
    """A deep file seldom says how much of its range is in use (12 bits in 16, floats), so its values do."""
    import cv2

    if image.dtype.kind == "f":
        finite = np.isfinite(image)
        image[~finite] = image.min(where=finite, initial=np.finfo(image.dtype).max)
    # A few hot or dead pixels would leave the rest of the picture a handful of grey levels.
    sample = image.ravel()[:: image.size // RANGE_SAMPLE | 1].astype(float)
    low, high = np.quantile(sample, [OUTLYING, 1 - OUTLYING], method="nearest")
    if reach := high - low:
        bounds = np.clip([low - reach, high + reach], image.min(), image.max())
        np.clip(image, *bounds.astype(image.dtype), out=image)
    return cv2.normalize(image, np.empty(image.shape, np.uint8), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def _damaged(name: str) -> Invalid:
    return Invalid(f"{name} is damaged or cut short, and cannot be decoded.", code="bad_image")
