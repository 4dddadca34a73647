"""DINOv2 features as a user meets them, with the real weights."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from app.demo.fish import draw_fish
from app.demo.samples import fish_files
from app.demo.water import draw_water
from benchmarks.harness import point_errors
from benchmarks.service import points_of
from models.features.backbones import DINOV2, BackboneMissingError


@pytest.fixture
def weights():
    try:
        return DINOV2.weights()
    except BackboneMissingError as error:
        pytest.skip(str(error))


def detect(service, image, **query):
    content = cv2.imencode(".jpg", image)[1].tobytes()
    return service.client.post("/v1/models/fish/detect", content=content, params=query)


def files_with_gaps():
    """Six fish, of which two lack their first landmark."""
    files = fish_files(range(6))
    rows = [line.split(",") for line in files["landmarks.csv"].decode().splitlines()]
    rows[1][1:3] = rows[2][1:3] = "", ""
    return files | {"landmarks.csv": "\n".join(map(",".join, rows)).encode()}


def test_a_model_is_trained_and_served_and_then_refused_without_the_weights(weights, start_server, tmp_path):
    service = start_server(data_dir=tmp_path / "data", dinov2_folder=weights.parent)
    service.upload("fish", files_with_gaps())
    service.train("fish", "fish", features="dinov2")
    model = service.client.get("/v1/models/fish").json()
    assert model["features"] == model["report"]["features"] == "dinov2"
    assert model["report"]["error"]["percent_of_span"] < 4

    for rotation, mirrored in ((0, False), (130, False), (-100, True)):
        fish = draw_fish(100, rotation=rotation, mirrored=mirrored)
        (found,) = detect(service, fish.image).json()["objects"]
        assert point_errors(points_of(found), fish.points).mean() < 3
        assert found["mirrored"] == mirrored

    left = draw_fish(101, size=(720, 360), span=260, centre=(180, 170))
    right = draw_fish(102, onto=left.image, span=200, centre=(540, 190), rotation=50)
    both = detect(service, right.image, max_objects=3).json()["objects"]
    for points, fish in zip(sorted(map(points_of, both), key=lambda p: p[0, 0]), (left, right), strict=True):
        assert point_errors(points, fish.points).mean() < 3
    assert detect(service, draw_water(103, (480, 360))).json()["objects"] == []
    assert len(detect(service, np.zeros((20, 900), np.uint8), min_confidence=0).json()["objects"]) == 1

    exported = service.client.get("/v1/models/fish@1/file").content
    service.stop()
    bare = start_server(data_dir=tmp_path / "data", dinov2_folder=tmp_path / "empty")
    job = {"kind": "landmarks", "dataset": "fish", "model": "other", "options": {"features": "dinov2"}}
    for refusal in (
        detect(bare, left.image),
        bare.client.post("/v1/models/copy/versions", files={"file": exported}),
        bare.client.post("/v1/jobs", json=job),
        bare.client.post("/v1/jobs", json={"kind": "evaluate", "dataset": "fish", "model": "fish"}),
    ):
        assert refusal.json()["code"] == "backbone_missing"
        assert f"hf download {DINOV2.repository}" in refusal.json()["detail"]


def test_serving_and_training_gradient_models_never_imports_torch():
    program = """
import sys
import app.cli.main, app.api.main, models.context.training, worker.rehearsal, worker.tasks
from app.demo.fish import NAMES
from app.demo.samples import fish_examples
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks
model, _ = train_landmarks(fish_examples(range(8)), NAMES, LandmarkOptions())
worker.rehearsal.rehearse(model)
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-P", "-c", program], check=True)
