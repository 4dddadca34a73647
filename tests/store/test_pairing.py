"""Generated folders of photos that share their names, with label files as digitisers leave them."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.errors import Invalid
from runtime.settings import Settings
from store.datasets.store import DatasetStore
from store.ingest.pairing import Series, pair
from tests.store.sets import add, labels, mark, pictures
from tests.store.test_label_placement import tps, warned

GROUPS = ("females", "males", "young")
PHOTO_FOLDERS = ("{}", "{}/photos", "study/{}", "study/images/{}", "study/{}/raw")
# Each names the group somewhere: in the file's folder, in its name, or in the path that it writes.
OWN_FILES = ("{folder}/{group}.TPS", "{folder}/points.tps", "{folder}/tps/points.tps", "{group}.tps")
ANY_PATHS = ("", "C:/Users/lab/Desktop/", "D:/work/wings/", "home/lab/photos/", "images/")
OWN_PATHS = ("{group}/", "C:/Users/lab/{group}/", "E:/{group}/scans/")
STEMS = st.sets(st.integers(1, 6), min_size=1)


@st.composite
def studies(draw):
    """Photos, label files, and the one photo that each record may mark."""
    layout, photos, files, truth = draw(st.sampled_from(PHOTO_FOLDERS)), [], {}, {}
    for group in GROUPS[: draw(st.integers(2, 3))]:
        folder = layout.format(group)
        photos += [f"{folder}/{n:03}.jpg" for n in draw(STEMS)]
        file = draw(st.sampled_from((*OWN_FILES, "all.tps", None)))
        if file:
            path = draw(st.sampled_from(OWN_PATHS if file == "all.tps" else OWN_PATHS + ANY_PATHS))
            file = file.format(folder=folder, group=group)
            for n in draw(STEMS):
                files.setdefault(file, []).append(written := f"{path.format(group=group)}{n:03}.JPG")
                truth[file, written] = f"{folder}/{n:03}.jpg"
    return photos, files, truth


@settings(max_examples=500, derandomize=True, deadline=None)
@given(studies())
def test_each_record_finds_its_own_photo_or_none(study):
    photos, files, truth = study
    found = pair({Series(file): dict.fromkeys(paths) for file, paths in files.items()}, photos).pictures
    for (file, written), photo in truth.items():
        assert found[Series(file)][written] == [photo] * (photo in photos)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(studies(), st.randoms(use_true_random=False))
def test_photos_and_files_may_come_in_any_order(study, random):
    """Each folder is sent whole, but a file that names none of its own photos could be about any folder."""
    photos, files, truth = study
    x_of = {key: x for x, key in enumerate(truth, 1)}
    uploads = [pictures(*photos)]
    uploads += [
        {file: tps(*((each, [(x_of[file, each], 9)]) for each in paths))} for file, paths in files.items()
    ]
    random.shuffle(uploads)
    with tempfile.TemporaryDirectory() as folder:
        datasets = DatasetStore(Settings(data_dir=Path(folder)))
        for upload in uploads:
            add(datasets, upload)
        marked = {name: objects[0][0][0] for name, objects in labels(datasets).items() if objects}
    assert marked == {photo: x_of[key] for key, photo in truth.items() if photo in photos}


def series(folder, *numbers):
    return pictures(*(f"{folder}{n:03}.jpg" for n in numbers))


def digitised(path, x, *numbers):
    return tps(*((f"{path}{n:03}.jpg", [(x, 9)]) for n in numbers))


def xs(datasets):
    return {name: objects[0][0][0] for name, objects in labels(datasets).items() if objects}


DESKTOP = "C:\\Users\\lab\\Desktop\\"
FEMALES = series("females/", 1, 2, 3) | {"females/females.TPS": digitised(DESKTOP, 1, 1, 2, 3, 4)}


@pytest.mark.parametrize("order", ["together", "females first", "males first", "file first"])
@pytest.mark.parametrize("males_are_marked", [True, False])
def test_an_absent_photo_is_not_made_up_for_by_its_namesake(datasets, order, males_are_marked):
    males = series("males/", 1, 2, 3, 4)
    males |= {"males/males.TPS": digitised(DESKTOP, 2, 1, 2, 3, 4)} if males_are_marked else {}
    file = {name: each for name, each in FEMALES.items() if name.endswith("TPS")}
    uploads = {
        "together": [FEMALES | males],
        "females first": [FEMALES, males],
        "males first": [males, FEMALES],
    }
    for upload in uploads.get(order, [file, males, series("females/", 1, 2, 3)]):
        summary = add(datasets, upload)
    expected = {name: 1 + name.startswith("males") for name in FEMALES | males if name.endswith("jpg")}
    assert xs(datasets) == {name: x for name, x in expected.items() if x == 1 or males_are_marked}
    assert summary.labels_without_image == ["C:/Users/lab/Desktop/004.jpg"]
    assert add(datasets, series("females/", 4)).labels_without_image == []
    assert xs(datasets)["females/004.jpg"] == 1


def test_a_file_keeps_its_folder_after_all_its_labels_were_edited(datasets):
    add(datasets, series("a/", 1, 2) | {"t.tps": digitised(DESKTOP, 1, 1, 2, 3)})
    for name in series("a/", 1, 2):
        mark(datasets, name, [[(5, 5)]])
    assert add(datasets, series("b/", 1, 2, 3)).annotated == 2


def test_a_file_is_about_the_folder_that_it_came_with_even_when_sent_again(datasets):
    add(datasets, series("b/", 1, 2, 3, 4))
    add(datasets, series("a/", 1, 2, 3) | {"t.tps": digitised(DESKTOP, 1, 1, 2, 3, 4)})
    add(datasets, {"t.tps": digitised(DESKTOP, 2, 1, 2, 3, 4)})
    assert xs(datasets) == dict.fromkeys(series("a/", 1, 2, 3), 2)


def test_photos_may_follow_their_file_one_by_one(datasets):
    add(datasets, {"t.tps": digitised(DESKTOP, 1, 1, 2, 3, 4)})
    for name in ("a/001.jpg", "a/002.jpg", "b/002.jpg", "b/003.jpg", "a/003.jpg"):
        assert add(datasets, pictures(name), summary=False).added == 1
    assert xs(datasets).keys() == series("a/", 1, 2, 3).keys()


def test_a_series_with_the_same_names_takes_no_labels_away(datasets):
    add(datasets, series("batch1/", 1, 2) | {"wings.tps": digitised("", 1, 1, 2)})
    add(datasets, series("wings/", 1, 2) | series("", 1, 2))
    assert xs(datasets) == dict.fromkeys(series("batch1/", 1, 2), 1)


@pytest.mark.parametrize("path", ["", DESKTOP])
@pytest.mark.parametrize("together", [True, False])
def test_photos_that_were_sorted_into_folders_are_all_found(datasets, path, together):
    uploads = [series("a/", 1, 2, 3) | {"t.tps": digitised(path, 1, *range(1, 6))}, series("b/", 4, 5)]
    for upload in [uploads[0] | uploads[1]] if together else uploads:
        summary = add(datasets, upload)
    assert summary.annotated == 5


@pytest.mark.parametrize("folder", ["w/", "w/a/"])
def test_bare_names_are_found_in_a_small_folder_too(datasets, folder):
    photos = series(folder, *range(1, 10)) | series("w/b/", *range(10, 15))
    assert add(datasets, photos | {"w/t.tps": digitised("", 1, *range(1, 12))}).annotated == 11


def test_loose_photos_are_not_made_up_for_from_an_earlier_folder(datasets):
    add(datasets, series("males/", 4, 5))
    assert add(datasets, series("", 1, 2, 3) | {"t.tps": digitised("", 1, 1, 2, 3, 4, 5)}).annotated == 3


@pytest.mark.parametrize("others", [(4,), (4, 5, 6), (3, 4)])
def test_the_folder_that_has_most_wins_and_the_rest_have_no_image(datasets, others):
    add(
        datasets, series("a/", 1, 2, 3) | series("b/", *others) | {"t.tps": digitised(DESKTOP, 1, 1, 2, 3, 4)}
    )
    assert xs(datasets).keys() == series("a/", 1, 2, 3).keys()


def test_a_close_count_is_reported_and_a_tie_refused(datasets):
    add(datasets, series("a/", 1, 2, 3) | series("b/", 1, 2))
    with pytest.raises(Invalid, match=r"could be a/001\.jpg or b/001\.jpg"):
        add(datasets, {"t.tps": digitised("", 1, 1, 2)})
    assert warned(add(datasets, {"t.tps": digitised("", 1, 1, 2, 3)}), "do not tell the folder", "t.tps (a/)")


def test_two_written_folders_do_not_share_one_picture(datasets):
    with pytest.raises(Invalid, match="also labelled"):
        add(datasets, series("", 1) | {"t.tps": digitised("day1/", 1, 1) + digitised("day2/", 30, 1)})
    add(datasets, series("", 1, 2) | {"t.tps": digitised("day1/", 1, 1, 2) + digitised("day2/", 30, 1)})
    assert xs(datasets) == {"001.jpg": 1, "002.jpg": 1}


def test_a_frame_is_never_taken_for_that_of_another_video(datasets):
    frames = pictures("b.mp4-frames/frame000001.png", "v/a.avi-frames/frame000002.png")
    rows = "image,p_x,p_y\nC:/x/a.mp4-frames/frame000001.png,1,1\nC:/x/a.mp4-frames/frame000002.png,2,2"
    add(datasets, frames | {"t.csv": rows})
    assert xs(datasets) == {"v/a.avi-frames/frame000002.png": 2}
