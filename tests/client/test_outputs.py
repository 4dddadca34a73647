import numpy as np
import pytest

from app.api.overlays import detections_png
from landmarkd import Error
from landmarkd.outputs import saving
from landmarkd.uploads import find_files, given_singly


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def save(path, content, kind="results", force=False):
    with saving(path, kind, force) as file:
        file.write(content)


def assert_refused(path, kind="results"):
    before = path.read_bytes()
    with pytest.raises(Error, match="--force"):
        save(path, b"new", kind)
    assert path.read_bytes() == before


def test_only_our_own_unchanged_results_are_written_over(tmp_path):
    (path := tmp_path / "results.tps").touch()
    save(path, b"LM=1\n1 2\n")
    save(path, b"LM=1\n3 4\n")
    path.write_bytes(b"LM=1\n3 5\n")
    assert_refused(path)
    save(path, b"forced", force=True)
    assert path.read_bytes() == b"forced"


def test_predictions_do_not_replace_exported_labels(tmp_path):
    save(path := tmp_path / "labels.csv", b"first", "labels")
    save(path, b"second", "labels")
    assert_refused(path)


def test_a_file_that_appears_meanwhile_is_kept(tmp_path):
    with pytest.raises(Error), saving(path := tmp_path / "out/results.csv", "results"):
        path.write_bytes(b"by hand")
    assert [each.read_bytes() for each in path.parent.iterdir()] == [b"by hand"]


def test_a_link_is_followed(tmp_path):
    (labels := tmp_path / "hand.tps").write_bytes(b"by hand")
    (link := tmp_path / "link.tps").symlink_to(labels)
    assert_refused(link)


def test_overlays_are_no_specimens_wherever_they_lie(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    (folder / "copied.png").write_bytes(detections_png(np.zeros((9, 9), np.uint8), [], []))
    (folder / "photo.png").write_bytes(b"\x89PNG")
    save(folder / "drawn.mp4", b"a video", "overlay")
    assert list(find_files([folder])) == ["photos/photo.png"]
    assert_refused(folder / "photo.png", "overlay")
    save(folder / "copied.png", b"new", "overlay")


def test_a_label_file_that_the_user_names_is_told_from_those_in_folders(tmp_path):
    for name in ("photos/found.csv", "other/named.csv"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    given = [tmp_path / "photos", tmp_path / "other/named.csv"]
    assert given_singly(find_files(given), given) == ["other/named.csv"]
