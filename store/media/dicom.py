"""DICOM pictures, as a viewer shows them."""

import struct
from contextlib import suppress

import imagecodecs
import numpy as np
from pydicom import pixels, uid
from pydicom.dataset import Dataset
from pydicom.encaps import get_frame

from models.arrays import Image
from store.media.dicom_tags import read_tags
from store.media.tones import as_bgr, as_bytes

_LOSSLESS_JPEG = (uid.JPEGLossless, uid.JPEGLosslessSV1)
# X-ray machines often use these codecs, for which pydicom itself needs further packages.
_CODECS = {
    **dict.fromkeys((uid.JPEGExtended12Bit, *_LOSSLESS_JPEG), "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k_decode"),
}
_READ_BY_PYDICOM = (*uid.UncompressedTransferSyntaxes, uid.JPEGBaseline8Bit, uid.RLELossless)
_JPEG_2000_SIZE = b"\xff\x4f\xff\x51"


def size(data: bytes) -> tuple[int, int]:
    tags = read_tags(data)
    return int(tags.Columns), int(tags.Rows)


def holds_no_picture(data: bytes) -> bool:
    """As the DICOMDIR and the reports on a hospital's disc do."""
    try:
        return "Rows" not in read_tags(data)
    except Exception:  # it is damaged, which decoding will say
        return False


def decode(data: bytes) -> Image:
    """The first frame in grey or BGR bytes, through the file's window."""
    dicom = read_tags(data, with_pixels=True)
    stored = stored_values(dicom)
    if dicom.PhotometricInterpretation == "PALETTE COLOR":
        stored = pixels.apply_color_lut(stored, dicom)
    if stored.ndim == 3:
        return as_bgr(stored)
    image, padding = _windowed(stored, dicom), _padding(stored, dicom)
    inverted = (
        dicom.PhotometricInterpretation == "MONOCHROME1" or dicom.get("PresentationLUTShape") == "INVERSE"
    )
    if padding.any() and not padding.all():  # it is shown black, and takes no part of the range
        image = np.where(padding, image[~padding].max() if inverted else image[~padding].min(), image)
    return 255 - as_bytes(image) if inverted else as_bytes(image)


def stored_values(dicom: Dataset) -> Image:
    """Of the first frame, with colours as RGB. It fills in the tags that some machines leave empty."""
    syntax = dicom.file_meta.TransferSyntaxUID
    if syntax not in (*_CODECS, *_READ_BY_PYDICOM):
        raise NotImplementedError
    in_colour = dicom.setdefault("SamplesPerPixel", 1).value > 1
    dicom.setdefault("PhotometricInterpretation", "RGB" if in_colour else "MONOCHROME2")
    if in_colour:
        dicom.setdefault("PlanarConfiguration", 0)
    if "FloatPixelData" not in dicom:
        dicom.setdefault("BitsStored", dicom.BitsAllocated)
        dicom.setdefault("PixelRepresentation", 0)
    if syntax not in _CODECS:
        return pixels.pixel_array(dicom, index=0)
    image = _unpacked(dicom, syntax)
    if dicom.PhotometricInterpretation.startswith("YBR_FULL") and syntax != uid.JPEGExtended12Bit:
        return pixels.convert_color_space(image, "YBR_FULL", "RGB")
    if dicom.PixelRepresentation:  # signed
        spare = max(0, 8 * image.itemsize - dicom.BitsStored)
        return (image << spare).view(f"i{image.itemsize}") >> spare
    return image


def _unpacked(dicom: Dataset, syntax: uid.UID) -> Image:
    """A frame that is larger than the tags say is an error, and gets no memory."""
    frame = get_frame(dicom.PixelData, 0, number_of_frames=int(dicom.get("NumberOfFrames", 1)))
    shape = (dicom.Rows, dicom.Columns, 3)[: 2 + (dicom.SamplesPerPixel > 1)]
    if syntax in uid.JPEG2000TransferSyntaxes:
        right, bottom, left, top = struct.unpack_from(">4I", frame, frame.index(_JPEG_2000_SIZE) + 8)
        if (bottom - top, right - left) != shape[:2]:
            raise ValueError
    unconverted = (
        {"colorspace": "RGB", "outcolorspace": "RGB"} if syntax in _LOSSLESS_JPEG and shape[2:] else {}
    )
    room = bytearray(int(np.prod(shape)) * min(4, -(-dicom.BitsAllocated // 8)))
    image: Image = getattr(imagecodecs, _CODECS[syntax])(frame, out=room, **unconverted)
    if image.shape != shape:
        raise ValueError
    return image


def _windowed(image: Image, dicom: Dataset) -> Image:
    if "ModalityLUTSequence" in dicom:
        image = _looked_up(image, dicom.ModalityLUTSequence[0], dicom)
    elif "RescaleSlope" in dicom or "RescaleIntercept" in dicom:
        image = image * float(dicom.get("RescaleSlope") or 1) + float(dicom.get("RescaleIntercept", 0))
    if "VOILUTSequence" in dicom:
        return _looked_up(image, dicom.VOILUTSequence[0], dicom)
    if "WindowWidth" in dicom and "WindowCenter" in dicom:
        with suppress(ValueError):  # a window of no width
            return pixels.apply_windowing(image, dicom)
    return image


def _looked_up(image: Image, table: Dataset, dicom: Dataset) -> Image:
    """Entries of 8 bits come one to a word, or two. pydicom reads only the former, and wrongly."""
    (count, first, bits), data = table.LUTDescriptor, table.LUTData
    word = "<u2" if dicom.file_meta.TransferSyntaxUID.is_little_endian else ">u2"
    entries = np.frombuffer(data, word) if isinstance(data, bytes) else np.array(data, "<u2", ndmin=1)
    if len(entries) < (count := count or 2**16):
        entries = entries.astype("<u2").view(np.uint8)
    entries = entries[:count].astype(np.uint8 if bits == 8 and entries.max() < 256 else np.uint16)
    return entries[(image.astype(np.int32) - first).clip(0, count - 1)]


def _padding(stored: Image, dicom: Dataset) -> Image:
    """Where the pixels lie outside what was scanned."""
    if (value := dicom.get("PixelPaddingValue")) is None:
        return np.zeros(1, bool)
    ends = np.array([value, dicom.get("PixelPaddingRangeLimit", value)]).astype(stored.dtype)  # sign and all
    return (ends.min() <= stored) & (stored <= ends.max())
