"""The tags that say how to show and measure a DICOM picture. No others are kept, so none can be repeated."""

import io
import logging
import math
from collections.abc import Iterator
from contextlib import suppress

import pydicom
from pydicom import uid
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset
from pydicom.valuerep import DSfloat

_SPACINGS = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing")  # the best first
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
    *("PixelPaddingValue", "PixelPaddingRangeLimit", "BurnedInAnnotation"),
    *(*_SPACINGS, "PixelAspectRatio", "PixelData", "FloatPixelData"),
)
_KEPT_IN_A_TABLE = ("LUTDescriptor", "LUTData")
_KEPT_IN_A_REGION = ("PhysicalUnitsXDirection", "PhysicalUnitsYDirection", "PhysicalDeltaX", "PhysicalDeltaY")
_REGIONS = "SequenceOfUltrasoundRegions"
# An enhanced file has some of the same tags in these parts of these groups.
_GROUPS = ("SharedFunctionalGroupsSequence", "PerFrameFunctionalGroupsSequence")
_PARTS = ("PixelMeasures", "FramePixelDataProperties", "PixelValueTransformation", "FrameVOILUT")
_CENTIMETRES = 3  # a region's code for them
_LONGEST_CODE = 16
_HEADER_BYTES = 4096

logging.getLogger("pydicom").propagate = False  # it quotes the values that it finds odd


def read_tags(data: bytes, *, with_pixels: bool = False) -> Dataset:
    """Those of the first frame, in one flat list. Empty and senseless ones are left out."""
    if uid.DeflatedExplicitVRLittleEndian.encode() in data[:_HEADER_BYTES]:
        raise NotImplementedError("A deflated file would be unpacked whole before its size is known.")
    wanted = [*_KEPT, *_GROUPS, _REGIONS]
    source = pydicom.dcmread(io.BytesIO(data), stop_before_pixels=not with_pixels, specific_tags=wanted)
    tags = Dataset()
    for part in (source, *_functional_groups(source)):
        tags.update(_only(part, _KEPT))
    for keyword in ("ModalityLUTSequence", "VOILUTSequence"):
        tables = [_only(table, _KEPT_IN_A_TABLE) for table in tags.get(keyword, ())]
        tags.pop(keyword, None)
        if whole := [table for table in tables if len(table) == len(_KEPT_IN_A_TABLE)]:
            setattr(tags, keyword, whole)
    if regions := [_only(region, _KEPT_IN_A_REGION) for region in source.get(_REGIONS) or ()]:
        setattr(tags, _REGIONS, regions)
    tags.file_meta = source.file_meta
    return tags


def pixel_sides(tags: Dataset) -> tuple[float, float, bool]:
    """A pixel's width and height, and whether those are in millimetres or only in proportion."""
    stated, regions = [_sides(tags.get(keyword)) for keyword in _SPACINGS], region_sides(tags)
    for sides in (stated[0], regions[0] if len(regions) == 1 else None, *stated[1:]):
        if sides:
            return *sides, True
    across, down = _sides(tags.get("PixelAspectRatio")) or (1, 1)
    return across, down, False


def region_sides(tags: Dataset) -> list[tuple[float, float]]:
    """The pixel sizes of an ultrasound's regions, in millimetres. Traces over time have none."""
    found = {
        _sides([round(abs(10 * region.get(f"PhysicalDelta{axis}", 0)), 9) for axis in "YX"])
        for region in tags.get(_REGIONS, ())
        if all(region.get(f"PhysicalUnits{axis}Direction") == _CENTIMETRES for axis in "XY")
    }
    return list(filter(None, found))


def _sides(stated: list[DSfloat] | list[float] | None) -> tuple[float, float] | None:
    """DICOM gives the height first."""
    with suppress(TypeError, ValueError):
        down, across = map(float, stated or ())
        if 0 < across < math.inf and 0 < down < math.inf:
            return across, down
    return None


def _functional_groups(source: Dataset) -> Iterator[Dataset]:
    for groups in filter(None, map(source.get, _GROUPS)):
        for part in _PARTS:
            yield from (groups[0].get(f"{part}Sequence") or [])[:1]


def _only(source: Dataset, keywords: tuple[str, ...]) -> Dataset:
    kept = Dataset()
    for keyword in keywords:
        with suppress(Exception):  # it is absent, or cannot be parsed
            if _makes_sense(source[keyword]):
                kept.add(source[keyword])
    return kept


def _makes_sense(element: DataElement) -> bool:
    """Our only texts are short codes. A damaged length could make one swallow the tags after it."""
    texts = [each for each in (element.value if element.VM > 1 else [element.value]) if isinstance(each, str)]
    is_code = element.VR == "CS" and element.VM == 1 and len(element.value) <= _LONGEST_CODE
    return not element.is_empty and (is_code or not texts)
