"""What any release has stored opens whole, and its models are no less accurate."""

import json
import math
import re
import shutil
import zipfile
from importlib.metadata import version

import numpy as np
import pytest

from app.demo.fish import NAMES
from app.demo.samples import fish_examples
from benchmarks.service import points_of
from models.detection import DetectOptions
from models.features.backbones import DINOV2, BackboneMissingError
from runtime.errors import Invalid
from store.media.images import decode_image
from store.models.file import decode_model
from store.models.upgrades import detectors
from tests.releases.record import FOLDER, LANDMARKS, SIZE, ask

ROUNDING = 0.05  # pixels that another processor may move a point
STORED_BY_FORMAT_1 = """Appearance Calibration Constellation ContextModel DeepLocator DnccMatcher Finder Frame
GaborBank GradientLocator LandmarkModel Layout Leap Marker Mixture Norm PartDetector Patch PointStep Polisher
PoseSearch Readout Salvage Scout ShapePrior ShapeStep SiftMatcher SizeRange Voter"""


def assert_holds(actual, expected, place):
    """Fields may be added, and numbers may differ by the rounding of another processor."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(actual[key], value, f"{place} {key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), place
        for index, value in enumerate(expected):
            assert_holds(actual[index], value, f"{place} {index}")
    else:
        assert actual == (pytest.approx(expected, abs=0.05) if isinstance(expected, float) else expected), (
            place
        )


def test_this_release_is_recorded():
    assert (FOLDER / f"{version('landmarkd')}.zip").exists(), "Run python -m tests.releases.record"


@pytest.mark.parametrize("archive", sorted(FOLDER.glob("*[0-9].zip")), ids=lambda path: path.stem)
def test_a_stored_data_folder_is_served_whole(archive, start_server, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    service = start_server(data_dir=tmp_path / "data")
    job = service.wait_for_job(expected["waiting_job"])
    assert job["status"] == "succeeded"
    service.client.delete(f"/v1/models/{job['model']}@1").raise_for_status()
    for call, reply in expected["replies"].items():
        now = ask(service, tmp_path, call)
        if call.startswith("GET"):
            assert_holds(now, reply, call)
        else:
            assert error_of(now) <= error_of(reply) + ROUNDING, call


def error_of(reply):
    """Of a reply about the new fish. A root is its eye."""
    truth = dict(zip(NAMES, fish_examples([100], size=SIZE)[0].objects[0], strict=True))
    if "objects" in reply:
        points = points_of(reply["objects"][0])
    else:
        points = points_of({"landmarks": [each["candidates"][0] for each in reply["landmarks"]]})
    names = LANDMARKS if len(points) > 1 else ["eye"]
    return np.linalg.norm(points - [truth[name] for name in names], axis=1).mean()


def recorded_models():
    for archive in sorted(FOLDER.glob("*.zip")):
        with zipfile.ZipFile(archive) as files:
            for name in files.namelist():
                if re.fullmatch(r"data/models/.*\.landmarkd", name):
                    yield f"{archive.stem}/{name.split('/')[2]}", files.read(name)


MODELS = dict(recorded_models())


def opened(name):
    if "dinov2" in name:
        try:
            DINOV2.weights()
        except BackboneMissingError as missing:
            pytest.skip(str(missing))
    return decode_model(MODELS[name], name)


def test_the_recorded_models_hold_every_class_of_format_1():
    """So a class or field that is renamed or dropped without an upgrade rule fails the next test."""
    trees = b"".join(content.split(b"\n")[2] for name, content in MODELS.items() if name.startswith("0.1.0"))
    assert set(re.findall(r'"class":"(\w+)"', trees.decode())) == set(STORED_BY_FORMAT_1.split())


@pytest.mark.parametrize("name", MODELS)
def test_a_recorded_model_opens(name):
    assert opened(name).names


def test_a_renamed_field_does_not_open_without_its_rule(monkeypatch):
    monkeypatch.setattr("store.models.upgrades._STEPS", ({"Finder": detectors.FROM_1["Finder"]},))
    with pytest.raises(Invalid, match="damaged"):
        opened("0.1.0/landmarks")


@pytest.mark.parametrize("name", [name for name in MODELS if "variants" in name])
def test_a_recorded_variant_is_no_less_accurate(name):
    archive, model_name = name.split("/")
    model, then, now = opened(name), [], []
    with zipfile.ZipFile(FOLDER / f"{archive}.zip") as files:
        expected = json.loads(files.read("expected.json"))
        for image, answer in expected["answers"][model_name].items():
            pixels = decode_image(files.read(image), math.prod(SIZE), colour=model.uses_colour)  # as served
            (found,) = model.detect(pixels, DetectOptions(min_confidence=0))
            truth = np.array(expected["truths"][image])[slice(None) if len(answer) > 1 else [1]]
            then.append(np.linalg.norm(answer - truth, axis=1))
            now.append(np.linalg.norm(found.points - truth, axis=1))
    assert np.mean(now) <= np.mean(then) + ROUNDING
