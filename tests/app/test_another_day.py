"""A job says so when its pictures are unlike those that trained the model."""

import cv2
import numpy as np

from app.demo.samples import fish_examples, fish_files
from app.demo.shoal import film_fish
from tests.video.clips import write_clip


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


def test_only_the_dim_one_of_two_videos_is_named(server, fish_model, tmp_path):
    frames = [image for image, _ in film_fish(7, 1, 4, (480, 360), 280)]
    clips = {"day.mp4": frames, "dusk.mp4": [image // 3 for image in frames]}
    server.upload(
        "dusk", {name: write_clip(tmp_path / name, own).read_bytes() for name, own in clips.items()}
    )
    result = server.run("detect", "dusk", fish_model)["result"]
    (warning,) = result["unlike_training"]
    assert "dusk.mp4" in warning
    assert not result["warnings"]  # those mean that frames were lost
