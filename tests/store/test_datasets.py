import base64
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from PIL import Image

from runtime.errors import Conflict, Invalid, NotFound
from store.datasets.frame_names import frame_name
from tests.store.sets import HEIGHT, WIDTH, add, exported, labels, mark, picture, pictures
from tests.video.clips import numbered_clip


def table(*rows, header="image,p_x,p_y"):
    return "\n".join([header, *rows])


def labelme(image, *names, **fields):
    shapes = [{"label": name, "points": [[n, 5]], "shape_type": "point"} for n, name in enumerate(names)]
    return json.dumps({"imagePath": image, "shapes": shapes, **fields})


@pytest.mark.parametrize("order", [1, -1])
def test_labels_arrive_before_or_after_their_images(datasets, order):
    for files in [pictures("a.png", "b.png"), {"t.tps": "LM=1\n3 4\nID=a\nLM=1\n5 6\nID=c"}][::order]:
        summary = add(datasets, files)
    assert labels(datasets) == {"a.png": [[(3, HEIGHT - 5)]], "b.png": []}
    assert (summary.images, summary.annotated) == (2, 1)
    assert summary.warnings == ["Labels without an image (1): c", "Images without labels (1): b.png"]


def test_repeats_are_objects_within_a_file_and_replacements_across_uploads(datasets):
    add(datasets, pictures("a.png", "b.png") | {"t.csv": table("a.png,1,1", "a.png,2,2", "b.png,3,3")})
    assert labels(datasets)["a.png"] == [[(1, 1)], [(2, 2)]]
    assert add(datasets, {"u.csv": table("A.jpg,4,4")}).replaced == ["a.png"]
    assert labels(datasets) == {"a.png": [[(4, 4)]], "b.png": [[(3, 3)]]}


def test_the_same_image_again_changes_nothing(datasets):
    add(datasets, pictures("a.png") | {"t.csv": table("a.png,1,1")})
    digest = datasets.open("set").digest()
    assert add(datasets, {"a.png": picture("a.png"), "photos/a.png": picture("a.png")}).added == 0
    assert datasets.open("set").digest() == digest


@pytest.mark.parametrize(
    ("fault", "refusal", "message"),
    [
        ({"a.png": picture("other")}, Conflict, "another picture named a.png"),
        ({"c.png": picture()[:200]}, Invalid, "c.png is damaged"),
        ({"notes.txt": "hello"}, Invalid, "notes.txt is not a JPEG"),
        ({"v.csv": ""}, Invalid, "v.csv is empty"),
        ({"v.csv": table("b.png,1,1", header="image,q_x,q_y")}, Invalid, "v.csv .* adds q and lacks p"),
        ({"v.csv": table("a.png,8,8")}, Invalid, "a.png is also labelled, differently"),
    ],
)
def test_a_refused_upload_changes_nothing(datasets, tmp_path, fault, refusal, message):
    add(datasets, pictures("a.png") | {"t.csv": table("a.png,1,1")})
    before = labels(datasets), set(tmp_path.rglob("*"))
    with pytest.raises(refusal, match=message):
        add(datasets, pictures("b.png") | {"u.csv": table("a.png,2,2")} | fault)
    assert (labels(datasets), set(tmp_path.rglob("*"))) == before


def test_a_refused_first_upload_makes_no_set(datasets):
    with pytest.raises(Invalid, match=r"t.csv: line 2: 'a.png' could be left/a.png or right/a.png"):
        add(datasets, pictures("left/a.png", "right/a.png") | {"t.csv": table("a.png,1,1")})
    assert list(datasets.summaries()) == []


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": table(r"D:\2024\Left\a.png,1,1", "right/a.png,2,2")},
        {"w/left/t.csv": table("a.png,1,1"), "w/right/t.csv": table("a.png,2,2")},
    ],
)
def test_one_base_name_in_two_folders(datasets, files):
    truth = {"w/left/a.png": [[(1, 1)]], "w/right/a.png": [[(2, 2)]]}
    add(datasets, pictures(*truth) | files)
    assert labels(datasets) == truth
    add(datasets, pictures(*truth) | {"t.csv": exported(datasets, "csv")}, "again")
    assert labels(datasets, "again") == truth


def test_a_label_moves_to_its_own_image_when_that_arrives(datasets):
    add(datasets, pictures("left/a.png") | {"t.csv": table("left/a.png,1,1", "right/a.png,2,2")})
    add(datasets, pictures("right/a.png"))
    assert labels(datasets) == {"left/a.png": [[(1, 1)]], "right/a.png": [[(2, 2)]]}


def test_tps_is_flipped_in_the_image_as_displayed(datasets):
    (exif := Image.Exif())[0x0112] = 6
    add(datasets, {"a.jpg": picture(kind="JPEG", exif=exif), "t.tps": "LM=1\n3 0\nIMAGE=a.jpg"})
    assert labels(datasets) == {"a.jpg": [[(3, WIDTH - 1)]]}


def test_landmarks_are_matched_by_name_in_any_order_and_case(datasets):
    add(datasets, pictures("a.png", "b.png") | {"a.json": labelme("a.png", "tip", "base")})
    summary = add(datasets, {"t.csv": table("b.png,1,2,3,4", header="IMAGE,BASE_X,BASE_Y,TIP_X,TIP_Y")})
    assert summary.landmarks == ["tip", "base"]
    assert labels(datasets) == {"a.png": [[(0, 5), (1, 5)]], "b.png": [[(3, 4), (1, 2)]]}


def test_names_that_differ_in_case_within_one_file_stay_apart(datasets):
    files = {"a.json": labelme("a.png", "n"), "b.json": labelme("b.png", "N", "n")}
    assert add(datasets, files).landmarks == ["n", "N"]


def test_an_embedded_image_is_used_and_another_stated_size_is_reported(datasets):
    text = labelme(
        "..\\a.png", "p", imageData=base64.b64encode(picture()).decode(), imageWidth=9, imageHeight=9
    )
    assert "a.png (40x30, labelled at 9x9)" in add(datasets, {"a.json": text}).warnings[0]
    assert labels(datasets) == {"a.png": [[(0, 5)]]}


def test_renaming_keeps_points_and_dropping_them_must_be_meant(datasets):
    add(datasets, pictures("a.png") | {"a.json": labelme("a.png", "p", "q")})
    datasets.set_landmarks("set", ["tip", "new", "q"], {"p": "tip"})
    assert labels(datasets) == {"a.png": [[(0, 5), None, (1, 5)]]}
    with pytest.raises(Conflict, match="'tip' has been placed"):
        datasets.set_landmarks("set", ["q"])
    datasets.set_landmarks("set", ["q"], discard=True)
    assert labels(datasets) == {"a.png": [[(1, 5)]]}


def test_a_correction_keeps_id_and_scale(datasets):
    add(datasets, pictures("a.png") | {"t.tps": "LM=1\n3 4\nIMAGE=a.png\nID=7\nSCALE=0,5"})
    mark(datasets, "a.png", [[(8, 9)]])
    assert exported(datasets, "tps") == "LM=1\n8 20\nID=7\nIMAGE=a.png\nSCALE=0.5\n"
    datasets.set_labels("set", "a.png", None)
    assert exported(datasets, "tps") == "LM=1\n-1 -1\nID=7\nIMAGE=a.png\nSCALE=0.5\n"


def test_removing_an_image_spares_its_twin(datasets):
    add(datasets, {"a.png": picture(), "b.png": picture()})
    datasets.remove_image("set", "a.png")
    (example,) = datasets.open("set").examples()
    assert (example.name, example.load().shape) == ("b.png", (HEIGHT, WIDTH))


def test_a_snapshot_outlives_its_set(datasets, tmp_path):
    add(datasets, pictures("a.png") | {"t.csv": table("a.png,1,1")})
    snapshot = datasets.snapshot("set", tmp_path / "job")
    mark(datasets, "a.png", [[(2, 2)]])
    datasets.delete("set")
    (example,) = snapshot.examples()
    assert (example.objects.tolist(), example.load().shape) == ([[[1, 1]]], (HEIGHT, WIDTH))


def test_simultaneous_edits_all_land(datasets):
    def edit(n):
        add(datasets, pictures(f"{n}.png", f"gone-{n}.png") | {"t.csv": table(f"{n}.png,0,0")})
        mark(datasets, f"{n}.png", [[(n, n)]])
        datasets.remove_image("set", f"gone-{n}.png")
        exported(datasets, "csv")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(edit, range(16)))
    assert labels(datasets) == {f"{n}.png": [[(n, n)]] for n in range(16)}


@pytest.mark.parametrize("name", ["..", "../set", ".locks", ""])
def test_a_sets_name_cannot_be_a_path(datasets, name):
    add(datasets, pictures("a.png"))
    with pytest.raises(Invalid):
        add(datasets, pictures("a.png"), name)
    with pytest.raises(NotFound):
        datasets.delete(name)


def test_a_damaged_or_newer_set_is_named_and_the_others_are_listed(datasets):
    for name in ("damaged", "newer", "sound"):
        add(datasets, pictures("a.png"), name)
    (datasets.open("damaged").folder / "index.sqlite").write_bytes(b"rubbish" * 100)
    with closing(sqlite3.connect(datasets.open("newer").folder / "index.sqlite")) as index:
        index.execute("PRAGMA user_version = 99")
    damaged, newer, sound = datasets.summaries()
    assert "is damaged" in damaged.warnings[0] and "format 99" in newer.warnings[0] and sound.images == 1


def test_each_video_has_its_own_frames_and_a_frame_is_known_however_it_is_encoded(datasets, tmp_path):
    clip = numbered_clip(tmp_path / "a.mp4", 1).read_bytes()
    for name in ("a.mp4", "day/a.mp4"):
        assert add(datasets, {name: clip}).added == 1
    assert add(datasets, pictures(frame_name("a.mp4", 0))).added == 0
