import io
import pickle

import h5py
import numpy as np
import pytest

from benchmarks.cameras.planted import ring
from runtime.errors import Refusal
from store.cameras.moments import pairings_by_name
from store.cameras.views import arrange, gather
from store.formats.anipose import Calibration, read_board, read_calibration, write_calibration
from store.formats.limits import Limits
from store.formats.track_files import open_track_file

NATIVE = "frame,track,ear_x,ear_y,ear_confidence,nez é_x,nez é_y\n"
NATIVE += "5,2,1.5,2,0.5,,\n5,1,3,4,,5,6\n6,,,,,,\n7,1,7,8,1,9,10\n"
DEEPLABCUT = (
    "scorer,n,n,n,n,n,n,n,n,n\nindividuals,ann,ann,ann,bob,bob,bob,single,single,single\n"
    "bodyparts,ear,ear,ear,ear,ear,ear,food,food,food\ncoords,x,y,likelihood,x,y,likelihood,x,y,likelihood\n"
    "0,1,2,0.9,3,4,0.01,9,9,1\n1,5,6,0.8,7,8,0.7,9,9,1\n"
)
NONE = [np.nan] * 3


def read(tmp_path, content):
    (path := tmp_path / "view.csv").write_bytes(content)
    with open_track_file(path, path.name, (100, 100), Limits(100, 100, 100), 10**6) as source:
        view = gather(source, path.name, tmp_path / "objects", None)
    return view, arrange(view, tmp_path / "objects", tmp_path / "frames", view.landmarks, view.first)


@pytest.mark.parametrize(
    "content",
    [
        NATIVE.encode(),
        NATIVE.replace("\n", "\r\n").encode("utf-8-sig"),
        NATIVE.replace("\n", "\r").encode("cp1252"),
        NATIVE.replace(",", "\t").encode("utf-16"),
        NATIVE.replace(",", ";").replace(".", ",").encode(),
        NATIVE.replace("\n5,2,", "\n5,2.0,").replace("\n7,1,", "\n7,1.0,").encode(),
    ],
    ids=["plain", "excel", "old mac", "unicode text", "decimal commas", "pandas"],
)
def test_tracks_are_the_same_however_they_were_saved(tmp_path, content):
    view, stored = read(tmp_path, content)
    assert view.landmarks == ("ear", "nez é") and view.first == 5
    expected = [
        [[[3, 4, 1], [5, 6, 1]], [[1.5, 2, 0.5], NONE]],
        [[NONE] * 2] * 2,
        [[[7, 8, 1], [9, 10, 1]], [NONE] * 2],
    ]
    np.testing.assert_array_equal(stored[0:9], expected)


def test_deeplabcuts_animals_are_read_without_their_unlikely_points_or_the_scenery(tmp_path):
    view, stored = read(tmp_path, DEEPLABCUT.encode("utf-8-sig"))
    assert view.landmarks == ("ear",) and [track.individual for track in stored.tracks] == ["ann", "bob"]
    np.testing.assert_allclose(stored[0:2][:, :, 0], [[[1, 2, 0.9], NONE], [[5, 6, 0.8], [7, 8, 0.7]]], 1e-6)


def test_a_thousand_scraps_of_track_share_two_columns(tmp_path):
    rows = [
        f"{frame},{frame // 2 * 2 + animal},{animal},{frame}" for frame in range(1000) for animal in (0, 1)
    ]
    _, stored = read(tmp_path, "\n".join(["frame,track,a_x,a_y", *rows]).encode())
    assert stored.shape == (1000, 2, 1, 3) and np.isfinite(stored[0:1000]).all()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("track,a_x,a_y\n1,2,3", "titled 'frame'"),
        ("frame,a_x,a_y\n-1,2,3", "line 2: '-1' is not"),
        ("frame,a_x,a_y\n1,,", "no point"),
    ],
)
def test_faults_name_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(Refusal, match=f"view.csv: .*{cause}"):
        read(tmp_path, text.encode())


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (["a/x.jpg", "a/y.jpg"], ["b/y.png", "b/x.png"]),
        (["left_x.jpg", "left_y.jpg"], ["y-Right.jpg", "x-Right.jpg"]),
        (["x/left.jpg", "y/left.jpg"], ["y/right.jpg", "x/right.jpg"]),
        (["1201-7.jpg", "1202-8.jpg"], ["1203-008.jpg", "1202-007.jpg"]),
    ],
)
def test_pictures_are_paired_by_name(left, right):
    assert next(pairings_by_name({"left": left, "right": right})) == {"left": [0, 1], "right": [1, 0]}


def test_a_calibration_comes_back_as_it_was_written_and_a_faulty_one_is_refused():
    content = write_calibration(Calibration(ring(), "µm"))
    assert write_calibration(read_calibration(content, "c.toml")) == content
    for old, new, cause in (
        (b'"left"', b'"front"', "two cameras named front"),
        (b"size = [1280, 1024]\n", b"", r"\[cam_0\]: size"),
        (b"-0.2,", b"nan,", "distortions"),
        (b"[cam_0]", b"[cam_0", "not a TOML file"),
    ):
        with pytest.raises(Refusal, match=cause):
            read_calibration(content.replace(old, new), "c.toml")


def test_an_anipose_projects_config_describes_its_board():
    config = b'[calibration]\nboard_type = "charuco"\nboard_size = [6, 5]\nboard_marker_bits = 5\n'
    board = read_board(config + b"board_marker_length = 3\nboard_square_side_length = 4", "config.toml")
    assert (board.board_x, board.board_y, board.marker_bits, board.marker_length, board.square_length) == (
        6,
        5,
        5,
        3,
        4,
    )


def test_deeplabcuts_h5_gives_what_its_csv_gives(tmp_path):
    def pickled(value):
        return np.bytes_(pickle.dumps(value, 0))

    rows = [line.split(",")[1:] for line in DEEPLABCUT.splitlines()]
    titles, values = list(zip(*rows[:4], strict=True)), np.array(rows[4:], float)
    with h5py.File(content := io.BytesIO(), "w") as file:
        file["df/table"] = np.array(list(enumerate(values)), [("index", "i8"), ("block", "f8", 9)])
        file["df/table"].attrs["block_kind"] = pickled(titles)
        attributes = {"values_cols": pickled(["block"]), "non_index_axes": pickled([(1, titles)])}
        file["df"].attrs.update(attributes, pandas_type="frame_table")
    (tmp_path / "csv").mkdir()
    expected = read(tmp_path / "csv", DEEPLABCUT.encode())[1][0:2]
    np.testing.assert_array_equal(read(tmp_path, content.getvalue())[1][0:2], expected)


@pytest.mark.parametrize(("name", "columns"), [("track_", 1), ("fish", 20)])
def test_one_of_many_tracks_takes_over_from_another_unless_they_are_named(tmp_path, name, columns):
    rows = "".join(f"{n},{name}{n},1,2\n" for n in range(20))
    assert len(read(tmp_path, f"frame,individual,p_x,p_y\n{rows}".encode())[1].tracks) == columns
