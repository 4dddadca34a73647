"""Real photographs through the whole service."""

from pathlib import Path

import cv2
import numpy as np
import pytest

from benchmarks.harness import mean_error, posed, read_set
from benchmarks.service import points_of, training_files
from models.geometry.transforms import span_of

FOLDER = Path(__file__).parents[3] / "shared/data/fly-wings"

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="The photographs are not part of the project")


def test_twenty_wings_teach_the_landmarks_in_any_pose(server):
    def ask(example, route):
        image = cv2.imencode(".png", example.load())[1].tobytes()
        return server.client.post(f"/v1/models/wing/{route}", content=image).json()

    wings = read_set(FOLDER)
    server.upload("wings", training_files(FOLDER, 20))
    server.train("wings", "wing")
    for examples in (wings.test, posed(wings.test)):
        found = [points_of(ask(example, "detect?min_confidence=0")["objects"][0]) for example in examples]
        assert mean_error(found, examples) <= 0.45

    hits = []
    for example in wings.test:
        truth = example.objects[0]
        for landmark, (x, y) in zip(ask(example, "candidates")["landmarks"], truth, strict=True):
            nearest = min(np.hypot(place["x"] - x, place["y"] - y) for place in landmark["candidates"])
            hits.append(nearest <= 0.025 * span_of(truth))
    assert np.mean(hits) >= 0.95
