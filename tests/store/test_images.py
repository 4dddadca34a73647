import io

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from runtime.errors import Invalid, TooLarge
from store.media.images import decode_image, displayed_size, for_browser

LIMIT = 10**6


def scene():
    """Smooth, coloured, unlike any turn of itself, and spanning black to white."""
    y, x = np.mgrid[:48, :64]
    rgb = np.dstack([x * 4, y * 5, (x + y) * 2]).astype(np.uint8)
    rgb[:8, :16], rgb[32:, 48:] = 0, 255
    return Image.fromarray(rgb)


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def assert_shows(data, expected):
    truth = np.asarray(expected.convert("L"), float)
    grey, stored = decode_image(data, LIMIT, colour=False), decode_image(data, LIMIT)
    assert grey.dtype == stored.dtype == np.uint8
    assert grey.shape == stored.shape[:2] == truth.shape
    assert stored.shape[2:] in [(), (3,)]
    assert np.abs(grey - truth).mean() < 5
    assert (
        np.abs((cv2.cvtColor(stored, cv2.COLOR_BGR2GRAY) if stored.ndim == 3 else stored) - truth).mean() < 5
    )


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", mode) for mode in ("L", "RGB", "CMYK")]
    + [("PNG", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")]
    + [("TIFF", mode) for mode in ("1", "L", "LA", "P", "RGB", "RGBA", "CMYK")]
    + [("WEBP", "RGB"), ("WEBP", "RGBA"), ("PPM", "L"), ("PPM", "RGB")]
    + [("BMP", mode) for mode in ("L", "P", "RGB", "RGBA")],
)
def test_every_kind_and_mode_shows_the_same_picture(kind, mode):
    picture = scene().convert(mode)
    assert_shows(saved(picture, kind) + b"bytes after the end", picture)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied(kind, orientation):
    picture = scene()
    exif = picture.getexif()
    exif[0x0112] = orientation
    assert_shows(saved(picture, kind, exif=exif), ImageOps.exif_transpose(picture))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_of_a_deep_tiff_is_applied(orientation):
    picture = scene().convert("L")
    exif = picture.getexif()
    exif[0x0112] = orientation
    deep = Image.fromarray(np.asarray(picture).astype(np.uint16) * 16)
    assert_shows(saved(deep, "TIFF", exif=exif), ImageOps.exif_transpose(picture))


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA"])
@pytest.mark.parametrize(
    ("extension", "dtype", "gain"),
    [(".png", "u2", 16), (".tif", "u2", 16), (".tif", "u2", 257), (".tif", "f4", 1 / 255), (".tif", "f8", 9)],
)
def test_deep_images_use_the_whole_range(mode, extension, dtype, gain):
    pixels = np.asarray(scene().convert(mode))
    if pixels.ndim == 3:
        pixels = pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
    assert_shows(cv2.imencode(extension, (pixels * float(gain)).astype(dtype))[1].tobytes(), scene())


@pytest.mark.parametrize("dtype", ["u2", "i2", "f4"])
def test_hot_pixels_do_not_flatten_a_dim_deep_image(dtype):
    pixels = np.tile(np.linspace(100, 400, 640), (480, 1)).astype(dtype)
    pixels[5, 5:9] = 32_000
    row = decode_image(cv2.imencode(".tif", pixels)[1].tobytes(), LIMIT)[100]
    assert len(np.unique(row)) > 120


def test_a_speck_on_a_flat_deep_image_is_kept():
    pixels = np.zeros((480, 640), np.uint16)
    pixels[5, 5:7] = 2000, 4000
    assert decode_image(cv2.imencode(".tif", pixels)[1].tobytes(), LIMIT)[5, 4:7].tolist() == [0, 128, 255]


def test_undefined_floats_are_black():
    pixels = np.asarray(scene().convert("F")).copy()
    pixels[0, :2] = np.nan, np.inf
    assert_shows(saved(Image.fromarray(pixels), "TIFF", big_tiff=True), scene())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM"])
def test_too_many_pixels_and_cut_files_are_refused_by_name(kind):
    data = saved(scene(), kind)
    with pytest.raises(TooLarge, match="wing is 64 x 48"):
        decode_image(data, 3000, name="wing")
    with pytest.raises(Invalid, match="wing is damaged"):
        decode_image(data[: len(data) * 2 // 3], LIMIT, name="wing")


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP", "BMP", "PPM"]), st.integers(0, 200), st.binary(max_size=6)
)
def test_damaged_headers_decode_or_are_refused(kind, place, noise):
    data = saved(scene(), kind)
    try:
        image = decode_image(data[:place] + noise + data[place + len(noise) :], LIMIT)
    except (Invalid, TooLarge):
        return
    assert image.dtype == np.uint8


@pytest.mark.parametrize("size", [(64, 48), (41, 49), (47, 42), (1, 300), (5, 5)])
@pytest.mark.parametrize("orientation", [1, 6])
@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_the_size_is_that_of_the_decoded_picture(kind, orientation, size):
    (exif := Image.Exif())[0x0112] = orientation
    data = saved(scene().resize(size), kind, exif=exif)
    for trusting in (False, True):
        assert displayed_size(data, LIMIT, "a", trusting) == decode_image(data, LIMIT).shape[1::-1]


@pytest.mark.parametrize("long_side", [40, 100, 200, 400])
def test_a_thumbnail_is_upright_and_in_colour(long_side):
    (exif := Image.Exif())[0x0112] = 6
    data = saved(scene().resize((640, 480)), "JPEG", exif=exif)
    thumbnail = Image.open(io.BytesIO(for_browser(data, LIMIT, long_side)))
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).resize((long_side * 3 // 4, long_side))
    assert np.abs(np.asarray(thumbnail, float) - expected).mean() < 5
