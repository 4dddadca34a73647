"""A label goes to its own image, object and landmark, or nowhere."""

import json

import numpy as np
import pytest
from PIL import Image, ImageOps

from runtime.errors import Invalid, TooLarge
from runtime.settings import Settings
from store.datasets.store import DatasetStore
from store.formats.frames import Frame, to_displayed, to_unturned
from tests.store.sets import HEIGHT, WIDTH, add, exported, labels, mark, picture, pictures


def tps(*records):
    return "".join(
        f"LM={len(points)}\n" + "".join(f"{x} {y}\n" for x, y in points) + f"IMAGE={image}\n"
        for image, points in records
    )


def dlib(**parts_of):
    images = (
        f"<image file='{image}'><box>"
        + "".join(f"<part name='{name}' x='{x}' y='{y}'/>" for name, (x, y) in parts.items())
        + "</box></image>"
        for image, parts in parts_of.items()
    )
    return f"<dataset><images>{''.join(images)}</images></dataset>"


def numbered(*names):
    return {name: (int(name) + 1, 5) for name in names}


def labelme(image, *names):
    shapes = [{"label": name, "points": [[int(name[-1]), 5]], "shape_type": "point"} for name in names]
    return json.dumps({"imagePath": image, "shapes": shapes})


def turned(orientation=6):
    (exif := Image.Exif())[0x0112] = orientation
    return picture(kind="JPEG", exif=exif)


def warned(summary, *words):
    return any(all(word in line for word in words) for line in summary.warnings)


@pytest.mark.parametrize(
    ("file", "written", "images"),
    [
        ("t.tps", ["females/002.jpg"], ["males/002.jpg"]),
        ("t.tps", ["female_images/002.jpg"], ["male_images/002.jpg"]),
        ("w/t.tps", ["females/002.jpg"], ["w/males/002.jpg", "w/females/001.jpg"]),
        ("t.tps", [r"C:\a\females\002.jpg", r"C:\a\males\001.jpg"], ["males/002.jpg"]),
        ("t.tps", [r"C:\study\females\002.jpg"], ["study/males/002.jpg"]),
        ("w/females/t.tps", ["002.jpg"], ["w/males/002.jpg", "w/females/001.jpg"]),
        ("t.tps", ["2023/left/002.jpg"], ["2024/left/002.jpg", "2023/left/001.jpg"]),
        ("t.tps", ["train/images/002.jpg"], ["valid/images/002.jpg"]),
    ],
)
def test_a_label_whose_folders_contradict_has_no_image(datasets, file, written, images):
    summary = add(datasets, pictures(*images) | {file: tps(*((name, [(1, 2)]) for name in written))})
    assert (summary.annotated, len(summary.labels_without_image)) == (0, len(written))


@pytest.mark.parametrize(
    ("file", "written", "image"),
    [
        ("t.tps", r"C:\scans\A.TIF", "photos/a.jpg"),
        ("t.tps", r"C:\Users\me\wings\a.jpg", "batch1/a.jpg"),
        ("t.tps", "labeled-data/a.png", "mouse/a.jpg"),
        ("t.tps", "wings/a.jpg", "images/a.jpg"),
        ("t.tps", "wings/a.jpg", "a.jpg"),
        ("w/t.tps", "old/a.jpg", "w/a.jpg"),
        ("tps/t.tps", "a.jpg", "wings/a.jpg"),
        ("t.tps", "2023/left/a.jpg", "copy/left/a.jpg"),
        ("t.tps", "Train/a.jpg", "wings/a.jpg"),
    ],
)
def test_a_moved_folder_keeps_its_labels(datasets, file, written, image):
    assert add(datasets, pictures(image) | {file: tps((written, [(1, 2)]))}).annotated == 1


def test_cvats_subsets_keep_namesakes_apart(datasets):
    images = "".join(
        f'<image name="a.png" subset="{subset}"><points label="p" points="{x},1"/></image>'
        for x, subset in enumerate(("day", "night"), 1)
    )
    add(
        datasets,
        pictures("images/day/a.png", "images/night/a.png")
        | {"a.xml": f"<annotations>{images}</annotations>"},
    )
    assert labels(datasets) == {"images/day/a.png": [[(1, 1)]], "images/night/a.png": [[(2, 1)]]}


@pytest.mark.parametrize(
    "uploads",
    [
        [{"l.xml": dlib(a=numbered("0", "1", "3"), b=numbered("00", "01", "02", "03"))}],
        [{"a.xml": dlib(a=numbered("0", "1", "3")), "b.xml": dlib(b=numbered(*"0123"))}],
        [{"a.xml": dlib(a=numbered("0", "1", "3"))}, {"b.xml": dlib(b=numbered("00", "01", "02", "03"))}],
        [{"b.tps": tps(("b", [(x, HEIGHT - 6) for x in (1, 2, 3, 4)]))}, {"a.xml": dlib(a=numbered(*"013"))}],
        [{"a.json": labelme("a", "1", "4", "2"), "b.json": labelme("b", *"1234")}],
        [{"a.json": labelme("a", "p1", "p2", "p4")}, {"b.json": labelme("b", "p4", "p3", "p2", "p1")}],
        [{"a.csv": "id,X1,Y1,X2,Y2,X4,Y4\na,1,5,2,5,4,5", "b.json": labelme("b", *"1234")}],
    ],
)
def test_numbers_are_names_and_a_gap_is_a_missing_point(datasets, uploads):
    for files in uploads:
        add(datasets, pictures("a.png", "b.png") | files, y_axis="down")
    whole = [(x, 5) for x in (1, 2, 3, 4)]
    assert labels(datasets) == {"a.png": [[*whole[:2], None, whole[3]]], "b.png": [whole]}


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (tps(("b", [(1, 2)] * 4)), dlib(a=numbered(*"123")), "whether it counts from 0 or 1"),
        (tps(("b", [(1, 2)] * 3)), dlib(a=numbered(*"013")), "do not fit"),
        (dlib(b=numbered(*"012")), dlib(a=numbered(*"123")), "from 1, and the data set from 0"),
    ],
)
def test_numbers_that_could_be_shifted_are_refused(datasets, first, second, message):
    add(datasets, pictures("a.png", "b.png") | {"first": first})
    with pytest.raises(Invalid, match=message):
        add(datasets, {"second": second})


@pytest.mark.parametrize(
    "text",
    [
        tps(("a", [(0, 0)] * 2)),
        "image,p_x,p_y,q_x,q_y\na,0,0,0,0",
        "version: 1\nn_points: 2\n{\n0 0\n0 0\n}",
        dlib(a={"0": (0, 0), "1": (0, 0)}),
    ],
)
def test_a_record_of_zeros_is_unmarked(datasets, text):
    summary = add(datasets, pictures("a.png") | {"a.txt": text})
    assert summary.annotated == 0 and warned(summary, "zeros")


@pytest.mark.parametrize(
    "header", ["image,p_x,p_y,q_x,q_y", "scorer,Lin_Y,Lin_Y,Lin_Y,Lin_Y\nbodyparts,p,p,q,q\ncoords,x,y,x,y"]
)
def test_a_row_repeated_with_other_slashes_is_one_object(datasets, header):
    summary = add(
        datasets, pictures("v/a.png") | {"t.csv": f"{header}\nv/a.png,1,2,30,20\nv\\a.png,2,3,31,21"}
    )
    assert labels(datasets) == {"v/a.png": [[(1, 2), (30, 20)]]}
    assert warned(summary, "repeats line")


@pytest.mark.parametrize("images_first", [True, False])
def test_two_files_that_mark_different_objects_give_two(datasets, images_first):
    ruler = [(0, 29), (39, 29)]
    finger, toe = ([*ruler, *((left + n, 5 + n % 2) for n in range(7))] for left in (2, 28))
    files = {"9_finger.TPS": tps(("9.png", finger)) + "ID=f", "9_toe.TPS": tps(("9.png", toe)) + "ID=t"}
    for each in [pictures("9.png"), files][:: 1 if images_first else -1]:
        add(datasets, each)
    record = datasets.open("set").find_image("9.png")
    assert (record.objects[:, 2, 0].tolist(), [each.id for each in record.specimens]) == ([2, 28], ["f", "t"])
    assert add(datasets, files).replaced == []
    with pytest.raises(Invalid, match="labelled, differently"):
        add(datasets, files | {"again.TPS": tps(("9.png", [(x + 1, y) for x, y in toe]))})


def part(name, left):
    return {f"9_{name}.TPS": tps(("9.png", [(left, 5), (left + 6, 7), (left + 3, 12)])) + f"ID={name}"}


@pytest.mark.parametrize("with_image", [True, False])
@pytest.mark.parametrize(("name", "left"), [("finger", 2), ("finger", 14), ("toe", 28), ("toe", 14)])
def test_a_part_that_is_sent_again_before_its_image_leaves_the_other(datasets, with_image, name, left):
    add(datasets, part("finger", 2) | part("toe", 28))
    add(datasets, part(name, left) | (pictures("9.png") if with_image else {}))
    add(datasets, pictures("9.png"))
    record = datasets.open("set").find_image("9.png")
    lefts = {each.id: x for each, x in zip(record.specimens, record.objects[:, 0, 0], strict=True)}
    assert lefts == {"finger": 2, "toe": 28, name: left}


@pytest.mark.parametrize("images_first", [True, False])
def test_files_of_two_parts_may_come_one_by_one_and_each_mends_only_its_own(datasets, images_first):
    def lefts():
        record = datasets.open("set").find_image("9.png")
        return {each.id: x for each, x in zip(record.specimens, record.objects[:, 0, 0], strict=True)}

    uploads = [part("finger", 2), part("toe", 28)]
    uploads.insert(0 if images_first else 2, pictures("9.png"))
    assert [add(datasets, each).replaced for each in uploads] == [[], [], []]
    assert lefts() == {"finger": 2, "toe": 28}
    assert add(datasets, part("finger", 2)).change is None
    assert add(datasets, part("finger", 14)).replaced == ["9.png"]
    assert lefts() == {"finger": 14, "toe": 28}
    mark(datasets, "9.png", [[(15, 24), (20, 22), (17, 17)], labels(datasets)["9.png"][1]])
    assert add(datasets, part("thumb", 2)).kept == []
    assert add(datasets, part("finger", 14)).kept == ["9.png"]
    assert lefts() == {"finger": 15, "toe": 28, "thumb": 2}
    add(datasets, {"all.TPS": tps(("9.png", [(1, 20), (5, 20), (3, 25)])) + "ID=all"}, overwrite=True)
    assert lefts() == {"all": 1}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_stored_pixel_is_followed_through_the_turn(orientation):
    stored = Image.new("L", (WIDTH, HEIGHT))
    stored.putpixel((3, 7), 255)
    stored.getexif()[0x0112] = orientation
    shown = ImageOps.exif_transpose(stored)
    place = np.argwhere(np.asarray(shown))[:, ::-1]
    np.testing.assert_array_equal(
        to_displayed(np.array([[3, 7]]), Frame.UNTURNED, *shown.size, orientation), place
    )
    assert to_unturned(place, *shown.size, orientation).tolist() == [[3, 7]]


def test_dlib_ignores_orientation_in_and_out(datasets):
    summary = add(datasets, {"a.jpg": turned(), "l.xml": dlib(a={"0": (3, 7)})})
    assert labels(datasets) == {"a.jpg": [[(HEIGHT - 8, 3)]]} and summary.warnings == []
    assert 'x="3" y="7"' in (text := exported(datasets, "dlib"))
    assert add(datasets, {"a.jpg": turned(), "l.xml": text}, "again").warnings == []
    assert labels(datasets, "again") == labels(datasets)


@pytest.mark.parametrize(
    ("witness", "options", "expected", "is_named"),
    [
        ((35, 5), {}, (7, 3), False),  # fits the stored picture only
        ((5, 35), {}, (3, WIDTH - 8), False),
        ((5, 5), {}, (3, WIDTH - 8), True),
        ((5, 5), {"ignore_exif": True}, (7, 3), True),
    ],
)
def test_one_image_settles_the_orientation_of_a_tps_file(datasets, witness, options, expected, is_named):
    add(datasets, {"t.tps": tps(("a.jpg", [(3, 7)]), ("b.jpg", [witness]))}, **options)
    summary = add(datasets, {"a.jpg": turned(), "b.jpg": turned()})
    assert labels(datasets)["a.jpg"] == [[expected]]
    assert warned(summary, "EXIF", "a.jpg") == is_named


def test_labels_outside_the_picture_are_named(datasets):
    summary = add(datasets, pictures("a.png", "b.png") | {"t.csv": "image,tip_x,tip_y\na,400,5\nb,39,29"})
    assert summary.warnings == ["Labels outside the picture (1): a.png (tip)"]


def test_a_file_that_holds_nothing_is_named(datasets):
    coco = '{"images": [{"id": 1, "file_name": "a.png"}], "annotations": []}'
    assert warned(add(datasets, pictures("a.png") | {"l.json": coco}), "hold no keypoints", "l.json")


def many(kind, images):
    if kind == "coco":
        named = [{"id": name, "file_name": name} for name in dict.fromkeys(images)]
        return json.dumps(
            {"images": named, "annotations": [{"image_id": name, "keypoints": 0} for name in images]}
        )
    boxes = "".join(f"<image file='{name}'><box/></image>" for name in images)
    return {
        "csv": "image,p_x,p_y\n" + "".join(f"{name},1,2\n" for name in images) + "broken",
        "deeplabcut": "scorer,a,a\nbodyparts,p,p\ncoords,x,y\n"
        + "".join(f"{name},,\n" for name in images)
        + "broken",
        "tps": tps(*((name, [(1, 2)]) for name in images)) + "LM=broken",
        "dlib": f"<dataset><images>{boxes}",
    }[kind]


@pytest.mark.parametrize("kind", ["csv", "deeplabcut", "tps", "dlib", "coco"])
@pytest.mark.parametrize(("images", "limit"), [("abcde", "MAX_IMAGES"), ("aaaaa", "MAX_LABELLED_OBJECTS")])
def test_reading_stops_at_a_limit_before_it_meets_a_later_fault(tmp_path, kind, images, limit):
    datasets = DatasetStore(Settings(data_dir=tmp_path, max_images=3, max_labelled_objects=3))
    with pytest.raises(TooLarge, match=f"^big: .*{limit}"):
        add(datasets, {"big": many(kind, images)})
