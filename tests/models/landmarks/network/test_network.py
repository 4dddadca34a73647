"""A network from the real weights, on a schedule that is cut short."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_examples, fish_files
from app.demo.water import draw_water
from benchmarks.harness import point_errors
from benchmarks.service import points_of, wait_until
from models.detection import DetectOptions, Placement
from models.features.backbones import RESNET, BackboneMissingError
from models.landmarks.network import locator, training, window
from models.landmarks.options import LandmarkOptions
from models.landmarks.training import choice
from models.landmarks.training.fitting import fit_detector
from models.landmarks.training.mirroring import gather_training_set
from models.landmarks.training.retraining import Parent
from models.landmarks.training.train import train_landmarks
from models.learning.specimens import cut_specimens
from store.models.file import Description, encode_model


@pytest.fixture(scope="module", autouse=True)
def weights():
    try:
        RESNET.weights()
    except BackboneMissingError as missing:
        pytest.skip(str(missing))


def shorten(patch, pose_steps, landmark_steps):
    patch.setattr(training, "POSE_STEPS", pose_steps)
    patch.setattr(training, "LANDMARK_STEPS", landmark_steps)
    patch.setattr(window, "PIXELS", 8000)


@pytest.fixture(scope="module")
def network_fits():
    return []


@pytest.fixture(scope="module")
def trained(network_fits):
    def fit_and_keep(*given):
        network_fits.append(fit_detector(*given))
        return network_fits[-1]

    with pytest.MonkeyPatch.context() as patch:
        shorten(patch, 220, 150)
        patch.setattr(choice, "fit_detector", fit_and_keep)
        return train_landmarks(fish_examples(range(10)), NAMES, LandmarkOptions(features="network"))


def test_the_report_says_what_was_held_out(trained):
    _, report = trained
    assert (report.features, report.images, report.held_out.images) == ("network", 10, 2)
    assert report.error.percent_of_span < 3


@pytest.mark.parametrize(
    ("rotation", "span", "mirrored"),
    [(0, 280, False), (130, 150, False), (-100, 540, False), (10, 280, True)],
)
def test_any_rotation_size_and_hand(trained, rotation, span, mirrored):
    fish = draw_fish(100, size=(720, 720), centre=(360, 360), rotation=rotation, span=span, mirrored=mirrored)
    (found,) = trained[0].detect(fish.image, DetectOptions())
    assert point_errors(found.points, fish.points).mean() < 2
    assert found.mirrored == mirrored


def test_several_objects_are_found_across_tiles_and_followed(trained, monkeypatch):
    monkeypatch.setattr(locator, "TILE", 64)
    left = draw_fish(101, size=(900, 400), span=280, centre=(220, 200))
    right = draw_fish(102, onto=left.image, span=240, centre=(660, 200), rotation=30)
    found = sorted(trained[0].detect(right.image, DetectOptions(100)), key=lambda each: each.box.cx)
    followed = trained[0].follow(right.image, [Placement(each.points + 12, each.mirrored) for each in found])
    for each, fish in zip([*found, *followed], [left, right] * 2, strict=True):
        assert point_errors(each.points, fish.points).mean() < 2


@pytest.mark.parametrize(
    "image", [draw_water(3, (480, 360)), np.zeros((1, 1), np.uint8), np.zeros((2, 5000), np.uint8)]
)
def test_nothing_is_found_in_nothing_unless_an_answer_is_demanded(trained, image):
    assert trained[0].detect(image, DetectOptions()) == []
    (guess,) = trained[0].detect(image, DetectOptions(min_confidence=0))
    assert np.isfinite(guess.points).all()


def test_the_file_is_whole_without_the_backbone(trained, start_server, tmp_path):
    description = Description(
        kind="landmarks", features="network", landmarks=list(NAMES), data_digest="", options={}, report={}
    )
    service = start_server(workers=0, resnet_folder=tmp_path / "absent")
    service.import_model("fish", encode_model(trained[0], description))
    fish = draw_fish(103)
    reply = service.client.post(
        "/v1/models/fish/detect", content=cv2.imencode(".png", fish.image)[1].tobytes()
    )
    (own,) = trained[0].detect(fish.image, DetectOptions())
    assert points_of(reply.json()["objects"][0]) == pytest.approx(own.points, abs=0.05)


def test_retraining_keeps_what_was_learned_and_validates_on_new_images_only(trained, monkeypatch):
    shorten(monkeypatch, 0, 0)
    monkeypatch.setattr(training, "RESUMED_STEPS", 12)
    examples = fish_examples(range(14))
    parent = Parent("version 1", trained[0].detector.locator, {each.name for each in examples[:10]})
    model, report = train_landmarks(examples, NAMES, LandmarkOptions(), parent=parent)
    assert (report.features, report.images, report.held_out.images) == ("network", 14, 3)
    assert "went on from version 1" in " ".join(report.notes)
    for pose in ({"rotation": 130}, {"rotation": 10, "mirrored": True}):  # as the parent is tested
        fish = draw_fish(100, size=(720, 720), centre=(360, 360), span=280, **pose)
        assert point_errors(model.detect(fish.image, DetectOptions())[0].points, fish.points).mean() < 2


def sloppy_fish(count, pixels):
    rng = np.random.default_rng(0)
    return [
        replace(each, objects=each.objects + rng.normal(0, pixels, each.objects.shape))
        for each in fish_examples(range(count))
    ]


@pytest.mark.usefixtures("trained")
def test_a_network_that_beats_the_gradients_is_chosen(network_fits, monkeypatch):
    """Both are real. The network is the one above, and only the gradients get sloppy labels."""

    def fit(method, *given):
        return network_fits[0] if method.locator.features == "network" else fit_detector(method, *given)

    monkeypatch.setattr(choice, "fit_detector", fit)
    rng = np.random.default_rng(0)
    training_set = gather_training_set(cut_specimens(sloppy_fish(10, 14)), rng)
    chosen = choice.fit_chosen(training_set, None, rng, for_video=True)
    assert (chosen.detector.features, chosen.rival.detector.features) == ("network", "gradient")
    assert chosen.error < chosen.rival.error
    assert chosen.notes[-1].endswith("The model uses the network.")


def test_a_network_that_has_learned_nothing_is_tried_and_dropped(monkeypatch):
    shorten(monkeypatch, 3, 3)
    model, report = train_landmarks(sloppy_fish(6, 8), NAMES, LandmarkOptions(), for_video=True)
    assert model.features == report.features == "gradient"
    assert "With the network the held-out error is" in " ".join(report.notes)


def test_the_same_seed_gives_the_same_weights(monkeypatch):
    shorten(monkeypatch, 3, 3)
    training_set = gather_training_set(cut_specimens(fish_examples(range(2))), np.random.default_rng(0))

    def weights_of(seed):
        (fitted,), _ = training.fit_network_locators(
            training_set, np.random.default_rng(seed), lambda *_: None
        )
        return [
            each.weights.tobytes() for each in fitted.pose_network.layers + fitted.landmark_network.layers
        ]

    assert weights_of(1) == weights_of(1) != weights_of(2)


def test_a_job_shows_its_progress_and_can_be_cancelled(server):
    server.upload("network-fish", fish_files(range(4)))
    job = server.submit("landmarks", "network-fish", "network-fish", options={"features": "network"})
    wait_until(lambda: server.job(job)["stage"] == "training the network")
    server.client.post(f"/v1/jobs/{job}/cancel").raise_for_status()
    assert server.wait_for_job(job)["status"] == "cancelled"
    assert server.client.get("/v1/models/network-fish").status_code == 404
