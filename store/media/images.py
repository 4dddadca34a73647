"""Image files to arrays and back. Decoders are imported on first use: workers must fork before OpenCV is."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Literal

import numpy as np
from PIL import (
    AvifImagePlugin,
    BmpImagePlugin,
    GifImagePlugin,
    ImageFile,
    Jpeg2KImagePlugin,
    JpegImagePlugin,
    PngImagePlugin,
    PpmImagePlugin,
    WebPImagePlugin,
)

from models.arrays import Image
from runtime.errors import Invalid, TooLarge
from store.media.kinds import IMAGE_KINDS, image_kind
from store.media.metadata import orientation
from store.media.tones import as_bgr, as_bytes, on_background, turned

LONGEST_JPEG_SIDE = 65_500
HEADER_READERS: dict[str | None, Callable[[IO[bytes]], ImageFile.ImageFile]] = {
    "jpeg": JpegImagePlugin.JpegImageFile,
    "png": PngImagePlugin.PngImageFile,
    "webp": WebPImagePlugin.WebPImageFile,
    "bmp": BmpImagePlugin.BmpImageFile,
    "gif": GifImagePlugin.GifImageFile,
    "avif": AvifImagePlugin.AvifImageFile,
    "jp2": Jpeg2KImagePlugin.Jpeg2KImageFile,
    "pnm": PpmImagePlugin.PpmImageFile,
}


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
    with _explained(name):
        if (image := _decode_beyond_opencv(data)) is not None:
            image = turned(image, orientation(data))
        elif (image := cv2.imdecode(np.frombuffer(data, np.uint8), flags)) is not None:
            image = as_bytes(image)
        else:
            raise ValueError
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 and not colour else image


def displayed_size(data: bytes, max_pixels: int, name: str, trusting: bool = False) -> tuple[int, int]:
    """The width and height of an image that decodes. If `trusting`, a plain one is taken to."""
    stored = _stored_size(data, max_pixels, name)
    if trusting and image_kind(data) in ("jpeg", "png") and orientation(data) == 1:
        return stored
    short, long = sorted(stored)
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
    with _explained(name):
        if kind == "tiff":
            from store.media import tiff

            width, height = tiff.page_size(tiff.first_page(data))
        elif kind == "dicom":
            from store.media import dicom

            width, height = dicom.size(data)
        elif kind == "heic":
            from pi_heif import open_heif

            width, height = open_heif(data).size
        else:
            width, height = HEADER_READERS[kind](io.BytesIO(data)).size
    if width * height > max_pixels:
        raise TooLarge(
            f"{name} is {width} x {height} pixels, over the limit of {max_pixels:,}. "
            "Shrink it, or raise LANDMARKD_MAX_PIXELS.",
            code="too_many_pixels",
        )
    return width, height


def _decode_beyond_opencv(data: bytes) -> Image | None:
    """Grey or BGR bytes, not yet turned, of what OpenCV does not show as a viewer does."""
    match kind := image_kind(data):
        case "tiff":
            from store.media import tiff

            return tiff.decode_page(tiff.first_page(data))
        case "dicom":
            from store.media import dicom

            return dicom.decode(data)
        case "heic":
            from pi_heif import open_heif

            return _from_channels(np.array(open_heif(data)))
        case "gif" | "avif":
            return _from_channels(np.array(HEADER_READERS[kind](io.BytesIO(data)).convert("RGBA")))
        case "png" | "webp" if (header := HEADER_READERS[kind](io.BytesIO(data))).has_transparency_data:
            from imagecodecs import png_decode  # Pillow would cut 16 bits to 8

            return _from_channels(png_decode(data) if kind == "png" else np.array(header))
    return None


def _from_channels(pixels: Image) -> Image:
    """From grey or RGB, with or without alpha."""
    pixels = np.atleast_3d(pixels)
    image = as_bytes(pixels[..., 0]) if pixels.shape[2] < 3 else as_bgr(pixels)
    return on_background(image, pixels[..., -1]) if pixels.shape[2] in (2, 4) else image


@contextmanager
def _explained(name: str) -> Iterator[None]:
    """Decoders have no one error for a damaged file, and their messages may quote what it holds."""
    try:
        yield
    except MemoryError:
        raise
    except NotImplementedError:
        raise Invalid(
            f"{name} is compressed in a way that is not read. Save it uncompressed.", code="bad_image"
        ) from None
    except Exception:
        raise Invalid(f"{name} is damaged or cut short, and cannot be decoded.", code="bad_image") from None
