"""A page of a TIFF, in any codec, layout and photometric interpretation."""

import io
import logging

import numpy as np
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TiffFile, TiffPage

from models.arrays import Image
from store.media.tones import as_bgr, as_bytes, on_background

_CHANNELS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
_MOST_CHANNELS = 16
_LARGEST_PADDED_TILE = 4096**2
_ORIENTATION = 274

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # it remarks on each odd tag


def first_page(data: bytes) -> TiffPage:
    return TiffFile(io.BytesIO(data)).pages.first


def page_size(page: TiffPage) -> tuple[int, int]:
    tile = page.tilewidth * page.tilelength * page.tiledepth
    if page.samplesperpixel * page.imagedepth > _MOST_CHANNELS or tile > page.size + _LARGEST_PADDED_TILE:
        raise ValueError("Its tags ask for far more memory than a picture of its size takes.")
    return int(page.imagewidth), int(page.imagelength)


def page_orientation(page: TiffPage) -> int:
    return int(page.tags.valueof(_ORIENTATION, 1))


def decode_page(page: TiffPage) -> Image | None:
    """Grey or BGR bytes, not yet turned. None for the colour spaces that OpenCV converts, such as Lab."""
    photometric = page.photometric
    if photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG:
        photometric = PHOTOMETRIC.RGB  # the codec converts it
    if photometric not in _CHANNELS:
        return None
    if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > page.parent.filehandle.size:
        raise ValueError("It is cut short.")
    planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # (planes, height, width, samples)
    samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
    count = _CHANNELS[PHOTOMETRIC(photometric)]
    if photometric == PHOTOMETRIC.PALETTE:
        palette = np.asarray(page.colormap).T[:, ::-1]
        image = (palette >> 8 if palette.max() > 255 else palette).astype(np.uint8)[samples[..., 0]]
    elif photometric == PHOTOMETRIC.SEPARATED:
        paper = 1 - samples[..., :4].astype(np.float32) / (2**page.bitspersample - 1)
        image = np.rint(255 * paper[..., 2::-1] * paper[..., 3:]).astype(np.uint8)
    else:
        image = _levels(samples[..., 0] if count == 1 else samples[..., :3], page.bitspersample)
        image = image if count == 1 else as_bgr(image)
        image = 255 - image if photometric == PHOTOMETRIC.MINISWHITE else image
    for channel, meaning in enumerate(page.extrasamples, count):
        if meaning != EXTRASAMPLE.UNSPECIFIED:
            alpha = samples[..., channel]
            return on_background(image, alpha, premultiplied=meaning == EXTRASAMPLE.ASSOCALPHA)
    return image


def _levels(samples: Image, bits: int) -> Image:
    shallow = samples.dtype.kind in "bu" and samples.dtype.itemsize == 1 and bits in range(1, 8)
    return samples.astype(np.uint8) * np.uint8(255 // (2**bits - 1)) if shallow else as_bytes(samples)
