import io
import struct
import tracemalloc
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from runtime.errors import Invalid, Refusal, TooLarge
from runtime.settings import MEGABYTE, Settings
from store.datasets.store import DatasetStore
from tests.store.sets import add, labels, picture, pictures, zipped

CSV = "image,p_x,p_y\na.png,1,2\n"


def test_folders_nested_zips_and_litter(datasets):
    litter = {
        "__MACOSX/w/._a.png": b"\0\5\x16",
        "w/.DS_Store": b"\0\0",
        "w/Thumbs.db": b"\0\0",
        "w/empty/": b"",
    }
    others = {"w/notes.html": "<p>Wings<br>", "w/a.NEF": picture("raw", "TIFF"), "w/a.gif": b"\0\0\0 ftyp"}
    inner = {"w/more.zip": zipped(pictures("b.png")), "w\\t.csv": CSV}
    summary = add(datasets, {"all.zip": zipped(pictures("w/images/a.png") | litter | others | inner)})
    assert labels(datasets) == {"w/b.png": [], "w/images/a.png": [[(1, 2)]]}
    assert summary.skipped == list(others)
    assert any("w/notes.html" in warning for warning in summary.warnings)


@pytest.mark.parametrize("encoding", ["utf-8", "cp850"])
def test_accents_in_a_zip_that_does_not_state_its_encoding(datasets, encoding):
    written = "Flügel ø.png".encode(encoding)
    stand_in = "x" * len(written)
    add(datasets, {"a.zip": zipped({stand_in: picture()}).replace(stand_in.encode(), written)})
    assert list(labels(datasets)) == ["Flügel ø.png"]


@pytest.mark.parametrize("name", ["../a.png", "w/../../../a.png", "..\\..\\a.png", "a\n.png"])
@pytest.mark.parametrize("in_zip", [False, True])
def test_names_that_climb_are_refused(datasets, tmp_path, name, in_zip):
    with pytest.raises(Invalid, match="cannot name a file"):
        add(datasets, {"a.zip": zipped(pictures(name))} if in_zip else pictures(name))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_an_absolute_name_is_only_a_name(datasets, tmp_path):
    assert add(datasets, {"a.zip": zipped(pictures(f"{tmp_path}/a.png"))}).images == 1
    assert list(tmp_path.rglob("*.png")) == []


@pytest.mark.parametrize(
    ("limits", "files", "message"),
    [
        ({"max_zip_depth": 2}, {"b.zip": zipped({"c.zip": zipped(pictures("a.png"))})}, "MAX_ZIP_DEPTH"),
        ({"max_unpacked_bytes": 2000}, pictures("a.png", "b.png"), "MAX_UNPACKED_BYTES"),
        ({"max_images": 1}, pictures("a.png", "b.png"), "MAX_IMAGES"),
        ({"max_image_bytes": 100}, pictures("a.png"), "MAX_IMAGE_BYTES"),
        ({"max_annotation_bytes": 10}, {"t.csv": CSV}, "MAX_ANNOTATION_BYTES"),
        ({"max_pixels": 100}, pictures("a.png"), "MAX_PIXELS"),
    ],
)
def test_each_limit_names_its_setting(tmp_path, limits, files, message):
    with pytest.raises(TooLarge, match=message):
        add(DatasetStore(Settings(data_dir=tmp_path, **limits)), {"a.zip": zipped(files)})


def refused_within(datasets, archive, message):
    """The bytes of memory that it took."""
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge, match=message):
            add(datasets, {"a.zip": archive})
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_bomb_is_not_unpacked(datasets):
    with (
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("a.png", "w") as member,
    ):
        for _ in range(130):
            member.write(bytes(MEGABYTE))
    assert refused_within(datasets, file.getvalue(), "200 times") < 2 * MEGABYTE


def test_a_long_directory_is_not_listed_whatever_count_it_states(tmp_path):
    one = zipped({"a": b""})
    start, end = one.index(b"PK\1\2"), one.index(b"PK\5\6")
    directory = one[start:end] * 40_000
    archive = (
        one[:start] + directory + struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, len(directory), start, 0)
    )
    datasets = DatasetStore(Settings(data_dir=tmp_path, max_images=1000))
    assert refused_within(datasets, archive, "over 4,000 files") < 2 * len(archive)


@settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 250), st.binary(min_size=1, max_size=4))
def test_a_damaged_zip_is_read_or_refused(datasets, place, noise):
    archive = bytearray(zipped({"t.csv": CSV, "é/u.txt": "notes"}))
    place = 4 + place % (len(archive) - 4)
    archive[place : place + len(noise)] = noise
    try:
        assert add(datasets, {"a.zip": bytes(archive)}).landmarks == ["p"]
    except Refusal as refusal:
        assert 400 <= refusal.status < 500
