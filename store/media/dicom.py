"""DICOM pictures. Only the tags named here are ever parsed, so no patient's details can be repeated."""

import io
import logging

import imagecodecs
import numpy as np
import pydicom
from pydicom import pixels, uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.encaps import get_frame

from models.arrays import Image
from store.media.tones import as_bgr, as_bytes

EMPTY = bytes(128) + b"DICM"
_KEPT = (
    *("Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "PlanarConfiguration"),
    *("BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation", "PhotometricInterpretation"),
    *("RescaleSlope", "RescaleIntercept", "ModalityLUTSequence", "PresentationLUTShape"),
    *("WindowCenter", "WindowWidth", "VOILUTFunction", "VOILUTSequence"),
    *(
        f"{colour}PaletteColorLookupTable{part}"
        for colour in ("Red", "Green", "Blue")
        for part in ("Descriptor", "Data")
    ),
    *("PixelSpacing", "ImagerPixelSpacing", "BurnedInAnnotation"),
    *("PixelData", "FloatPixelData"),
)
_KEPT_IN_A_TABLE = ("LUTDescriptor", "LUTData")
_NOBODY = uid.UID("2.25.0")
_HEADER_BYTES = 4096
# X-ray machines often use these codecs, for which pydicom itself needs further packages.
_CODECS = {
    **dict.fromkeys((uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1), "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
}

logging.getLogger("pydicom").propagate = False  # it quotes the values that it finds odd


def size(data: bytes) -> tuple[int, int]:
    header = _read(data, with_pixels=False)
    return int(header.Columns), int(header.Rows)


def holds_no_picture(data: bytes) -> bool:
    """As the DICOMDIR and the reports on a hospital's disc do."""
    try:
        return "Rows" not in _read(data, with_pixels=False)
    except Exception:  # it is damaged, which decoding will say
        return False


def pixel_sides(data: bytes) -> tuple[float, float, bool]:
    """A pixel's width and height in millimetres, if the file says."""
    header = _read(data, with_pixels=False)
    down, across = map(float, header.get("PixelSpacing") or header.get("ImagerPixelSpacing") or (0, 0))
    return (across, down, True) if 0 < across < np.inf and 0 < down < np.inf else (1, 1, False)


def shows_patient_details(data: bytes) -> bool:
    return _read(data, with_pixels=False).get("BurnedInAnnotation") == "YES"


def anonymous(data: bytes) -> bytes:
    """A DICOM file of the same picture and spacing, with nothing else."""
    source, copy = _read(data, with_pixels=True), Dataset()
    for keyword in _KEPT:
        if keyword in source:
            copy.add(source[keyword])
    for table in (*copy.get("ModalityLUTSequence", ()), *copy.get("VOILUTSequence", ())):
        for element in list(table):
            if element.keyword not in _KEPT_IN_A_TABLE:
                del table[element.tag]
    copy.SOPClassUID, copy.SOPInstanceUID = uid.SecondaryCaptureImageStorage, _NOBODY
    copy.file_meta = FileMetaDataset()
    copy.file_meta.TransferSyntaxUID = source.file_meta.TransferSyntaxUID
    copy.file_meta.ImplementationClassUID = _NOBODY
    copy.file_meta.ImplementationVersionName = "landmarkd"  # pydicom's own would change the digest
    copy.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def decode(data: bytes) -> Image:
    """The first frame in grey or BGR bytes, through the file's window."""
    dicom = _read(data, with_pixels=True)
    image = _stored_values(dicom)
    if dicom.PhotometricInterpretation == "PALETTE COLOR":
        image = pixels.apply_color_lut(image, dicom)
    if image.ndim == 3:
        return as_bgr(image)
    image = pixels.apply_modality_lut(image, dicom)
    if dicom.get("VOILUTSequence"):
        image = pixels.apply_voi(image.astype(np.int32), dicom)
    elif dicom.get("WindowWidth") and dicom.get("WindowCenter") is not None:
        image = pixels.apply_windowing(image, dicom)
    inverted = (
        dicom.PhotometricInterpretation == "MONOCHROME1" or dicom.get("PresentationLUTShape") == "INVERSE"
    )
    return 255 - as_bytes(image) if inverted else as_bytes(image)


def _stored_values(dicom: Dataset) -> Image:
    if not (codec := _CODECS.get(dicom.file_meta.TransferSyntaxUID)):
        return pixels.pixel_array(dicom, index=0)
    frame = get_frame(dicom.PixelData, 0, number_of_frames=int(dicom.get("NumberOfFrames") or 1))
    shape = (dicom.Rows, dicom.Columns, 3)[: 2 + (dicom.SamplesPerPixel > 1)]
    room = np.empty(shape, np.uint16 if dicom.BitsStored > 8 else np.uint8)  # a larger frame is an error
    image = getattr(imagecodecs, codec)(frame, out=room)
    if dicom.PixelRepresentation:  # signed
        spare = 8 * image.itemsize - dicom.BitsStored
        return (image << spare).view(f"i{image.itemsize}") >> spare
    return image


def _read(data: bytes, *, with_pixels: bool) -> Dataset:
    if uid.DeflatedExplicitVRLittleEndian.encode() in data[:_HEADER_BYTES]:
        raise NotImplementedError("A deflated file would be unpacked whole before its size is known.")
    return pydicom.dcmread(io.BytesIO(data), stop_before_pixels=not with_pixels, specific_tags=list(_KEPT))
