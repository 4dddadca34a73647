"""Label files as people save them give the clean result, or a message that names the cause."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.errors import Invalid, Refusal, TooLarge
from store.formats.limits import Limits
from store.formats.reading import as_text, read_annotations
from tests.store.sets import add, labels, listed, pictures

CSV = "image,tip_x,tip_y,base_x,base_y\nFlügel.png,1290.5,8,3,4\nb.png,,,5,6.25\n"
TPS = "LM=2\n1290.5 21\n3 25\nIMAGE=Flügel.png\nID=7\nSCALE=0.5\nLM=2\n-1 -1\n5 22.75\nIMAGE=b.png\n"
DLC = (
    "scorer,me,me,me,me\nbodyparts,tip,tip,base,base\ncoords,x,y,x,y\n"
    "labeled-data/v/Flügel.png,1290.5,8,3,4\nlabeled-data/v/b.png,,,5,6.25\n"
)
DLIB = """<?xml version='1.0' encoding='ISO-8859-1'?><dataset><images>
<image file='Flügel.png'><box><part name='1' x='3' y='4'/><part name='0' x='1290.5' y='8'/></box>
<box ignore='1'><part name='0' x='1' y='1'/></box></image>
<image file='b.png'><box><part name='1' x='5' y='6.25'/></box></image></images></dataset>"""
CVAT = """<annotations><image name="Flügel.png"><points label="tip" points="1290.5,8"/>
<points label="base" points="3,4"/></image><image name="b.png"><points label="base" points="5,6.25"/>
<points label="tip" points="9,9" outside="1"/></image></annotations>"""
COCO = """{"images": [{"id": 1, "file_name": "Flügel.png"}, {"id": 2, "file_name": "b.png"}],
"annotations": [{"image_id": 1, "keypoints": [1290.5, 8, 2, 3, 4, 1.0]},
{"image_id": 2, "keypoints": [9, 9, 0, 5, 6.25, 2]}]}"""
PTS = "version: 1\nn_points: 2\n{\n1291.5 9\n4 5\n}\n"
LABELME = """{"imagePath": "a.png", "imageData": null, "shapes": [
{"label": "tip", "points": [[1, 2]], "group_id": 1, "shape_type": "point"},
{"label": "tip", "points": [[3, 4]], "group_id": 2, "shape_type": "point"}]}"""
TRUTH = {"Flügel.png": [[(1290.5, 8), (3, 4)]], "b.png": [[None, (5, 6.25)]]}
FORMATS = {"csv": CSV, "tps": TPS, "dlc": DLC, "dlib": DLIB, "cvat": CVAT, "coco": COCO}

ANY_TEXT = {
    "clean": str.encode,
    "crlf and bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr and empty rows": lambda text: text.replace("\n", "\r\r").encode(),
    "windows-1252": lambda text: text.encode("cp1252"),
    "utf-16": lambda text: text.encode("utf-16"),
    "other name": lambda text: text.replace("Flügel.png", "FLU\u0308GEL.TIF").encode(),
}
EUROPEAN = CSV.replace(",", ";").replace(".5", ",5").replace(".25", ",25")
PARTICULAR = {
    "semicolons": EUROPEAN,
    "tabs": CSV.replace(",", "\t"),
    "title": f"sep=,\nWings, 2024\n\n{CSV},,,,\n",
    "header case": CSV.replace("image,tip_x,tip_y", " File Name , tip X , tip Y"),
    "joined files": CSV.replace("b.png", f"{CSV.split()[0]}\nb.png"),
    "NA": CSV.replace(",,,", ",NA,NA,"),
    "row names of R": CSV.replace("image", '""'),
    "thousands by comma": CSV.replace("1290.5", '"1,290.5"'),
    "thousands by point": EUROPEAN.replace("1290", "1.290"),
    "thousands by space": EUROPEAN.replace("1290", "1\xa0290"),
    "windows path": TPS.replace("IMAGE=", "IMAGE=C:\\My photos\\"),
    "tps in lower case": TPS.replace("LM=", "lm = ").replace("IMAGE", "Image"),
    "tps with decimal commas": TPS.replace(".5", ",5").replace(".75", ",75"),
    "tps named by ID": TPS.replace("IMAGE=b.png", "ID=b\nSCALE="),
}


def read(text, name="labels.txt"):
    return read_annotations(text, name, Limits(10, 100, 10))


@pytest.mark.parametrize("way", ANY_TEXT)
@pytest.mark.parametrize("kind", FORMATS)
def test_any_format_saved_in_any_way(datasets, kind, way):
    add(datasets, pictures(*TRUTH) | {"labels.txt": ANY_TEXT[way](FORMATS[kind])})
    assert labels(datasets) == TRUTH


@pytest.mark.parametrize("way", PARTICULAR)
def test_tables_and_tps_as_people_save_them(datasets, way):
    add(datasets, pictures(*TRUTH) | {"labels.txt": PARTICULAR[way]})
    assert labels(datasets) == TRUTH


@pytest.mark.parametrize("name", ["45°.jpg", "кC0.jpg", "w×é.jpg", "翅.jpg"])  # noqa: RUF001
def test_valid_utf8_is_never_taken_for_another_encoding(name):
    assert read(f"image,a_x,a_y\n{name},1,2\n").records[0].image == name


def test_pts_counts_from_one_and_labelme_groups_its_points():
    (record,) = read(PTS, "faces/a.pts").records
    assert (record.image, listed(record.points[None])) == ("a", TRUTH["Flügel.png"])
    assert [record.points.tolist() for record in read(LABELME).records[1:]] == [[[1, 2]], [[3, 4]]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("6.25", "six"), r"line 3 \(b.png\): base_y: 'six' is not a plain number"),
        (CSV.replace("5,6.25", "5,"), r"line 3 \(b.png\): base has only one of x and y"),
        (CSV.replace("5,6.25", "5"), "line 3: .* has 4 cells, the header 5"),
        (CSV.replace("6.25", "inf"), r"line 3 \(b.png\): base .* far outside"),
        (CSV.replace("1290.5", '"1,290"'), r"line 2 \(Flügel.png\): .* thousands or decimals"),
        (CSV.replace("1290.5,8", '"1,290.5","1,100"'), r"line 2 \(Flügel.png\): in '1,100'"),
        (CSV.replace("base_y", "tip_y"), "line 1: the column 'tip_y' appears twice"),
        (CSV.replace("image", "wing"), "line 1: no column is titled 'image'"),
        (TPS.replace("3 25\n", ""), r"line 1 \(Flügel.png\) announces 2 points, but 1 follow"),
        (TPS.replace("LM=2\n-1 -1", "LM=1"), r"line 7 \(b.png\): LM=1, but line 1 has LM=2"),
        (TPS.replace("IMAGE=b.png", ""), "line 7: .* neither IMAGE= nor ID="),
        (TPS.replace("22.75", "2o"), r"line 9 \(b.png\): point 2: '2o'"),
        (DLIB.replace("6.25", "6o"), "image b.png: part 1_y: '6o'"),
        (DLIB.replace("<box>", "<box a='&'>"), "the XML is broken: .* Write & as &amp;"),
        (COCO.replace("6.25", '"x"'), r"annotations\[1\] \(b.png\): lm02_y: 'x'"),
        (CVAT.replace("6.25", "x"), "image b.png: base: 'x'"),
        ("image,a_x,a_y,b_x,b_y\na,-0.5,0.1,0.5,-0.1", "line 2: .* aligned"),
        ("LM3=1\n1 2 3\nID=a", "line 1: LM3= holds three-dimensional"),
        ("LM=2\n-0.5 0.1\n0.5 -0.1\nID=a", "line 1: .* aligned"),
        (COCO[:-9], "the JSON is broken: .* line 3"),
        (COCO.replace('"image_id": 2', '"image_id": 3'), r"annotations\[1\]: no image has the id 3"),
        ('{"images":' + "[" * 100_000, "the JSON is nested too deeply"),
        (DLIB[:-5], "the XML is broken: .* line 4"),
        ("<dataset>" + "<a>" * 100_000, "<a> is nested more than 64 deep"),
        (LABELME.replace('"group_id": 2', '"group_id": 1'), r"group_id 1 \(a.png\): 'tip' is placed twice"),
        ('<!DOCTYPE d [<!ENTITY a "b">]><dataset><images>&a;</images></dataset>', "it declares XML entities"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_fault_is_named_with_its_file_and_place(text, message):
    with pytest.raises(Invalid, match=f"^labels.txt: {message}"):
        read(text)


def test_an_entity_does_not_read_a_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    with pytest.raises(Invalid, match="entities") as refusal:
        read(f'<!DOCTYPE d [<!ENTITY a SYSTEM "{secret.as_uri()}">]><dataset><images>&a;</images></dataset>')
    assert "hidden" not in refusal.value.detail


def test_too_many_landmarks():
    with pytest.raises(TooLarge, match="LANDMARKD_MAX_LANDMARKS"):
        read("LM=11\n" + "5 6\n" * 11 + "ID=a")


@pytest.mark.parametrize("text", ["<html><br></html>", r"{\rtf1 notes}", "a,b\n1,2\n", '{"a": 1}', ""])
def test_other_programs_files_are_not_labels(text):
    assert read(text) is None


PIECES = st.sampled_from(
    [
        *"\n,;\t\"'=<>{}[]:/\\-.\0é",
        "",
        "9" * 30,
        "1e999",
        "nan",
        "null",
        "LM=",
        "POINTS=1",
        "x",
        "y",
        "\\ud800",
    ]
)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3), st.lists, max_leaves=4
)


def is_read_or_refused(data):
    try:
        annotations = read_annotations(as_text(data), "labels.txt", Limits(10, 100, 10), "up")
    except Refusal as refusal:
        assert refusal.detail.startswith("labels.txt: ")
        return
    for record in annotations.records if annotations else []:
        assert record.points.shape == (len(record.names), 2)
        assert set(record.names) <= set(annotations.landmarks)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(
    st.sampled_from([*FORMATS.values(), PTS, LABELME]),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 12), PIECES), min_size=1, max_size=3),
    st.binary(max_size=2),
)
def test_edited_files_are_read_or_refused(text, edits, tail):
    for place, length, piece in edits:
        place %= len(text) + 1
        text = text[:place] + piece + text[place + length :]
    is_read_or_refused(text.encode() + tail * (len(edits) == 3))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from([COCO, LABELME]), JSON_VALUES, st.data())
def test_json_with_any_value_anywhere_is_read_or_refused(text, value, data):
    node = document = json.loads(text)
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not isinstance(node[key], dict | list) or data.draw(st.integers(0, 3)) == 3:
            break
        node = node[key]
    node[key] = value
    is_read_or_refused(json.dumps(document).encode())
