"""Kinds of object, individuals' names, and left and right come in with the labels."""

import json

import pytest

from runtime.errors import Conflict, Invalid
from store.datasets.edits import Edit, individuals_of
from tests.store.sets import add, exported, labels, mark, picture, pictures, zipped
from tests.store.test_label_placement import warned

MOUSE = "0 0.5 0.5 0.2 0.2 0.25 0.5 2 0.5 0.5 2 0.75 0.5 2\n"
FEEDER = "1 0.5 0.5 0.2 0.2 0.25 0.1 2 0.5 0.1 2 0 0 0\n"
PAIR = (
    "image,individual,p_x,p_y,q_x,q_y\na.png,male,2,2,10,4\na.png,female,22,20,30,24\nb.png,female,2,2,10,4"
)
MALE, FEMALE = [(2, 2), (10, 4)], [(22, 20), (30, 24)]


def yolo(description="names: [mouse, feeder]", **texts):
    files = {f"w/labels/{stem}.txt": text for stem, text in texts.items()}
    images = pictures(*(f"w/images/{stem}.png" for stem in texts))
    return images | files | {"w/data.yaml": f"kpt_shape: [3, 3]\n{description}"}


def coco(**keypoints):
    categories = [
        {"id": n, "name": name, "keypoints": each} for n, (name, each) in enumerate(keypoints.items())
    ]
    objects = [
        {
            "image_id": 1,
            "category_id": each["id"],
            "keypoints": [10 * each["id"] + 1, 5, 2] * len(each["keypoints"]),
        }
        for each in categories
    ]
    document = {"images": [{"id": 1, "file_name": "a.png"}], "annotations": objects, "categories": categories}
    return pictures("a.png") | {"l.json": json.dumps(document)}


def names(datasets, image):
    return individuals_of(datasets.open("set").find_image(image))


def test_two_classes_are_named_and_one_is_picked(datasets):
    files = yolo(a=MOUSE + FEEDER, b=FEEDER)
    with pytest.raises(Invalid, match=r"mouse \(1\), feeder \(2\)") as refusal:
        add(datasets, files)
    assert (refusal.value.code, refusal.value.kinds) == ("kind_needed", ["mouse", "feeder"])
    summary = add(datasets, files, kind=["Mouse"])
    assert summary.kind == "mouse" and warned(summary, "left out", "feeder (2)")
    assert labels(datasets) == {
        "w/images/a.png": [[(9.5, 14.5), (19.5, 14.5), (29.5, 14.5)]],
        "w/images/b.png": [],
    }
    assert add(datasets, files, "feeders", kind=["feeder"]).landmarks == ["lm01", "lm02"]
    assert add(datasets, files, "both", kind=["mouse", "feeder"]).annotated == 2
    assert add(datasets, files, "batch", keep_damaged=True).annotated == 0
    with pytest.raises(Invalid, match="No kind is called 'rat'"):
        add(datasets, files, kind=["rat"])


def test_a_set_goes_on_taking_its_own_kind(datasets):
    add(datasets, yolo(a=MOUSE))
    assert add(datasets, yolo(b=FEEDER)).annotated == 1
    assert add(datasets, yolo(c=FEEDER + MOUSE)).annotated == 2
    assert len(labels(datasets)["w/images/c.png"]) == 1


def test_each_class_has_its_own_names(datasets):
    files = yolo("names: {0: mouse, 1: feeder}\nkpt_names: {0: [a, b, c], 1: [top, foot]}", a=MOUSE + FEEDER)
    assert add(datasets, files, kind=["feeder"]).landmarks == ["top", "foot"]


def test_categories_are_one_kind_only_if_they_have_the_same_keypoints(datasets):
    summary = add(datasets, coco(cat=["nose", "tail"], dog=["nose", "tail"]))
    assert len(labels(datasets)["a.png"]) == 2 and warned(summary, "one kind", "cat (1), dog (1)")
    files = coco(person=["nose", "hand"], arm=["base", "joint", "hand"])
    with pytest.raises(Invalid, match="several kinds"):
        add(datasets, files, "other")
    assert add(datasets, files, "other", kind=["arm"]).landmarks == ["base", "joint", "hand"]
    assert labels(datasets, "other") == {"a.png": [[(11, 5)] * 3]}


def test_flip_idx_pairs_landmarks_through_a_rename(datasets):
    add(datasets, yolo("flip_idx: [0, 2, 1]\nkpt_names: {0: [nose, earR, earL]}", a=MOUSE))
    assert datasets.open("set").settings()["twins"] == [["earL", "earR"]]
    assert datasets.set_landmarks("set", ["nose", "r", "l"], {"earR": "r", "earL": "l"}).twins == [("l", "r")]
    add(datasets, pictures("x.png") | {"t.csv": "image,a_x,a_y,b_x,b_y,c_x,c_y\nx.png,1,2,3,4,5,6"}, "named")
    assert add(datasets, yolo("flip_idx: [2, 1, 0]", a=MOUSE), "named").twins == [("a", "c")]


def test_a_name_in_another_case_is_the_same_animal_unless_an_image_has_both(datasets):
    assert add(datasets, {"t.csv": PAIR.replace("b.png,female", "b.png,Female")}).individuals == [
        "male",
        "female",
    ]
    assert add(datasets, {"t.csv": PAIR.replace("female", "Male")}, "both").individuals == ["male", "Male"]


@pytest.mark.parametrize("kind", ["csv", "deeplabcut", "coco", "cvat"])
def test_names_come_back_from_an_export(datasets, kind):
    add(datasets, pictures("a.png", "b.png") | {"t.csv": PAIR}, "first")
    add(datasets, pictures("a.png", "b.png") | {"labels": exported(datasets, kind, "first")})
    assert (names(datasets, "a.png"), names(datasets, "b.png")) == (["male", "female"], ["female"])


def test_deeplabcuts_individuals(datasets):
    rows = "scorer,a,a,a,a\nindividuals,m,m,f,f\nbodyparts,p,p,p,p\ncoords,x,y,x,y\na.png,,,3,4\nb.png,,,,"
    assert add(datasets, pictures("a.png", "b.png") | {"t.csv": rows}).individuals == ["m", "f"]
    mark(datasets, "b.png", [[(3, 4)]])
    assert (names(datasets, "a.png"), names(datasets, "b.png")) == (["f"], [""])


@pytest.mark.parametrize(
    ("image", "edits", "expected"),
    [
        ("a.png", [[FEMALE, MALE]], ["female", "male"]),
        ("a.png", [[[(23, 21), None]]], ["female"]),
        ("a.png", [[FEMALE], [], [MALE]], ["male"]),
        ("a.png", [[FEMALE], [FEMALE, [(21, 19), (29, 23)]]], ["female", ""]),
        ("b.png", [[[(3, 3), (11, 5)]]], ["female"]),
        ("b.png", [[], [FEMALE]], [""]),  # another animal, elsewhere
        ("b.png", [[FEMALE, MALE]], ["", "female"]),
    ],
)
def test_a_name_stays_with_its_animal_through_edits(datasets, image, edits, expected):
    add(datasets, pictures("a.png", "b.png") | {"t.csv": PAIR})
    for objects in edits:
        mark(datasets, image, objects)
    assert names(datasets, image) == expected


def test_names_that_were_put_right_by_hand_outlast_the_file(datasets):
    add(datasets, files := pictures("a.png", "b.png") | {"t.csv": PAIR})
    assert datasets.set_labels("set", "a.png", Edit([MALE, FEMALE], individuals=["female", "pup"])).change
    assert "pup" in add(datasets, files).individuals
    assert names(datasets, "a.png") == ["female", "pup"]
    with pytest.raises(Invalid, match="no other object"):
        datasets.set_labels("set", "a.png", Edit([MALE, FEMALE], individuals=["pup", "pup"]))


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("w/t.csv", "image,p_x,p_y,q_x,q_y\na.png,1,one,3,4"),
        ("w/t.csv", "image,r_x,r_y\nc.png,1,2"),
        ("w/t.tps", "LM=1\n1 2\nIMAGE=c.png"),
        ("w/c.png", picture()[:200]),
        ("a.png", picture("another")),
    ],
    ids=range(5),
)
def test_a_refusal_names_its_file_and_that_can_be_left_out(datasets, file, content):
    add(datasets, pictures("a.png", "b.png") | {"t.csv": PAIR})
    upload = {"all.zip": zipped(pictures("w/good.png") | {file: content})}
    with pytest.raises((Invalid, Conflict)) as refusal:
        add(datasets, upload)
    assert refusal.value.file == file
    assert add(datasets, upload, leave_out={file}).added == 1
