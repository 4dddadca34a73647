"""What an upload makes of TIFF stacks, and what it keeps of DICOM files that do not decode."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image
from pydicom import uid

from runtime.errors import Invalid, TooLarge
from store.datasets.videos import list_videos
from store.media.dicom_privacy import remains
from store.media.images import decode_image
from tests.store.sets import add, pictures
from tests.store.test_image_variants import tiff, x_ray
from tests.store.test_images import LIMIT
from tests.video.clips import number_of, numbered

PAGES = np.array([numbered(number)[..., 0] for number in range(12)])
CHANNELS = np.stack([PAGES, 0 * PAGES], 1)


def page_by_page(pages):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        for page in pages:
            writer.write(page)
    return file.getvalue()


def by_pillow(kind, **options):
    first, *rest = map(Image.fromarray, PAGES)
    first.save(file := io.BytesIO(), kind, save_all=True, append_images=rest, **options)
    return file.getvalue()


def shown(datasets):
    (video,) = list_videos(datasets.open("set").folder)
    frames = video.file.frames(range(5, 99), range(5), size=video.size)
    return video, {number: number_of(picture) for number, picture in frames}


STACKS = {
    "plain": (lambda: tiff(PAGES), 25),
    "12 bits": (lambda: tiff(PAGES.astype("u2") * 16, bigtiff=True, compression="zlib"), 25),
    "colour": (lambda: tiff(np.stack([PAGES] * 3, -1), photometric="rgb"), 25),
    "page by page, with a thumbnail": (lambda: page_by_page([PAGES[0], PAGES[0, :9], *PAGES[1:]]), 25),
    "Pillow": (lambda: by_pillow("TIFF"), 25),
    "GIF": (lambda: by_pillow("GIF", duration=100), 10),
    "ImageJ": (lambda: tiff(CHANNELS, imagej=True, metadata={"axes": "TCYX", "finterval": 0.5}), 2),
    "ImageJ, one page of tags": (lambda: tiff(PAGES, imagej=True, truncate=True, metadata={"fps": 8}), 8),
    "OME": (
        lambda: tiff(
            CHANNELS.swapaxes(0, 1),
            ome=True,
            metadata={"axes": "CTYX", "TimeIncrement": 20, "TimeIncrementUnit": "ms"},
        ),
        50,
    ),
}


@pytest.mark.parametrize("variant", STACKS)
def test_a_stack_is_a_video(datasets, variant):
    make, rate = STACKS[variant]
    summary = add(datasets, {"stack": make()}, frames=2)
    video, frames = shown(datasets)
    assert (summary.images, video.record.rate, video.record.warning) == (2, rate, None)
    assert frames == {number: number for number in range(12)}
    assert any("assume 25" in warning for warning in summary.warnings) == (rate == 25)


@pytest.mark.parametrize("variant", ["plain", "Pillow", "ImageJ"])
def test_a_stack_that_is_cut_short_says_so(datasets, variant):
    content = STACKS[variant][0]()
    add(datasets, {"a.tif": content[: len(content) * 7 // 10]}, frames=0)
    video, frames = shown(datasets)
    assert "cut short" in video.record.warning
    assert len(frames) in (8, 9) and all(number == seen for number, seen in frames.items())


@pytest.mark.parametrize(
    ("count", "others", "options"),
    [
        (4, {}, {}),
        (12, pictures("z.png"), {}),
        (12, {"labels.csv": "image,p_x,p_y\na.tif,1,2"}, {}),
        (12, {}, {"stacks": "images"}),
        (12, {}, {"keep_damaged": True}),
    ],
)
def test_a_tiff_that_stays_an_image_is_named(datasets, count, others, options):
    summary = add(datasets, {"a.tif": page_by_page(PAGES[:count])} | others, **options)
    assert (summary.videos, summary.annotated) == (0, "labels.csv" in others)
    assert summary.warning_names["Images of several pages, of which only the first is read"] == ["a.tif"]


def test_a_stack_is_a_video_when_the_user_says_so(datasets):
    assert add(datasets, {"a.tif": page_by_page(PAGES[:2])} | pictures("z.png"), stacks="videos").videos == 1


def test_nothing_of_a_patient_stays_in_a_file_that_is_kept_as_damaged(datasets, tmp_path):
    scan = x_ray()
    swallowing = scan.replace(b"\x28\0\x04\0CS\x0c\0MONOCHROME2 ", b"\x28\0\x04\0CS\x0c\0Secret^Name ")
    files = {
        "bare.jpg": scan[132:],
        "as-tiff.dcm": b"II*\0" + scan[4:128] + scan[132:],
        "tag.dcm": swallowing[:-9],
        "inner.dcm": x_ray(syntax=uid.JPEGBaseline8Bit, encoded=b"\xff\xd8\xff\xfe\0\x08Secret"),
        "1.2.840.264": scan,
    }
    assert add(datasets, files, keep_damaged=True).images == len(files)
    assert b"Secret" not in b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_what_remains_of_a_dicom_is_refused_for_the_same_cause():
    with pytest.raises(TooLarge):
        decode_image(remains(x_ray()), 100)
    for data in (
        x_ray(syntax=uid.MPEG2MPML, encoded=b"ab"),
        x_ray(syntax=uid.DeflatedExplicitVRLittleEndian),
    ):
        with pytest.raises(Invalid, match="compressed in a way"):
            decode_image(remains(data), LIMIT)
