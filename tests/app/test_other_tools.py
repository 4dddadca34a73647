"""What we write for other tools, read by their own readers and by ours."""

import zipfile

import ndx_pose  # noqa: F401 (it gives pynwb the classes)
import numpy as np
import pandas as pd
import pynwb
import pytest
import sleap_io
import yaml

import landmarkd
from app.demo.fish import NAMES
from app.demo.samples import fish_examples
from tests.app.test_measurements import Set
from tests.store.sets import pictures
from tests.video.clips import write_clip

CSV = """image,individual,head_x,head_y,left_x,left_y,right_x,right_y
day 1/a.png,male,1.5,2,3,4,5,6
day 1/a.png,fémale,21,22,23,24,,
day 2/a.png,fémale,7,8,9,10,11,12.25
"""
IMAGES = pictures("day 1/a.png", "day 2/a.png", "unmarked.png")
NAN = np.nan
TRUTH = [[[1.5, 2], [3, 4], [5, 6]], [[21, 22], [23, 24], [NAN, NAN]], [[7, 8], [9, 10], [11, 12.25]]]


@pytest.fixture(scope="module")
def flies(server):
    dataset = Set(server, IMAGES | {"labels.csv": CSV.encode()})
    server.client.put(f"{dataset.route}/skeleton", json={"skeleton": [["head", "left"], ["head", "right"]]})
    return dataset


def saved(dataset, format, path):
    reply = dataset.client.get(f"{dataset.route}/annotations", params={"format": format})
    path.write_bytes(reply.raise_for_status().content)
    return path


@pytest.mark.parametrize(
    ("format", "name"),
    [
        ("sleap", "a.slp"),
        ("deeplabcut-h5", "a.h5"),
        ("deeplabcut-project", "a.zip"),
        ("labelstudio", "a.json"),
        ("cvat", "a.xml"),
        ("coco", "a.json"),
    ],
)
def test_our_reader_gives_the_same_points(server, flies, tmp_path, format, name):
    images = {} if format == "deeplabcut-project" else IMAGES
    again = Set(server, images | {name: saved(flies, format, tmp_path / name).read_bytes()})
    page = server.client.get(f"{again.route}/images?annotated=true").json()
    assert page["landmarks"] == ["head", "left", "right"]
    points = [[point or (NAN, NAN) for point in each] for item in page["items"] for each in item["objects"]]
    np.testing.assert_allclose(points, TRUTH, atol=1e-6)
    assert [item["individuals"] for item in page["items"]] == [["male", "fémale"], ["fémale"]]


def test_sleap_opens_the_labels(flies, tmp_path):
    labels = sleap_io.load_slp(saved(flies, "sleap", tmp_path / "a.slp"), open_videos=False)
    assert labels.skeleton.edge_names == [("head", "left"), ("head", "right")]
    assert [each.video.filename[each.frame_idx] for each in labels] == ["day 1/a.png", "day 2/a.png"]
    instances = [instance for frame in labels for instance in frame.user_instances]
    assert [each.track.name for each in instances] == ["male", "fémale", "fémale"]
    np.testing.assert_array_equal([each.numpy() for each in instances], TRUTH)


def test_a_deeplabcut_project_has_each_image_one_folder_deep(flies, tmp_path):
    zipfile.ZipFile(saved(flies, "deeplabcut-project", tmp_path / "a.zip")).extractall(tmp_path)
    config = yaml.safe_load((tmp_path / "config.yaml").read_text())
    assert (list(config["video_sets"]), config["individuals"]) == (
        ["videos/day 1.mp4", "videos/day 2.mp4"],
        ["male", "fémale"],
    )
    table = pd.read_hdf(tmp_path / "labeled-data/day 2/CollectedData_landmarkd.h5")
    assert tmp_path.joinpath(*table.index[0]).read_bytes() == IMAGES["day 2/a.png"]
    assert table["landmarkd"]["male"].isna().all(axis=None)
    np.testing.assert_array_equal(table["landmarkd"]["fémale"].to_numpy().reshape(3, 2), TRUTH[2])


def test_results_are_predictions_in_label_studio(server, fish_model):
    job = server.run("detect", fish_model, fish_model)["id"]
    tasks = server.client.get(f"/v1/jobs/{job}/results?format=labelstudio").json()
    assert all(
        len(task["predictions"][0]["result"]) == len(NAMES) and "annotations" not in task for task in tasks
    )
    assert server.client.get(f"/v1/jobs/{job}/results?format=nwb").json()["code"] == "bad_format"


def test_tracks_open_in_sleap_pandas_and_nwb(server, fish_model, tmp_path):
    fish = fish_examples([50])[0].load()
    clip = write_clip(tmp_path / "swim.mp4", [fish, fish, fish * 0, fish], preset="ultrafast")
    with landmarkd.connect(server.url) as service:
        tracks = service.model(fish_model).track(clip, max_objects=2)
        points = tracks.points()
        for name in ("t.slp", "t.h5", "t.nwb"):
            tracks.export(tmp_path / name)
    assert np.isfinite(points).all(axis=(1, 2, 3)).tolist() == [True, True, False, True]

    labels = sleap_io.load_slp(tmp_path / "t.slp", open_videos=False)
    assert (labels.video.filename, len(labels.tracks)) == ("swim.mp4", 2)
    assert all(frame.predicted_instances for frame in labels)
    np.testing.assert_allclose(labels.numpy()[:, :1], points, atol=1e-3)
    table = pd.read_hdf(tmp_path / "t.h5")
    np.testing.assert_array_equal(table.to_numpy().reshape(4, 2, -1, 3)[:, :1, :, :2], points)
    assert pynwb.validate(path=tmp_path / "t.nwb") == []
    with pynwb.NWBHDF5IO(tmp_path / "t.nwb") as file:
        series = file.read().processing["behavior"]["individual1"]["snout"]
        np.testing.assert_array_equal(series.data, points[:, 0, 0])
        np.testing.assert_allclose(series.timestamps, np.arange(4) / 25)
    frames = sleap_io.load_nwb(tmp_path / "t.nwb")
    assert [[each.track.name for each in frame] for frame in frames] == [["track0"]] * 3
