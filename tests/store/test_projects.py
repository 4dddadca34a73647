"""Other tools' project folders come in as they stand."""

import io
import json

import numpy as np
import pydicom
import pytest
from PIL import Image, PngImagePlugin

from runtime.errors import Invalid
from store.formats.curves import evenly_spaced
from tests.store.sets import add, exported, labels, picture, pictures, zipped
from tests.store.test_image_variants import x_ray
from tests.store.test_label_placement import warned

POSE = "0 0.5 0.5 0.2 0.2 0.25 0.5 2 0.9 0.9 0\n"
SHAPES = """<shapes type=list>
\t<scaling.units type=vector names=FALSE length=1 as.numeric=FALSE >cm</scaling.units>
\t<scaling type=vector names=FALSE length=1 as.numeric=TRUE >0.25</scaling>
\t<image.name type=vector names=FALSE length=1 as.numeric=FALSE >renamed since.JPG</image.name>
\t<landmarks.pixel type=matrix rownames=TRUE colnames=FALSE nrow=2 ncol=2 as.numeric=TRUE >
\t\tsnout tip\t1\t2
\t\ttail\tNA\tNA
\t</landmarks.pixel>
\t<curves.pixel type=list>
\t\t<1to2 type=matrix rownames=FALSE colnames=FALSE nrow=3 ncol=2 as.numeric=TRUE >
\t\t\t1\t2
\t\t\t21\t2
\t\t\t21\t12
\t\t</1to2>
\t</curves.pixel>
</shapes>"""


@pytest.mark.parametrize("layout", ["w/{}/val", "w/val/{}", "w"])
@pytest.mark.parametrize("description", [{}, {"w/z.yaml": "path: /elsewhere\nkpt_shape: [2, 3]"}])
def test_yolo_in_any_layout_with_its_negatives(datasets, layout, description):
    images, texts = layout.format("images"), layout.format("labels")
    files = pictures(*(f"{images}/{stem}.png" for stem in "abc")) | {
        f"{texts}/a.txt": POSE,
        f"{texts}/b.txt": "",
    }
    add(datasets, {"w.zip": zipped(files | description | {"other/empty.txt": ""})})
    examples = datasets.open("set").examples()
    assert labels(datasets)[f"{images}/a.png"] == [[(9.5, 14.5), None]]
    assert [each.empty for each in examples] == [False, True, False]


def test_yolo_names_splits_and_augmented_copies(datasets):
    copies = [f"w/train/{{}}/a_jpg.rf.{key}" for key in ("0a", "1b")] + ["w/valid/{}/b", "w/train/{}/b"]
    files = pictures(*(f"{each.format('images')}.jpg" for each in copies[:3]))
    files |= {
        f"{each.format('labels')}.txt": "0 0.5 0.5 1 1 0.25 0.5 0 0" for each in (*copies[:2], copies[3])
    }
    summary = add(datasets, files | {"w/data.yaml": "kpt_shape: [2, 2]\nkpt_names:\n  0: [no, on]"})
    assert (summary.landmarks, summary.annotated, len(summary.labels_without_image)) == (["no", "on"], 2, 1)
    assert [each.group for each in datasets.open("set").records()] == ["a_jpg", "a_jpg", ""]
    assert labels(datasets)["w/train/images/a_jpg.rf.0a.jpg"] == [[(9.5, 14.5), None]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (POSE[:-3], "line 1 has 10 numbers, not the 11"),
        (POSE.replace("0.25", "25"), "line 1: lm01 is not in fractions"),
    ],
)
def test_a_fault_in_a_yolo_file_is_named(datasets, line, message):
    with pytest.raises(Invalid, match=f"labels/a.txt: {message}"):
        add(datasets, {"labels/a.txt": line, "data.yaml": "kpt_shape: [2, 3]"})


def test_stereomorph_with_its_curve_and_scale(datasets):
    summary = add(datasets, pictures("w/Images/a.jpg") | {"w/Shapes/a.txt": SHAPES}, semilandmarks=2)
    assert summary.landmarks == ["snout tip", "tail", "1to2_01", "1to2_02"]
    assert labels(datasets) == {"w/Images/a.jpg": [[(1, 2), None, (11, 2), (21, 2)]]}
    assert exported(datasets, "csv").endswith(",0.25,cm\n")


def test_semilandmarks_on_a_traced_circle_are_evenly_spaced():
    angles = np.linspace(0, np.pi, 5000)
    pixels = np.rint(300 * np.column_stack([np.cos(angles), np.sin(angles)]))
    traced = pixels[np.r_[True, np.diff(pixels, axis=0).any(axis=1)]]
    x, y = evenly_spaced(traced, 12).T
    np.testing.assert_allclose(300 * np.arctan2(y, x), np.linspace(0, 300 * np.pi, 12), atol=1)


def test_tps_curves_of_different_lengths_can_be_resampled(datasets):
    record = "LM=1\n1 1\nCURVES=1\nPOINTS={}\n0 9\n{}20 9\nIMAGE={}\n".format
    add(
        datasets,
        pictures("a.png", "b.png") | {"t.tps": record(2, "", "a") + record(3, "3 9\n", "b")},
        semilandmarks=3,
    )
    assert labels(datasets)["a.png"] == labels(datasets)["b.png"] == [[(1, 28), (0, 20), (10, 20), (20, 20)]]


@pytest.mark.parametrize("curves", [(3, 2), (2, 2), ()])
def test_one_curve_never_spills_into_the_next(datasets, curves):
    def file(image, counts):
        traced = "".join(f"POINTS={n}\n" + "".join(f"{x} {n}\n" for x in range(n)) for n in counts)
        return {f"{image}.tps": f"LM=1\n1 1\nCURVES={len(counts)}\n{traced}IMAGE={image}.png"}

    with pytest.raises(Invalid, match=r"b\.tps has 1 landmarks and curves.*semilandmarks=N"):
        add(datasets, pictures("a.png", "b.png") | file("a", (2, 3)) | file("b", curves))


def test_a_dicom_whose_pixels_are_not_square_keeps_their_shape(datasets):
    add(datasets, {"a.dcm": x_ray(PixelSpacing=[0.1, 0.2])})
    (record,) = datasets.open("set").records()
    assert record.facts == {"scale": 0.1, "unit": "mm", "pixel_aspect": 2}


def keypoint(label, x, **more):
    value = {"x": x, "y": 50, "width": 0.5, "keypointlabels": [label]}
    return {"type": "keypointlabels", "original_width": 40, "original_height": 30, "value": value, **more}


def box(key, x):
    return {"id": key, "type": "rectanglelabels", "value": {"x": x, "y": 0, "width": 50, "height": 100}}


def test_label_studio(datasets):
    def task(image, *results, **more):
        annotations = [{"result": result, **more} for result in results]
        return {
            "data": {"img": image},
            "annotations": annotations,
            "predictions": [{"result": [keypoint("p", 1)]}],
        }

    tasks = [
        task("/data/upload/3/0a1b2c3d-my_fish_1.png", [keypoint("p", 75)], [keypoint("p", 25)]),
        task(
            "/data/upload/3/1a1b2c3d-b.png",
            [keypoint("p", 25, parentID="x"), keypoint("p", 50, parentID="y")],
        ),
        task(
            "/data/local-files/?d=w/c%20c.png",
            [box("l", 0), box("r", 50), keypoint("p", 25), keypoint("p", 75)],
        ),
        task("s3://bucket/none.png?signature=1", []),
        task("skipped.png", [], was_cancelled=True),
    ]
    images = pictures("my fish (1).png", "1a1b2c3d-b.png", "c c.png", "none.png", "skipped.png")
    assert add(datasets, images | {"export.json": json.dumps(tasks)}).labels_without_image == []
    assert labels(datasets) == {
        "my fish (1).png": [[(9.5, 14.5)]],
        "1a1b2c3d-b.png": [[(9.5, 14.5)], [(19.5, 14.5)]],
        "c c.png": [[(9.5, 14.5)], [(29.5, 14.5)]],
        "none.png": [],
        "skipped.png": [],
    }
    assert [each.name for each in datasets.open("set").examples() if each.empty] == ["none.png"]


def test_label_studios_short_export(datasets):
    task = {"image": "a.png", "id": 1, "kp-1": [keypoint("p", 25)["value"]]}
    add(datasets, pictures("a.png") | {"export.json": json.dumps([task])})
    assert labels(datasets) == {"a.png": [[(9.5, 14.5)]]}


def test_a_deeplabcut_project(datasets):
    header = "scorer,,,me,me,me,me\nbodyparts,,,p,p,q,q\ncoords,,,x,y,x,y\n"
    guesses = "scorer,n,n,n\nbodyparts,p,p,p\ncoords,x,y,likelihood\nlabeled-data/v/img2.png,4,5,0.1"
    files = pictures(
        "p/labeled-data/v/img1.png", "p/labeled-data/v/img2.png", "p/labeled-data/v_labeled/img1.png"
    ) | {
        "p/config.yaml": "Task: t\nbodyparts:\n- p\n- q\nskeleton:\n- - p\n  - q\n- [part, object]\n",
        "p/labeled-data/v/CollectedData_me.csv": f"{header}labeled-data,v,img1.png,1,2,3,4",
        "p/labeled-data/v/CollectedData_me.h5": b"\x89HDF\0\0",
        "p/labeled-data/v/machinelabels.csv": guesses,
        "p/training-datasets/iteration-0/x/CollectedData_me.csv": f"{header}labeled-data,v,img1.png,2,2,3,4",
        "p/evaluation-results/iteration-0/x/plot.png": picture(),
    }
    summary = add(datasets, files)
    assert labels(datasets) == {
        "p/labeled-data/v/img1.png": [[(1, 2), (3, 4)]],
        "p/labeled-data/v/img2.png": [],
    }
    assert summary.skeleton == [("p", "q")] and warned(summary, "Predictions", "machinelabels.csv")
    assert {each.group for each in datasets.open("set").records()} == {"v"}
    assert exported(datasets, "deeplabcut").splitlines()[3] == "labeled-data/v/img1.png,1.0,2.0,3.0,4.0"


def test_an_overlay_in_a_folder_is_no_specimen(datasets):
    (text := PngImagePlugin.PngInfo()).add_text("Software", "landmarkd overlay")
    Image.new("L", (4, 4)).save(file := io.BytesIO(), "PNG", pnginfo=text)
    summary = add(datasets, pictures("w/a.png") | {"w/drawn/a.png": file.getvalue()})
    assert summary.images == 1 and warned(summary, "Overlays", "w/drawn/a.png")


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("w/a.xml", "<annotation><filename>a.png</filename></annotation>", "Pascal VOC"),
        ("w/labels/a.txt", "0 0.5 0.5 0.2 0.2", "YOLO boxes"),
        ("w/a.mat", b"MATLAB\0\0", "MATLAB"),
    ],
)
def test_labels_in_an_unread_format_are_named_as_such(datasets, name, content, kind):
    assert warned(add(datasets, pictures("w/a.png") | {name: content}), kind, name, "TPS")
    with pytest.raises(Invalid, match=f"{kind}.*TPS"):
        add(datasets, {name: content})


def test_a_dicom_keeps_its_scale_and_loses_its_patient(datasets, tmp_path, caplog):
    scan = x_ray(PixelSpacing=[0.2, 0.2])
    report = pydicom.dcmread(io.BytesIO(scan))
    del report.Rows, report.PixelData
    report.save_as(index := io.BytesIO())
    files = {
        "cd/IM1": scan,
        "cd/DICOMDIR": index.getvalue(),
        "cd/cut.dcm": scan[:-500],
        "cd/bare.dcm": scan[132:],
    }
    with caplog.at_level("DEBUG"):
        summary = add(datasets, files | {"t.csv": "image,p_x,p_y\nIM1,1,2"}, keep_damaged=True)
    assert (summary.images, summary.skipped) == (3, ["cd/DICOMDIR"])
    assert "SCALE=0.2\n" in exported(datasets, "tps") and "IM1,,1.0,2.0,0.2,mm" in exported(datasets, "csv")
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"Secret" not in stored and "Secret" not in caplog.text + summary.model_dump_json()
    assert add(datasets, {"cd/IM1": scan}).added == 0


@pytest.mark.parametrize(
    ("header", "annotated"),
    [
        ("confidence , image , group , p_x , p_y", 0),
        ("p_confidence,file,g,p_x,p_y", 0),
        ("frame,track,g,p_x,p_y", 0),
        ("confidence,image,by,p_x,p_y", 1),
    ],
)
def test_results_are_known_after_a_spreadsheet_has_saved_them(datasets, header, annotated):
    assert add(datasets, pictures("w/a.png") | {"w/t.csv": f"{header}\n1,a.png,,3,4"}).annotated == annotated
