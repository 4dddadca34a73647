"""Files that the other tools wrote themselves, read in place."""

from pathlib import Path

import numpy as np
import pytest

from runtime.errors import Invalid
from store.formats.limits import Limits
from store.formats.reading import as_text, read_annotations
from tests.store.sets import add, labels, listed

SHARED = Path(__file__).parents[4] / "shared"
pytestmark = pytest.mark.skipif(not SHARED.is_dir(), reason="the public samples are not beside the project")


def sample(path):
    return (SHARED / path).read_bytes()


def objects_of(path):
    annotations = read_annotations(as_text(sample(f"formats/{path}")), path, Limits(1000, 1000, 100))
    return annotations, [record for record in annotations.records if np.isfinite(record.points).any()]


@pytest.mark.parametrize(
    ("path", "landmarks", "objects", "image", "first_point"),
    [
        ("tps/tps-example.tps", 12, 58, "63001.jpg", (290, 108)),
        ("dlib/training_with_face_landmarks.xml", 68, 18, "2007_007763.jpg", (201, 107)),
        ("coco/test_fly.json", 32, 2, "1400.jpg", (146, 95)),
        ("coco/test_coco.json", 17, 12, "000000000785.jpg", (367, 81)),
        ("pts/tongue.pts", 19, 1, "tongue", (323.77, 672.85)),
        ("dlc/madlc_testdata_v2.csv", 3, 5, "labeled-data/species/img000.png", (0, 1)),
        ("cvat/estop_annotations.xml", 5, 19, "Clipped_image_20231015_123645.png", (71.3, 69.54)),
        ("cvat/datumaro_skeleton_fixture.xml", 4, 2, "img0.jpg", None),
        ("stereomorph/acinonyx.txt", 29, 1, "acinonyx", (40, 75)),
        ("stereomorph/TU202141_11_L.txt", 50, 1, "TU202141_11_L", (784, 851)),
        ("labelme/primitives.json", 1, 1, "primitives.jpg", (345, 174)),
    ],
)
def test_each_tools_file_is_read(path, landmarks, objects, image, first_point):
    annotations, records = objects_of(path)
    assert (len(annotations.landmarks), len(records), records[0].image) == (landmarks, objects, image)
    assert listed(records[0].points[None])[0][0] == first_point


def test_curves_scale_and_real_negatives():
    annotations, records = objects_of("tps/trilobite_first2.tps")
    assert annotations.landmarks[15:17] == ("lm16", "curve1_01")
    assert records[0].points[[0, 16]].tolist() == [[3.671741, -0.849694], [3.856123, -1.822572]]
    assert records[1].specimen[:2] == ("1023_Liu_1977", "0.000907")


@pytest.mark.parametrize(
    ("path", "folder", "y_axis"),
    [
        ("tps/tps-example.tps", "fly-wings", None),
        ("xy-csv/csv-example.csv", "fly-wings", "up"),
        ("dlc/CollectedData.csv", "mouse-mirror", None),
    ],
)
def test_a_tools_labels_equal_the_native_ones(datasets, path, folder, y_axis):
    images = {file.name: file.read_bytes() for file in sorted(SHARED.glob(f"data/{folder}/images/*"))[:8]}
    add(datasets, images | {name: sample(f"data/{folder}/{name}") for name in ("train.csv", "test.csv")})
    assert (
        add(datasets, images | {"labels": sample(f"formats/{path}")}, "theirs", y_axis=y_axis).annotated == 8
    )
    for ours, theirs in zip(datasets.open("set").records(), datasets.open("theirs").records(), strict=True):
        np.testing.assert_allclose(ours.objects, theirs.objects, atol=0.01)
    assert labels(datasets).keys() == images.keys()


@pytest.mark.parametrize(("folder", "shape"), [("yolo-salmon", (4, 11, 2)), ("yolo-roboflow", (1, 3, 2))])
def test_a_yolo_project_comes_in_as_it_stands(datasets, folder, shape):
    paths = sorted((SHARED / "formats" / folder).rglob("*.*"))
    summary = add(datasets, {str(path.relative_to(SHARED)): path.read_bytes() for path in paths})
    assert (summary.annotated, summary.warnings) == (2, [])
    assert datasets.open("set").records()[0].objects.shape == shape


def test_a_wide_table_must_say_which_way_y_runs():
    with pytest.raises(Invalid, match="y_axis=up"):
        objects_of("xy-csv/csv-example.csv")
