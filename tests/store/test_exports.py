import csv
import io
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.settings import Settings
from store.datasets.store import DatasetStore
from store.formats.exports import export_results
from store.formats.writing import WRITERS
from store.jobs.batches import Batch
from store.jobs.results import ImageResult, Results, write_chunk
from tests.store.sets import HEIGHT, WIDTH, add, exported, mark, pictures

NAMES = st.text("aZ5 =+-@&<>'\",;é°翅🪰#_", min_size=1, max_size=6).filter(lambda name: name == name.strip())
POINTS = st.none() | st.tuples(*[st.floats(0, 5000).map(lambda value: round(value, 7))] * 2)
OBJECTS = st.lists(st.lists(POINTS, min_size=3, max_size=3).filter(any), max_size=2)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(
    st.lists(NAMES, min_size=3, max_size=3, unique=True),
    st.dictionaries(NAMES.map("{}.png".format), OBJECTS, min_size=1, max_size=3),
)
def test_reading_what_was_written_gives_the_same_points(tmp_path_factory, landmarks, truth):
    datasets = DatasetStore(Settings(data_dir=tmp_path_factory.mktemp("data")))
    add(datasets, pictures(*truth))
    datasets.set_landmarks("set", landmarks)
    for image, objects in truth.items():
        mark(datasets, image, objects)
    for kind in WRITERS:
        summary = add(datasets, pictures(*truth) | {"labels": exported(datasets, kind)}, kind)
        assert summary.labels_without_image == []
        assert summary.landmarks == (["lm01", "lm02", "lm03"] if kind == "tps" else landmarks)
        for ours, again in zip(datasets.open("set").records(), datasets.open(kind).records(), strict=True):
            expected = np.rint(ours.objects) if kind == "dlib" else ours.objects
            np.testing.assert_allclose(again.objects, expected, rtol=0, atol=1e-8)


def test_tps_keeps_curves_id_and_scale(datasets):
    tps = "LM=1\n1 2.5\nCURVES=1\nPOINTS=2\n3 4\n-1 -1\nIMAGE=a.png\nID=x 7\nSCALE=0.000907\n"
    add(datasets, pictures("a.png") | {"a.tps": tps})
    assert exported(datasets, "tps") == tps


def test_names_stay_text(datasets):
    add(datasets, pictures("=SUM(A1).png", "a&b.png") | {"t.csv": "image,group,@p_x,@p_y\na&b.png,+1,-2,3"})
    assert list(csv.reader(io.StringIO(exported(datasets, "csv")))) == [
        ["image", "group", "'@p_x", "'@p_y"],
        ["'=SUM(A1).png", "", "", ""],
        ["a&b.png", "'+1", "-2.0", "3.0"],
    ]
    images = ElementTree.fromstring(exported(datasets, "dlib")).iter("image")
    assert [image.get("file") for image in images] == ["=SUM(A1).png", "a&b.png"]


def test_dlib_loads_its_format(datasets, tmp_path):
    dlib = pytest.importorskip("dlib")
    add(datasets, pictures("a.png") | {"a.tps": "LM=11\n" + "".join(f"{n} 9\n" for n in range(11)) + "ID=a"})
    (tmp_path / "a.xml").write_text(exported(datasets, "dlib"))
    parts = (
        dlib.image_dataset_metadata.load_image_dataset_metadata(str(tmp_path / "a.xml"))
        .images[0]
        .boxes[0]
        .parts
    )
    assert [(point.x, point.y) for _, point in sorted(parts.items())] == [(n, 20) for n in range(11)]


@pytest.fixture
def export_found(datasets, tmp_path):
    """Exports a batch that found, in each image, one-point objects at the given places."""

    def export(found, kind, corrected=False):
        box = dict.fromkeys(("cx", "cy", "width", "height", "rotation"), 1)
        results = []
        for image, places in found.items():
            points = [{"name": "lm01", "x": x, "y": y, "confidence": 1} for x, y in places]
            objects = [{"confidence": 0.9, "mirrored": False, "box": box, "landmarks": [p]} for p in points]
            results.append(ImageResult(image=image, width=WIDTH, height=HEIGHT, objects=objects))
        write_chunk(tmp_path / "results", 0, ("lm01",), results)
        batch = Batch(Results.open(tmp_path / "results"), datasets.open("set"), corrected=corrected)
        export_results(batch, kind, text := io.StringIO())
        return text.getvalue()

    return export


def test_an_image_with_nothing_found_keeps_its_row(datasets, export_found):
    add(datasets, pictures("photos/a.png", "photos/b.png"))
    found = {"photos/a.png": [(1, 2)], "photos/b.png": []}
    assert export_found(found, "csv").splitlines()[1:] == ["a.png,,1.0,2.0,0.9", "b.png,,,,"]
    assert export_found(found, "tps") == "LM=1\n1 27\nIMAGE=a.png\nID=a\nLM=1\n-1 -1\nIMAGE=b.png\nID=b\n"
    coco = json.loads(export_found(found, "coco"))
    assert (len(coco["images"]), [each["keypoints"] for each in coco["annotations"]]) == (2, [[1, 2, 2]])
    assert export_found(found, "dlib").count("<image ") == 2


def test_an_id_follows_the_object_that_it_marked(datasets, export_found):
    tps = "LM=1\n2 9\nIMAGE=a.png\nID=left\nSCALE=2\nLM=1\n30 9\nIMAGE=a.png\nID=right\nSCALE=2\n"
    add(datasets, pictures("a.png") | {"a.tps": tps})
    lines = export_found({"a.png": [(31, 20), (15, 0), (3, 20)]}, "tps").splitlines()
    assert lines[3::5] == ["ID=right", "ID=a", "ID=left"]
    assert lines[4::5] == ["SCALE=2"] * 3


def test_corrections_replace_predictions_and_can_remove_a_false_find(datasets, export_found):
    add(datasets, pictures("a.png", "b.png", "c.png") | {"blank.tps": "LM=0\nIMAGE=c.png"})
    mark(datasets, "a.png", [[(7, 8)]], ["lm01"])
    mark(datasets, "b.png", [])
    found = {image: [(1, 2)] for image in ("a.png", "b.png", "c.png")}
    rows = export_found(found, "csv", corrected=True).splitlines()[1:]
    assert rows == ["a.png,,7.0,8.0,", "b.png,,,,", "c.png,,1.0,2.0,0.9"]
    for image in found:
        datasets.set_labels("set", image, None)
    assert export_found(found, "csv", corrected=True) == export_found(found, "csv")
