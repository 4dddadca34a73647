"""TIFF, PNG, HEIC and DICOM pictures decode as a viewer shows them."""

import io

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pydicom
import pytest
import tifffile
from PIL import Image, ImageOps
from pydicom import uid
from pydicom.encaps import encapsulate

from store.media.dicom_privacy import anonymous
from store.media.images import decode_image, displayed_size
from store.media.metadata import image_facts
from tests.store.test_images import LIMIT, assert_shows, saved, scene

RGB, GREY = np.asarray(scene()), np.asarray(scene().convert("L"))
DEEP = GREY.astype("u2") * 16
HALF = np.broadcast_to(np.where(np.arange(64) < 32, 255, 0).astype("u1"), GREY.shape)
CUT_OUT = Image.fromarray(np.where(HALF[..., None], RGB, 255).astype("u1"))
YBR, SIGNED = np.asarray(scene().convert("YCbCr")), DEEP.astype("i2") - 2048
STATED = {
    "RescaleSlope": 1,
    "RescaleIntercept": 0,
    "WindowCenter": 2048,
    "WindowWidth": 4096,
    "VOILUTFunction": "LINEAR",
}


def item(**tags):
    (dicom := pydicom.Dataset()).update(tags)
    return dicom


def table(kind):
    lut = item(LUTExplanation="Secret")
    lut.add_new("LUTDescriptor", "US", [4096, 0, 8])
    lut.add_new("LUTData", "OW", (np.arange(4096) // 16).astype(kind).tobytes())
    return lut


def region(across, down, units=3):
    return item(
        PhysicalUnitsXDirection=units, PhysicalUnitsYDirection=3, PhysicalDeltaX=across, PhysicalDeltaY=down
    )


def group(part, **tags):
    return [item(**{f"{part}Sequence": [item(**tags, ImageComments="Secret")]})]


def tiff(pixels, **options):
    tifffile.imwrite(file := io.BytesIO(), pixels, **options)
    return file.getvalue()


def x_ray(pixels=DEEP, interpretation="MONOCHROME2", syntax=None, encoded=None, **tags):
    dicom = pydicom.Dataset()
    dicom.set_pixel_data(pixels, interpretation, 12 if pixels.itemsize == 2 else 8)
    dicom.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    dicom.update({"PatientName": "Secret^Name", "PatientID": "Secret42", **tags})
    dicom.private_block(0x0009, "Secret maker", create=True).add_new(1, "LO", "Secret note")
    if syntax:
        dicom.file_meta.TransferSyntaxUID = syntax
    if encoded:
        dicom.PixelData = encapsulate([bytes(encoded)])
    dicom.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


SAME_PICTURE = {
    "white is zero": lambda: tiff(255 - GREY, photometric="miniswhite"),
    "deep, white is zero": lambda: tiff(4095 - DEEP, photometric="miniswhite"),
    "float, white is zero": lambda: tiff(1 - GREY.astype("f4") / 255, photometric="miniswhite"),
    "planes": lambda: tiff(
        np.moveaxis(RGB, 2, 0).astype("u2") * 16, photometric="rgb", planarconfig="separate"
    ),
    "tiles": lambda: tiff(RGB, tile=(16, 16), compression="lzw", predictor=True),
    "big-endian": lambda: tiff(DEEP, byteorder=">"),
    "signed": lambda: tiff(DEEP.astype("i2") - 2000),
    "32 bits": lambda: tiff(DEEP.astype("u4") * 1000),
    "half floats": lambda: tiff(GREY.astype("f2")),
    "12 bits, packed": lambda: tiff(DEEP, bitspersample=12),
    "4 bits": lambda: tiff(np.rint(GREY / 17).astype("u1"), bitspersample=4),
    "deep CMYK": lambda: tiff(np.dstack([255 - RGB, 0 * GREY]).astype("u2") * 257, photometric="separated"),
    "a fourth channel that is no alpha": lambda: tiff(np.dstack([RGB, HALF]), extrasamples=["unspecified"]),
    "YCbCr": lambda: saved(scene().convert("YCbCr"), "TIFF"),
    **{
        codec: lambda codec=codec: tiff(RGB, compression=codec)
        for codec in ("zstd", "lzma", "jpeg", "jpeg2000", "webp", "packbits", "lerc", "jpegxl")
    },
    "alpha left at zero": lambda: saved(Image.fromarray(np.dstack([RGB, 0 * GREY])), "PNG"),
    "DICOM": x_ray,
    "DICOM, inverted": lambda: x_ray(4095 - DEEP, "MONOCHROME1", PresentationLUTShape="INVERSE"),
    "DICOM, implicit": lambda: x_ray(syntax=uid.ImplicitVRLittleEndian),
    "DICOM, rescaled": lambda: x_ray(RescaleSlope=2, RescaleIntercept=-1000),
    "DICOM in colour": lambda: x_ray(RGB, "RGB"),
    "DICOM, lossless JPEG": lambda: x_ray(
        syntax=uid.JPEGLosslessSV1, encoded=imagecodecs.jpeg8_encode(DEEP, lossless=True, bitspersample=12)
    ),
    "DICOM, JPEG-LS": lambda: x_ray(syntax=uid.JPEGLSLossless, encoded=imagecodecs.jpegls_encode(DEEP)),
    "DICOM, YBR in JPEG-LS": lambda: x_ray(
        YBR, "YBR_FULL", uid.JPEGLSLossless, imagecodecs.jpegls_encode(YBR)
    ),
    "DICOM, RGB in JPEG-LS": lambda: x_ray(RGB, "RGB", uid.JPEGLSLossless, imagecodecs.jpegls_encode(RGB)),
    "DICOM, YBR in lossless JPEG": lambda: x_ray(
        YBR, "YBR_FULL", uid.JPEGLosslessSV1, imagecodecs.jpeg8_encode(YBR, lossless=True)
    ),
    "DICOM, JPEG with EXIF": lambda: x_ray(
        YBR,
        "YBR_FULL",
        uid.JPEGBaseline8Bit,
        saved(scene(), "JPEG", quality=95, subsampling=0, exif=b"Exif\0\0Secret", comment="Secret")
        + b"Secret",
    ),
    "DICOM, HTJ2K": lambda: x_ray(
        syntax=uid.HTJ2KLossless, encoded=imagecodecs.htj2k_encode(DEEP, reversible=True)
    ),
    "DICOM, HTJ2K in colour": lambda: x_ray(
        RGB, "RGB", uid.HTJ2K, imagecodecs.htj2k_encode(RGB, reversible=True)
    ),
    "DICOM, signed JPEG 2000": lambda: x_ray(
        SIGNED,
        syntax=uid.JPEG2000Lossless,
        encoded=imagecodecs.jpeg2k_encode(SIGNED, codecformat="j2k", bitspersample=12),
    ),
    **{
        f"DICOM, empty {tag}": lambda tag=tag: x_ray(**STATED | {tag: None})
        for tag in (*STATED, "NumberOfFrames", "PixelSpacing", "VOILUTSequence", "PixelRepresentation")
    },
    "DICOM, a window of no width": lambda: x_ray(WindowCenter=0, WindowWidth=0),
    **{
        f"DICOM, 8-bit table in {kind}": lambda kind=kind: x_ray(VOILUTSequence=[table(kind)])
        for kind in ("u1", "<u2")
    },
    "GIF": lambda: saved(scene(), "GIF"),
    "AVIF": lambda: saved(scene(), "AVIF", quality=95),
    "JPEG 2000": lambda: saved(scene(), "JPEG2000"),
    "deep JPEG 2000": lambda: imagecodecs.jpeg2k_encode(DEEP),
    "DICOM, JPEG 2000": lambda: x_ray(
        syntax=uid.JPEG2000Lossless,
        encoded=imagecodecs.jpeg2k_encode(DEEP, codecformat="j2k", bitspersample=12),
    ),
}
TRANSPARENT = {
    "PNG": lambda: saved(Image.fromarray(np.dstack([RGB, HALF])), "PNG"),
    "grey PNG": lambda: saved(Image.fromarray(np.dstack([GREY, HALF])), "PNG"),
    "deep PNG": lambda: imagecodecs.png_encode(np.dstack([RGB, HALF]).astype("u2") * 257),
    "PNG with a key": lambda: saved(Image.fromarray(np.where(HALF, GREY & 254, 7)), "PNG", transparency=7),
    "palette PNG": lambda: saved(Image.fromarray(np.dstack([RGB, HALF])).quantize(), "PNG"),
    "WebP": lambda: saved(Image.fromarray(np.dstack([RGB, HALF])), "WEBP", lossless=True),
    "TIFF": lambda: tiff(np.dstack([RGB, HALF]), extrasamples=["unassalpha"]),
    "premultiplied": lambda: tiff(
        np.dstack([RGB * (HALF[..., None] > 0), HALF]), extrasamples=["assocalpha"]
    ),
}


@pytest.mark.parametrize("variant", SAME_PICTURE)
def test_every_variant_shows_the_same_picture(variant):
    assert_shows(SAME_PICTURE[variant](), scene())


@pytest.mark.parametrize("variant", TRANSPARENT)
def test_what_is_transparent_is_white(variant):
    assert_shows(TRANSPARENT[variant](), CUT_OUT)


@pytest.mark.parametrize(("ink", "background"), [(0, 255), (255, 0)])
def test_a_drawing_that_lies_in_the_alpha_channel_is_seen(ink, background):
    data = saved(Image.fromarray(np.dstack([np.full_like(RGB, ink), HALF])), "PNG")
    assert decode_image(data, LIMIT, colour=False)[0, [0, -1]].tolist() == [ink, background]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("kind", "mode"), [("PNG", "RGBA"), ("JPEG", "RGB"), ("TIFF", "YCbCr"), ("WEBP", "RGB"), ("AVIF", "RGB")]
)
def test_the_orientation_that_is_stated_is_the_one_applied(kind, mode, orientation):
    picture = scene().convert(mode)
    (exif := picture.getexif())[0x0112] = orientation
    data = saved(picture, kind, exif=exif.tobytes())
    assert image_facts(data).get("orientation", 1) == orientation
    assert_shows(data, ImageOps.exif_transpose(picture))


def test_a_phones_heic_is_turned_once():
    (exif := Image.Exif())[0x0112] = 6
    pillow_heif.from_pillow(scene()).save(file := io.BytesIO(), exif=exif.tobytes(), quality=90)
    assert_shows(file.getvalue(), scene().rotate(-90, expand=True))
    assert (displayed_size(file.getvalue(), LIMIT, "a"), image_facts(file.getvalue())) == ((48, 64), {})


@pytest.mark.parametrize(("gain", "offset"), [(16, 0), (4, 0), (16, 30_000)])
def test_a_burnt_in_scale_bar_leaves_the_picture_as_it_was(gain, offset):
    plain = cv2.resize(GREY, (640, 480)).clip(1).astype("u2") * gain + offset
    lettering = cv2.putText(np.zeros(plain.shape, "u1"), "100 um", (20, 440), 0, 1, 255, 2, cv2.LINE_AA) / 255
    marked = (plain * (1 - lettering) + 65535 * lettering).astype("u2")
    marked[446:474, 16:144] = 0
    marked[450:470, 20:140] = 65535
    shown = decode_image(tiff(marked), LIMIT)
    np.testing.assert_array_equal(shown[:400], decode_image(tiff(plain), LIMIT)[:400])
    assert shown[460, 50] == 255


def test_a_dicom_is_seen_through_its_window():
    shown = decode_image(x_ray(WindowCenter=1024, WindowWidth=2048), LIMIT)
    assert np.abs(shown - np.minimum(2.0 * GREY, 255)).max() <= 2


@pytest.mark.parametrize(
    ("tags", "scale"),
    [
        ({"PixelSpacing": [0.14, 0.14], "ImagerPixelSpacing": [0.2, 0.2]}, 0.14),
        ({"ImagerPixelSpacing": [0.2, 0.2]}, 0.2),
        ({"PixelSpacing": [0, 0]}, None),
        ({}, None),
        ({"PixelSpacing": [0, 0], "NominalScannedPixelSpacing": [0.3, 0.3]}, 0.3),
        ({"SharedFunctionalGroupsSequence": group("PixelMeasures", PixelSpacing=[0.2, 0.2])}, 0.2),
        ({"PerFrameFunctionalGroupsSequence": group("PixelMeasures", PixelSpacing=[0.2, 0.2])}, 0.2),
        ({"SequenceOfUltrasoundRegions": [region(0.004, 0.5, units=4), *[region(0.02, 0.02)] * 2]}, 0.2),
        ({"SequenceOfUltrasoundRegions": [region(0.01, 0.01), region(0.02, 0.02)]}, None),
    ],
)
def test_a_dicoms_spacing_is_its_scale(tags, scale):
    stored = anonymous(x_ray(**tags))
    assert b"Secret" not in stored
    assert (
        image_facts(x_ray(**tags)) == image_facts(stored) == ({"scale": scale, "unit": "mm"} if scale else {})
    )


@pytest.mark.parametrize(
    ("tags", "scale"),
    [
        ({"PixelSpacing": [0.1, 0.2]}, {"scale": 0.1, "unit": "mm"}),
        ({"SequenceOfUltrasoundRegions": [region(0.02, -0.01)]}, {"scale": 0.1, "unit": "mm"}),
        ({"PixelAspectRatio": [1, 2]}, {}),
    ],
)
def test_a_dicoms_oblong_pixels_have_their_height_as_scale(tags, scale):
    assert image_facts(anonymous(x_ray(**tags))) == scale | {"pixel_aspect": 2}


def test_an_enhanced_dicom_has_its_window_in_a_group():
    window = {"WindowCenter": 1024, "WindowWidth": 2048}
    enhanced = anonymous(x_ray(SharedFunctionalGroupsSequence=group("FrameVOILUT", **window)))
    np.testing.assert_array_equal(decode_image(enhanced, LIMIT), decode_image(x_ray(**window), LIMIT))


@pytest.mark.parametrize("interpretation", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(("kind", "padding"), [("i2", [-32000]), ("u2", [60000, 60100])])
def test_a_dicoms_padding_is_black_and_costs_no_greys(interpretation, kind, padding):
    values = (GREY + np.int32(500)).astype(kind)
    dicom = pydicom.dcmread(io.BytesIO(plain := x_ray(values, interpretation)))
    dicom.BitsStored, dicom.HighBit = 16, 15
    dicom.Rows, dicom.PixelData = (
        96,
        np.vstack([values, np.resize(padding, values.shape).astype(kind)]).tobytes(),
    )
    for keyword, value in zip(("PixelPaddingValue", "PixelPaddingRangeLimit"), padding, strict=False):
        dicom.add_new(keyword, "SS" if kind == "i2" else "US", value)
    dicom.save_as(file := io.BytesIO())
    shown = decode_image(anonymous(file.getvalue()), LIMIT)
    np.testing.assert_array_equal(shown[:48], decode_image(plain, LIMIT))
    assert not shown[48:].any()


@pytest.mark.parametrize("variant", [name for name in SAME_PICTURE if "DICOM" in name])
def test_an_anonymous_dicom_is_the_same_picture(variant):
    data = SAME_PICTURE[variant]()
    assert b"Secret" in data and b"Secret" not in anonymous(data)
    assert anonymous(anonymous(data)) == anonymous(data)
    np.testing.assert_array_equal(decode_image(anonymous(data), LIMIT), decode_image(data, LIMIT))
