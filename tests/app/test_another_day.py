"""A job says so when its pictures are unlike those that trained the model."""

import cv2
import numpy as np

from app.demo.samples import fish_examples, fish_files


def test_a_dim_noisy_batch_is_called_unlike_training_and_a_plain_one_is_not(server, fish_model):
    rng = np.random.default_rng(0)
    night = {
        each.name: (0.35 * each.load() + rng.normal(0, 12, each.load().shape)).clip(0, 255).astype(np.uint8)
        for each in fish_examples(range(50, 54))
    }
    server.upload("night", {name: cv2.imencode(".jpg", image)[1].tobytes() for name, image in night.items()})
    server.upload("noon", fish_files(range(50, 54), marked=False))
    (warning,) = server.run("detect", "night", fish_model)["result"]["unlike_training"]
    assert "darker" in warning
    assert "unlike_training" not in server.run("detect", "noon", fish_model)["result"]
