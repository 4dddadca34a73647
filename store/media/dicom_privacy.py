"""What is stored of a DICOM file. What is never stored cannot be downloaded."""

import io

from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.pixels.utils import get_expected_length

from store.media.dicom import stored_values
from store.media.dicom_tags import read_tags, region_sides

_EMPTY = bytes(128) + b"DICM"
_NOBODY = uid.UID("2.25.0")


def remarks(data: bytes) -> list[str]:
    """What its owner should know, as the titles of lists of files."""
    tags = read_tags(data)
    applying = {
        "DICOM files that say their pixels show a patient's details": tags.get("BurnedInAnnotation") == "YES",
        "DICOM files of several frames, of which only the first is read": tags.get("NumberOfFrames", 1) > 1,
        "Ultrasound files whose regions differ in scale, so that none is used": len(region_sides(tags)) > 1,
    }
    return [title for title, applies in applying.items() if applies]


def anonymous(data: bytes) -> bytes:
    """A DICOM file of the same picture and spacing, with nothing else. The picture must be one that decodes.

    Compressed pixels are unpacked, since a JPEG may hide text in its EXIF, in comments or past its end.
    """
    copy = read_tags(data, with_pixels=True)
    syntax, values = copy.file_meta.TransferSyntaxUID, stored_values(copy)
    if syntax.is_compressed:
        syntax = uid.ExplicitVRLittleEndian
        copy.pop("NumberOfFrames", None)
        copy.BitsAllocated, copy.BitsStored = 8 * values.itemsize, min(copy.BitsStored, 8 * values.itemsize)
        copy.HighBit = copy.BitsStored - 1
        copy.add_new("PixelData", "OW" if values.itemsize > 1 else "OB", values.tobytes())
        if values.ndim == 3:
            copy.PhotometricInterpretation, copy.PlanarConfiguration = "RGB", 0
    else:
        element = copy["PixelData" if "PixelData" in copy else "FloatPixelData"]
        element.value = element.value[: get_expected_length(copy)]
    return _saved(copy, syntax)


def remains(data: bytes) -> bytes:
    """Of a file that does not decode: no more than it takes to be refused again for the same cause."""
    try:
        tags, copy = read_tags(data), Dataset()
        copy.Rows, copy.Columns = int(tags.Rows), int(tags.Columns)
        syntax = tags.file_meta.TransferSyntaxUID
        return _saved(copy, syntax) if syntax in uid.AllTransferSyntaxes else _EMPTY
    except NotImplementedError:
        return _EMPTY + uid.DeflatedExplicitVRLittleEndian.encode()
    except Exception:
        return _EMPTY


def _saved(copy: Dataset, syntax: uid.UID) -> bytes:
    copy.SOPClassUID, copy.SOPInstanceUID = uid.SecondaryCaptureImageStorage, _NOBODY
    copy.file_meta = FileMetaDataset()
    copy.file_meta.TransferSyntaxUID = syntax
    copy.file_meta.ImplementationClassUID = _NOBODY
    copy.file_meta.ImplementationVersionName = "landmarkd"  # pydicom's own would change the digest
    copy.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()
