"""The kinds of model that default options do not give on drawn fish, with what each made of new images."""

import json
import shutil
from functools import partial
from unittest.mock import patch

import cv2
import numpy as np

from app.demo.fish import NAMES
from app.demo.samples import fish_examples
from benchmarks.service import Service, points_of
from models.examples import Example
from models.landmarks.network import training, window
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks
from store.models.file import Description, encode_model

SIZE = (240, 180)
LANDMARKS = ("snout", "eye", "tail_fork")
CONTEXTS = {
    "sift-voting": {"pipeline": "voting", "matcher": "sift"},
    "dncc-voting": {"pipeline": "voting", "matcher": "dncc"},
    "sift-direct": {"pipeline": "direct", "matcher": "sift"},
    "dncc-direct": {"pipeline": "direct", "matcher": "dncc"},
}


def fish_with_lure(seed):
    """A JPEG and its points. The last is a lure that swings freely, which the refiner has to search for."""
    (example,) = fish_examples([seed], size=SIZE)
    points = example.objects[0, [NAMES.index(name) for name in LANDMARKS]]
    lure = points.mean(axis=0) + np.random.default_rng(seed).uniform(-0.25, 0.25, 2) * np.ptp(points[:, 0])
    image, lure = example.load().copy(), lure.round()
    for radius, grey in ((5, 0), (3, 255)):
        cv2.circle(image, lure.astype(int).tolist(), radius, (grey,) * 3, -1)
    return cv2.imencode(".jpg", image)[1].tobytes(), np.vstack([points, lure])


def short_network(marked):
    """The file of a network that is trained only briefly, since a job would take minutes."""
    examples = [
        Example(name, name, points[None], partial(cv2.imdecode, np.frombuffer(content, np.uint8), 1))
        for name, (content, points) in marked.items()
    ]
    with patch.multiple(training, POSE_STEPS=150, LANDMARK_STEPS=100), patch.object(window, "PIXELS", 8000):
        model, report = train_landmarks(examples, [*LANDMARKS, "lure"], LandmarkOptions(features="network"))
    described = {"landmarks": list(model.names), "data_digest": "", "report": report.model_dump(mode="json")}
    return encode_model(model, Description(kind="landmarks", features="network", options={}, **described))


def fill(folder):
    marked = {f"{seed}.jpg": fish_with_lure(seed) for seed in range(8)}
    rows = [["image", *(f"{name}_{axis}" for name in (*LANDMARKS, "lure") for axis in "xy")]]
    rows += [[name, *(f"{value:.2f}" for value in points.flat)] for name, (_, points) in marked.items()]
    files = {name: content for name, (content, _) in marked.items()}
    files["landmarks.csv"] = "".join(",".join(row) + "\n" for row in rows).encode()
    x, y = marked["0.jpg"][1][1]
    root = {"image": "0.jpg", "x": x - 14, "y": y - 14, "width": 28, "height": 28}
    new = {f"new-{seed}.jpg": fish_with_lure(seed) for seed in range(100, 106)}
    with Service(folder / "data", api_processes=1, warm_up=False) as service:
        service.upload("fish", files)
        jobs = [service.train("fish", features, features=features) for features in ("gradient", "dinov2")]
        jobs += [
            service.run("context", "fish", name, root=root, options=each) for name, each in CONTEXTS.items()
        ]
        service.import_model("network", short_network(marked))

        def found(model, content):
            reply = service.client.post(f"/v1/models/{model}/detect?min_confidence=0", content=content)
            return points_of(reply.raise_for_status().json()["objects"][0]).tolist()

        answers = {
            model: {name: found(model, content) for name, (content, _) in new.items()}
            for model in ["network", *(job["model"] for job in jobs)]
        }
    for name, (content, _) in new.items():
        (folder / name).write_bytes(content)
    truths = {name: points.tolist() for name, (_, points) in new.items()}
    (folder / "expected.json").write_text(json.dumps({"truths": truths, "answers": answers}))
    shutil.rmtree(folder / "data/kernels", ignore_errors=True)  # compiled for this machine
    for log in folder.glob("*.log"):
        log.unlink()
