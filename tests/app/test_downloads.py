"""Scales, names and layouts of the files that leave the product."""

import csv
import io
import json
import re
import zipfile

import numpy as np
import pytest

import landmarkd as client
from app.demo.samples import fish_examples, fish_files
from tests.app.test_cli import landmarkd, start, write  # noqa: F401 (fixtures)
from tests.app.test_measurements import LENGTH, PICTURE, Set, rows_of
from tests.video.clips import numbered_clip, write_clip

TRIANGLE = "LM=3\n10 10\n50 10\n50 40\nIMAGE={}.png\n"
STEREOMORPH = (
    "<shapes type=list >\n<scaling type=numeric names=FALSE length=1 as.numeric=TRUE >\n{}\n</scaling>\n"
    "<scaling.units type=vector names=FALSE length=1 as.numeric=FALSE >\n{}\n</scaling.units>\n"
    "<landmarks.pixel type=matrix rownames=TRUE colnames=FALSE nrow=3 ncol=2 as.numeric=TRUE >\n"
    "lm01 10 10\nlm02 50 10\nlm03 50 40\n</landmarks.pixel>\n</shapes>\n"
)


def marked(server, scales):
    """Images named by the keys. A scale is a TPS file's text, or a StereoMorph file's number and unit."""
    files = {f"{name}.png": PICTURE for name in scales}
    for name, scale in scales.items():
        is_tps = isinstance(scale, str)
        text = (
            TRIANGLE.format(name) + f"SCALE={scale}\n" * bool(scale) if is_tps else STEREOMORPH.format(*scale)
        )
        files[f"{name}.{'tps' if is_tps else 'txt'}"] = text.encode()
    return Set(server, files)


def tps_of(dataset, **query):
    return dataset.client.get(f"{dataset.route}/annotations", params={"format": "tps"} | query)


def scales_in(text):
    return [float(each) for each in re.findall(r"^SCALE=(.*)", text, re.MULTILINE)]


def amend(dataset, **changes):
    plan = dataset.client.get(f"{dataset.route}/measurements").json()
    dataset.client.put(f"{dataset.route}/measurements", json=plan | changes).raise_for_status()


def test_another_unit_converts_every_kind_of_scale(server):
    dataset = marked(server, {"a": "0.1", "b": "", "c": ""})
    dataset.define(LENGTH, unit="mm", scale=0.004)
    dataset.client.put(f"{dataset.route}/scale?image=c.png", json={"per_pixel": 2})
    for unit, factor in (("mm", 1), ("cm", 0.1), ("px", None), ("µm", 1000)):
        amend(dataset, unit=unit)
        lengths = [5 * factor, 0.2 * factor, 100 * factor] if factor else [50] * 3
        assert [float(each) for (each,) in dataset.export("length")] == pytest.approx(lengths)
    amend(dataset, unit="mm", file_unit="cm", scale=1)  # the TPS file was in centimetres after all
    assert dataset.export("length") == [("50",), ("50",), ("100",)]
    dataset.define(LENGTH, unit="cm", scale=1)  # a whole plan means what it says
    assert dataset.export("length") == [("5",), ("50",), ("10",)]


def test_our_tps_file_keeps_its_unit_in_another_set(server):
    dataset = marked(server, {"a": "0.1"})
    for unit in ("mm", "cm"):
        amend(dataset, unit=unit)
    again = Set(server, {"a.png": PICTURE, "a.tps": tps_of(dataset).content})
    again.define(LENGTH, unit="mm")
    assert again.export("length") == [("5",)]


def test_a_tps_file_has_one_unit_and_a_scale_for_all_or_none(server):
    dataset = marked(server, {"a": (0.01, "cm"), "b": (0.2, "mm")})
    server.upload(dataset.name, {"unmarked.png": PICTURE})
    text = tps_of(dataset).text
    assert scales_in(text) == [0.01, 0.02, 1]
    again = Set(server, {"unmarked.png": PICTURE, "a.tps": text.encode()})
    assert again.client.get(f"{again.route}/measured?image=unmarked.png").json()["scale"] is None

    server.upload(dataset.name, {"c.png": PICTURE, "c.tps": TRIANGLE.format("c").encode()})
    refusal = tps_of(dataset).json()
    assert refusal["code"] == "mixed_scales" and "(1): c.png" in refusal["detail"]
    assert "IMAGE=c.png" not in tps_of(dataset, unscaled="omit").text
    assert scales_in(tps_of(dataset, unscaled="pixels").text) == []
    server.upload(dataset.name, {"c.tps": TRIANGLE.format("c").encode() + b"SCALE=3"})
    assert tps_of(dataset).json()["code"] == "mixed_units"


def test_shapes_give_no_size_in_pixels_beside_sizes_in_units(server, landmarkd):  # noqa: F811
    dataset = marked(server, {"a": "0.1", "b": "0.1", "c": "", "d": "0.2"})
    output, errors = landmarkd(f"datasets shapes {dataset.name} --url {server.url}")
    assert [row["centroid_size"][:4] for row in csv.DictReader(output.splitlines())] == [
        "4.08",
        "4.08",
        "",
        "8.16",
    ]
    assert "no centroid size (1): c.png" in errors


def test_a_set_whose_only_handwork_is_a_scale_can_be_restored(server):
    dataset = marked(server, {"a": ""})
    dataset.client.put(f"{dataset.route}/scale?image=a.png", json={"per_pixel": 2, "unit": "mm"})
    dataset.client.delete(dataset.route)
    (gone,) = (
        each for each in server.client.get("/v1/deleted-datasets").json() if each["name"] == dataset.name
    )
    server.client.post(f"/v1/deleted-datasets/{gone['id']}/restore").raise_for_status()
    assert dataset.export("scale", "unit", format="csv") == [("2.0", "mm")]


def test_our_own_result_gives_no_scale_but_a_stereomorph_file_does(server, fish_model, landmarkd, tmp_path):  # noqa: F811
    write(
        tmp_path / "ph",
        fish_files([50, 51], marked=False) | {"fish-051.txt": STEREOMORPH.format(0.3, "cm").encode()},
    )
    for scale in (0.04, 0.004):
        landmarkd(f"detect {fish_model} ph --unit mm --scale {scale} -o ph/found.tps --url {server.url}")
        assert scales_in((tmp_path / "ph/found.tps").read_text()) == [scale, 3]


def test_each_video_is_written_under_its_own_path(server, fish_model, landmarkd, tmp_path):  # noqa: F811
    for frames, mouse in enumerate(("m0", "m1", "m2"), 2):
        (tmp_path / mouse).mkdir()
        numbered_clip(tmp_path / mouse / "cam1.mp4", frames)
    how = f"--format deeplabcut --max-objects 2 --url {server.url}"
    landmarkd(f"detect {fish_model} m1 m2 -o out.csv {how}")
    landmarkd(f"detect {fish_model} m0/cam1.mp4 -o tracks/ {how}")
    for name, frames in (("out-m1-cam1", 3), ("out-m2-cam1", 4), ("tracks/m0/cam1", 2)):
        lines = list(csv.reader((tmp_path / f"{name}-{fish_model}-v1.csv").read_text().splitlines()))
        assert (len(lines), set(lines[1])) == (4 + frames, {"individuals", "individual1", "individual2"})
    assert "cannot hold" in landmarkd(f"detect {fish_model} m1 -o t.h5 --format csv", exit_code=2)[1]


def test_deeplabcut_keeps_the_rows_of_dropped_frames(server, fish_model, tmp_path):
    times = [40 * slot for slot in (0, 1, 2, 3, 7, 8, 9)]
    clip = write_clip(
        tmp_path / "a.mkv", [fish_examples([50])[0].load()] * 7, times=times, preset="ultrafast"
    )
    with client.connect(server.url) as service:
        service.model(fish_model).track(clip).export(tmp_path / "a.csv", "deeplabcut")
    lines = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))[3:]
    assert [(line[0], bool(line[1])) for line in lines] == [(str(n), not 4 <= n < 7) for n in range(10)]


def test_a_batch_on_picked_frames_searches_them_and_ends_with_a_small_folder(server, fish_model, tmp_path):
    clip = write_clip(
        tmp_path / "a.mp4", [each.load() for each in fish_examples([50, 51])], preset="ultrafast"
    )
    with client.connect(server.url) as service:
        service.dataset("picked-frames").add(clip)
        assert (
            np.isfinite(service.model(fish_model).batch(dataset="picked-frames").points())
            .all(axis=(1, 2))
            .sum()
            == 2
        )
    (training,) = server.client.get("/v1/jobs", params={"kind": "landmarks", "dataset": fish_model}).json()[
        -1:
    ]
    assert not (server.data_dir / "jobs/records" / training["id"] / "data").exists()


def test_a_context_s_box_is_in_every_format(server):
    name, eye = (
        Set(server, fish_files(range(4), size=(240, 180))).name,
        fish_examples([0], size=(240, 180))[0].objects[0, 1],
    )
    root = {"image": "fish-000.jpg", "x": eye[0] - 15, "y": eye[1] - 10, "width": 30, "height": 20}
    server.run("context", name, name, root=root, options={"pipeline": "direct"})
    job = f"/v1/jobs/{server.run('detect', name, name, options={'min_confidence': 0})['id']}/results"

    def export(format):
        return server.client.get(job, params={"format": format}).raise_for_status()

    box = server.client.get(job, params={"order": "name"}).json()["items"][0]["objects"][0]["box"]
    sides = pytest.approx([box["width"], box["height"]], abs=0.01)
    for format in ("csv", "measurements"):
        assert [float(rows_of(export(format))[0][f"box_{side}"]) for side in ("width", "height")] == sides
    assert f"box {box['width']} {box['height']}" in export("tps").text
    upright = pytest.approx([30, 20], abs=3)
    assert json.loads(export("coco").text)["annotations"][0]["bbox"][2:] == upright
    assert (
        list(map(int, re.search(r'<box .*width="(\d+)" height="(\d+)"', export("dlib").text).groups()))
        == upright
    )
    with zipfile.ZipFile(io.BytesIO(export("yolo").content)) as archive:
        (label,) = (archive.read(each) for each in archive.namelist() if each.endswith("fish-000.txt"))
    assert (np.array(label.split()[3:5], float) * (240, 180)).tolist() == upright
