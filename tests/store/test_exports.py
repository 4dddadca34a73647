import csv
import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.errors import Invalid
from runtime.settings import Settings
from store.datasets.store import DatasetStore
from store.exports.writers import WRITERS
from store.jobs.chunks import ImageResult, Results, write_chunk
from store.models.file import Description
from store.results.batches import Batch
from store.results.labels import labels_table
from store.results.resolution import Resolution
from tests.store.sets import HEIGHT, WIDTH, add, exported, labels, mark, pictures

NAMES = st.text("aZ5 =+-@&<>'\",;é°翅🪰#_", min_size=1, max_size=6).filter(lambda name: name == name.strip())
POINTS = st.none() | st.tuples(*[st.floats(1, 5000).map(lambda value: round(value, 7))] * 2)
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
    for kind in ("csv", "tps", "coco", "dlib", "deeplabcut"):
        summary = add(datasets, pictures(*truth) | {"labels": exported(datasets, kind)}, kind)
        assert summary.labels_without_image == []
        assert summary.landmarks == (["lm01", "lm02", "lm03"] if kind == "tps" else landmarks)
        for ours, again in zip(datasets.open("set").records(), datasets.open(kind).records(), strict=True):
            expected = np.rint(ours.objects) if kind == "dlib" else ours.objects
            np.testing.assert_allclose(again.objects, expected, rtol=0, atol=1e-8)


def test_tps_keeps_curves_id_and_scale(datasets):
    tps = "LM=1\n1 2.5\nCURVES=1\nPOINTS=2\n3 4\n-1 -1\nID=x 7\nIMAGE=a.png\nSCALE=0.000907\n"
    add(datasets, pictures("a.png") | {"a.tps": tps})
    assert exported(datasets, "tps") == tps


def test_names_stay_text(datasets):
    add(datasets, pictures("=SUM(A1).png", "a&b.png") | {"t.csv": "image,group,@p_x,@p_y\na&b.png,+1,-2,3"})
    assert list(csv.reader(io.StringIO(exported(datasets, "csv")))) == [
        ["image", "group", "'@p_x", "'@p_y"],
        ["'=SUM(A1).png", "", "", ""],
        ["a&b.png", "'+1", "-2.0", "3.0"],
    ]


def test_dlib_loads_its_format(datasets, tmp_path):
    dlib = pytest.importorskip("dlib").image_dataset_metadata
    tps = "LM=11\n" + "".join(f"{n} 9\n" for n in range(11)) + "ID=a&b"
    add(datasets, pictures("a&b.png") | {"a.tps": tps})
    (path := tmp_path / "a.xml").write_text(exported(datasets, "dlib"))
    loaded = dlib.load_image_dataset_metadata(str(path))
    assert loaded.images[0].filename == "a&b.png"
    parts = sorted(loaded.images[0].boxes[0].parts.items())
    assert [(point.x, point.y) for _, point in parts] == [(n, 20) for n in range(11)]
    dlib.save_image_dataset_metadata(loaded, str(path))
    add(datasets, pictures("a&b.png") | {"a.xml": path.read_bytes()}, "again")
    assert labels(datasets, "again") == labels(datasets)


COCO = {
    "images": [{"id": 785, "file_name": "b.png"}, {"id": 3, "file_name": "c.png"}],
    "annotations": [{"id": 42, "image_id": 785, "category_id": 7, "keypoints": [1, 2, 1, 30, 20, 2]}],
    "categories": [
        {"id": 7, "name": "fly", "supercategory": "insect", "keypoints": ["p", "q"], "skeleton": [[1, 2]]}
    ],
}


def test_coco_keeps_its_ids_category_and_hidden_points(datasets):
    add(datasets, pictures("a.png", "b.png", "c.png") | {"l.json": json.dumps(COCO)})
    mark(datasets, "a.png", [[(5, 5), (6, 6)]])
    mark(datasets, "b.png", [[(1, 2), (31, 20)]])
    coco = json.loads(exported(datasets, "coco"))
    assert (coco["categories"], [image["id"] for image in coco["images"]]) == (
        COCO["categories"],
        [786, 785, 3],
    )
    assert [(each["id"], each["category_id"], each["keypoints"]) for each in coco["annotations"]] == [
        (43, 7, [5, 5, 2, 6, 6, 2]),
        (42, 7, [1, 2, 1, 31, 20, 2]),
    ]


def test_pycocotools_scores_our_results(datasets, export_found, tmp_path):
    coco, scoring = pytest.importorskip("pycocotools.coco"), pytest.importorskip("pycocotools.cocoeval")
    add(datasets, pictures("b.png", "c.png") | {"l.json": json.dumps(COCO)})
    (tmp_path / "truth.json").write_text(exported(datasets, "coco"))
    found = export_found({"b.png": [[(1, 2), (30, 20)]], "c.png": []}, "coco-results")
    truth = coco.COCO(tmp_path / "truth.json")
    evaluation = scoring.COCOeval(truth, truth.loadRes(json.loads(found)), "keypoints")
    evaluation.params.kpt_oks_sigmas = np.full(2, 0.05)
    for step in (evaluation.evaluate, evaluation.accumulate, evaluation.summarize):
        step()
    assert evaluation.stats[0] == pytest.approx(1)


def test_a_generated_id_does_not_change_when_a_namesake_arrives(datasets):
    add(datasets, pictures("m/a.png") | {"t.csv": "image,p_x,p_y\nm/a.png,1,2"})
    add(datasets, pictures("f/a.png"))
    assert "ID=a\nIMAGE=m/a.png" in exported(datasets, "tps") and "ID=a#2\n" in exported(datasets, "tps")


@pytest.mark.parametrize("kind", ["csv", "tps", "coco"])
def test_a_scale_is_written_and_read_back(datasets, kind):
    add(datasets, pictures("a.png") | {"t.tps": "LM=1\n1 2\nID=a\nSCALE=0.00001234567891"})
    add(datasets, pictures("a.png") | {"labels": exported(datasets, kind)}, "again")
    assert "SCALE=0.00001234567891\n" in exported(datasets, "tps", "again")


def test_yolo_is_a_whole_data_set_without_the_unmarked(datasets):
    add(datasets, pictures("a.png", "a.jpg", "none.png", "unmarked.png"))
    mark(datasets, "a.png", [[(1, 2), (30.25, 20)], [(5, 5), None]], ["p", "no"])
    mark(datasets, "a.jpg", [[(3, 4), (400, 4)]])
    mark(datasets, "none.png", [])
    with labels_table(datasets.open("set")) as table:
        WRITERS["yolo"].write(table, text := io.TextIOWrapper(io.BytesIO()))
    assert {name.split("/")[1] for name in zipfile.ZipFile(text.buffer).namelist()[1:]} == {"train", "val"}
    assert add(datasets, {"set.zip": text.buffer.getvalue()}, "again").landmarks == ["p", "no"]
    again = {each.name.split("/")[-1]: each for each in datasets.open("again").records()}
    assert again.keys() == {"a.png", "a_png.png", "none.png"} and again["none.png"].cleared
    np.testing.assert_allclose(
        again["a_png.png"].objects, datasets.open("set").find_image("a.png").objects, atol=1e-5
    )
    np.testing.assert_allclose(again["a.png"].objects, [[(3, 4), (np.nan, np.nan)]], atol=1e-5)


@pytest.fixture
def export_found(datasets, tmp_path):
    """Exports a batch that found these objects. One may be a bare point; a third number hides a point."""

    def export(found, kind, corrected=False, **options):
        names = datasets.open("set").landmarks() or ("lm01",)
        box = dict.fromkeys(("cx", "cy", "width", "height", "rotation"), 1)

        def described(points):
            landmarks = [
                {"name": name, "x": x, "y": y, "confidence": 0.8, "visible": not hidden}
                for name, (x, y, *hidden) in zip(
                    names, points if isinstance(points, list) else [points], strict=True
                )
            ]
            return {"confidence": 0.9, "mirrored": False, "box": box, "landmarks": landmarks}

        results = [
            ImageResult(image=image, width=WIDTH, height=HEIGHT, objects=list(map(described, objects)))
            for image, objects in found.items()
        ]
        write_chunk(tmp_path / "results", 0, names, results)
        model = Description(
            kind="landmarks", features="", landmarks=names, data_digest="", options={}, report={}
        )
        resolution = Resolution(model, datasets.open("set"), corrected=corrected)
        batch = Batch(Results.open(tmp_path / "results"), resolution)
        WRITERS[kind].write(batch.table(**options), text := io.TextIOWrapper(io.BytesIO(), "utf-8"))
        data = text.detach().getvalue()
        return data if kind == "yolo" else data.decode()

    return export


@pytest.mark.parametrize("kind", ["csv", "tps", "coco", "dlib", "deeplabcut", "yolo"])
def test_results_leave_hidden_points_out_and_are_labels_only_by_themselves(datasets, export_found, kind):
    add(datasets, pictures("a.png"))
    datasets.set_landmarks("set", ["p", "q"])
    found = {"a.png": [[(1, 2), (3, 4, "hidden")], [(5, 6, "hidden"), (7, 8, "hidden")]]}
    results, images = export_found(found, kind), pictures("w/a.png") if kind != "yolo" else {}
    assert kind == "yolo" or "0.8" in results

    summary = add(datasets, pictures("w/a.png") | {"w/results": results}, "folder")
    assert (summary.images, summary.annotated) == (1, 0)
    assert any("Predictions" in line and "w/results" in line for line in summary.warnings)

    add(datasets, images | {"w/results": results}, "named", take=frozenset(["w/results"]))
    np.testing.assert_allclose(
        datasets.open("named").records()[0].objects, [[(1, 2), (np.nan,) * 2]], atol=1e-5
    )
    add(datasets, images | {"results": export_found(found, kind, all_points=True)}, "all")
    np.testing.assert_allclose(datasets.open("all").records()[0].objects.ravel(), range(1, 9), atol=1e-5)


def test_an_image_with_nothing_found_keeps_its_row(datasets, export_found):
    add(datasets, pictures("photos/a.png", "photos/b.png"))
    found = {"photos/a.png": [(1, 2)], "photos/b.png": []}
    assert export_found(found, "csv").splitlines() == [
        "image,group,lm01_x,lm01_y,confidence,lm01_confidence",
        "a.png,,1.0,2.0,0.9,0.8",
        "b.png,,,,,",
    ]
    assert export_found(found, "tps") == (
        "LM=1\n1 27\nID=a\nIMAGE=a.png\nCOMMENT=landmarkd results 0.900 0.800\n"
        "LM=1\n-1 -1\nID=b\nIMAGE=b.png\nCOMMENT=landmarkd results\n"
    )
    coco = json.loads(export_found(found, "coco"))
    assert (len(coco["images"]), [each["keypoints"] for each in coco["annotations"]]) == (2, [[1, 2, 2]])
    assert export_found(found, "dlib").count("<image ") == 2


def test_an_id_follows_the_object_that_it_marked(datasets, export_found):
    tps = "LM=1\n2 9\nIMAGE=a.png\nID=left\nSCALE=2\nLM=1\n30 9\nIMAGE=a.png\nID=right\nSCALE=2\n"
    add(datasets, pictures("a.png") | {"a.tps": tps})
    lines = export_found({"a.png": [(31, 20), (15, 0), (3, 20)]}, "tps").splitlines()
    assert lines[2::6] == ["ID=right", "ID=a", "ID=left"]
    assert lines[4::6] == ["SCALE=2"] * 3


def test_corrections_replace_predictions_and_can_remove_a_false_find(datasets, export_found):
    add(datasets, pictures("a.png", "b.png", "c.png") | {"blank.tps": "LM=0\nIMAGE=c.png"})
    mark(datasets, "a.png", [[(7, 8)]], ["lm01"])
    mark(datasets, "b.png", [])
    found = {image: [(1, 2)] for image in ("a.png", "b.png", "c.png")}
    rows = export_found(found, "csv", corrected=True).splitlines()[1:]
    assert rows == ["a.png,,7.0,8.0,,", "b.png,,,,,", "c.png,,1.0,2.0,0.9,0.8"]
    for image in found:
        datasets.set_labels("set", image, None)
    assert export_found(found, "csv", corrected=True) == export_found(found, "csv")


@pytest.mark.parametrize("kind", ["csv", "coco", "dlib", "deeplabcut", "labelstudio", "cvat"])
def test_animals_keep_their_names_through_a_file(datasets, kind):
    table = 'image,individual,p_x,p_y,q_x,q_y\na.png,"<""m"">",1,2,3,4\na.png,f,21,22,23,24\nb.png,f,5,6,,\n'
    add(datasets, pictures("a.png", "b.png") | {"t.csv": table})
    add(datasets, pictures("a.png", "b.png") | {"labels": exported(datasets, kind)}, "again")
    assert exported(datasets, "csv", "again") == exported(datasets, "csv")


def test_label_studio_names_an_animal_by_a_tag_and_refuses_two_names(datasets):
    add(datasets, pictures("a.png") | {"t.csv": "image,p_x,p_y,q_x,q_y\na.png,1,2,3,4"})
    tasks = json.loads(exported(datasets, "labelstudio"))
    first, second = regions = tasks[0]["annotations"][0]["result"]
    regions.append(first | {"from_name": "individual", "value": {"x": 1, "y": 2, "choices": ["male"]}})
    second["meta"] = {"text": ["blurred"]}
    assert add(datasets, pictures("a.png") | {"a.json": json.dumps(tasks)}, "again").individuals == ["male"]
    second["meta"] = {"text": ["Individual: female"]}
    with pytest.raises(Invalid, match="female and male"):
        add(datasets, {"a.json": json.dumps(tasks)}, "again")
