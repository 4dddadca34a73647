"""`import landmarkd`, against a running service."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import landmarkd
from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_files
from benchmarks.service import edition


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def service(server):
    with landmarkd.connect(server.url) as connected:
        yield connected


@pytest.fixture
def model(service, fish_model):
    return service.model(f"{fish_model}@1")


def folder_of(path, files):
    path.mkdir()
    for name, content in files.items():
        (path / name).write_bytes(content)
    return path


def test_every_form_of_an_image_gives_the_same_points(model, new_fish, tmp_path):
    content, truth = new_fish
    (path := tmp_path / "fish.jpg").write_bytes(content)
    picture = Image.open(path)
    rgb, grey = np.asarray(picture.convert("RGB")), np.asarray(picture.convert("L"))
    (found,) = model.detect(content)
    assert found.points.shape == (len(NAMES), 2) and np.linalg.norm(found.points - truth, axis=1).mean() < 8
    assert np.array_equal(found["eye"], found.points[NAMES.index("eye")])
    forms = [
        path,
        str(path),
        io.BytesIO(content),
        picture,
        picture.convert("L").quantize(),
        picture.convert("RGBA"),
    ]
    forms += [
        rgb,
        np.asfortranarray(rgb),
        rgb / 255,
        rgb.astype(int),
        grey,
        grey[..., None],
        grey * np.uint16(257),
    ]
    for form in forms:
        assert np.abs(model.detect(form)[0].points - found.points).mean() < 0.5


def test_an_array_reaches_the_service_with_its_colours(service):
    colours = np.array([[(255, 0, 0), (0, 200, 0), (0, 0, 100)]], np.uint8)
    (dataset := service.dataset("client-colours")).add_image("a.ppm", colours)
    service.api.download(
        file := io.BytesIO(), "datasets", dataset.name, "image", image="a.ppm", original=True
    )
    assert np.array_equal(Image.open(file), colours)


def test_errors_carry_the_code_and_detail(service, model):
    with pytest.raises(landmarkd.NotFound) as raised:
        service.model("absent")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.code, error.status) == ("unknown_model", 404) and "absent" in error.detail == str(error)
    for image in (b"no picture", None, np.zeros((3, 40, 50)), np.zeros((0, 0))):
        with pytest.raises(landmarkd.Error) as raised:
            model.detect(image)
        assert raised.value.code == "bad_image"
    with pytest.raises(landmarkd.Error, match="min_confidence"):
        model.detect(np.zeros((9, 9)), min_confidnce=0)
    with pytest.raises(landmarkd.Error, match="no file or folder absent"):
        service.train("absent", model="never")


def test_a_batch_gives_arrays_and_files(service, model, tmp_path, capsys):
    Image.new("L", (300, 200), 128).save(blank := io.BytesIO(), "png")
    files = fish_files([50, 51], marked=False) | {"nothing.png": blank.getvalue(), "torn.jpg": b"\xff\xd8"}
    batch = model.batch(folder_of(tmp_path / "photos", files))
    assert [result.image for result in batch] == [f"photos/{name}" for name in files]
    assert [bool(result.error) for result in batch] == [False, False, False, True]
    points = service.batch(batch.job.id).points()
    assert np.nanmean(np.linalg.norm(points[:2] - [draw_fish(n).points for n in (50, 51)], axis=2)) < 8
    assert np.isnan(points[2:]).all()
    batch.export(tmp_path / "results.tps")
    assert (tmp_path / "results.tps").read_text().count("LM=") == 4
    batch.export(tmp_path / "yolo.zip")
    assert "labels only" in capsys.readouterr().err
    assert not [each for each in service.datasets() if each.name.startswith("temporary")]


def test_labels_go_in_and_out_as_arrays(service, model):
    drawing, dataset = draw_fish(60), service.dataset("client-arrays")
    points = drawing.points.copy()
    points[2] = np.nan
    dataset.add_image("a.ppm", drawing.image[..., ::-1], points, NAMES)
    assert list(dataset.images(annotated=True)) == ["a.ppm"]
    np.testing.assert_allclose(dataset.labels("a.ppm"), [points])
    assert model.evaluate(dataset=dataset)["error"]["pixels"] < 8
    with pytest.raises(landmarkd.Error, match="shape"):
        dataset.set_labels("a.ppm", points.T)


def test_hand_edits_survive_an_upload_and_a_stale_write(service, tmp_path):
    folder, image = folder_of(tmp_path / "marked", fish_files([50])), "marked/fish-050.jpg"
    mine, theirs = service.dataset("client-edits"), service.dataset("client-edits")
    mine.add(folder)
    from_file = mine.labels(image)
    theirs.set_labels(image, from_file + 3)
    with pytest.raises(landmarkd.Error) as raised:
        mine.set_labels(image, from_file + 1)
    assert raised.value.status == 412
    mine.add(folder)
    np.testing.assert_allclose(mine.labels(image), from_file + 3)
    mine.add(folder, overwrite=True)
    np.testing.assert_allclose(mine.labels(image), from_file)
    mine.undo(mine.changes()[0]["id"])
    np.testing.assert_allclose(mine.labels(image), from_file + 3)


POOL = """
import multiprocessing, sys, landmarkd
from pathlib import Path
model, paths = landmarkd.connect(sys.argv[1]).model(sys.argv[2]), sorted(Path("photos").iterdir()) * 5
def points(path):
    return model.detect(path)[0].points.tolist()
expected = list(map(points, paths))
with multiprocessing.get_context("fork").Pool(3) as pool:
    assert pool.map(points, paths, 1) == expected
    assert [found.points.tolist() for found, in pool.map(model.detect, paths)] == expected
"""


def test_a_process_pool_gets_each_image_its_own_points(server, model, tmp_path):
    folder_of(tmp_path / "photos", fish_files(range(50, 53), marked=False))
    subprocess.run([sys.executable, "-c", POOL, server.url, model.ref], cwd=tmp_path, check=True, timeout=120)


def test_a_promotion_can_be_taken_off(server, service, fish_model_file):
    for number in (1, 2):
        server.import_model("demoted", edition(fish_model_file, number))
    (first := service.model("demoted@1")).promote()
    assert service.model("demoted").version == 1
    first.demote()
    assert (service.model("demoted").version, first.description["aliases"]) == (2, {})
