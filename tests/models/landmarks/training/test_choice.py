"""The choice of locator, given what each one's validation says."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from app.demo.fish import NAMES
from app.demo.samples import fish_examples
from models.features.backbones import BackboneMissingError
from models.landmarks.options import LandmarkOptions
from models.landmarks.training import choice
from models.landmarks.training.fitting import Fit
from models.landmarks.training.train import train_landmarks
from models.learning.specimens import cut_specimens
from models.learning.training_set import TrainingSet

SPECIMENS = cut_specimens(fish_examples(range(10)))
TRAINING_SET = TrainingSet.of(SPECIMENS, np.random.default_rng(0))


def fit_of(features, errors, training_set):
    """`errors` are in percent of the span: one for all images, or one for each. The network holds out two."""
    each = np.resize(errors, 2 if features == "network" else 10) / 100
    held_out = [
        SimpleNamespace(example=specimen.example, errors=np.full(4, error))
        for specimen, error in zip(SPECIMENS, each, strict=False)
    ]
    detector = SimpleNamespace(features=features)
    return Fit(detector, training_set, held_out)


@pytest.fixture
def choose(monkeypatch):
    def choose(features=None, for_video=False, **errors):
        tried = []

        def fit_detector(method, training_set, *_):
            tried.append(method.locator.features)
            return fit_of(tried[-1], errors[tried[-1]], training_set)

        monkeypatch.setattr(choice, "fit_detector", fit_detector)
        fit = choice.fit_chosen(TRAINING_SET, features, np.random.default_rng(0), for_video=for_video)
        return SimpleNamespace(features=fit.detector.features, tried=tried, notes=" ".join(fit.notes))

    return choose


@pytest.mark.parametrize(
    ("errors", "chosen"),
    [
        ({"gradient": 0.4}, "gradient"),
        ({"gradient": 2.5}, "gradient"),
        ({"gradient": [1] * 9 + [15], "network": 1.2}, "network"),
        ({"gradient": [1] * 9 + [15], "network": 3}, "gradient"),
        ({"gradient": [1] * 9 + [6], "network": 0.9}, "network"),
        ({"gradient": 12, "network": 1.5}, "network"),
        ({"gradient": 12, "network": 4, "dinov2": 10}, "network"),
        ({"gradient": 6, "network": 4, "dinov2": 3.7}, "network"),
        ({"gradient": 6, "network": 6, "dinov2": 5}, "network"),  # two images may well have been hard ones
        ({"gradient": 6, "network": 12, "dinov2": 5}, "dinov2"),
        ({"gradient": 12, "network": 3.5, "dinov2": 3.7}, "dinov2"),  # or easy ones
        ({"gradient": 20, "network": 2.5, "dinov2": 4}, "network"),
        ({"gradient": 12, "network": 4, "dinov2": 2.5}, "dinov2"),
    ],
)
def test_a_slower_locator_is_tried_where_gradients_miss_and_kept_if_it_is_better(choose, errors, chosen):
    result = choose(**errors)
    assert (result.features, result.tried) == (chosen, list(errors))
    assert f"{np.mean(errors['gradient']):.1f}%" in result.notes


@pytest.mark.parametrize(
    ("errors", "reasons"),
    [
        ({"gradient": 12, "network": 4, "dinov2": 2.5}, []),
        ({"gradient": 12, "network": 3.5, "dinov2": 3.7}, ["about 4.9% is expected"]),
        ({"gradient": 6, "network": 4, "dinov2": 3.7}, ["about 3.8% is expected", "quicker one is kept"]),
    ],
)
def test_the_notes_say_why_the_lowest_error_was_not_kept(choose, errors, reasons):
    said = re.findall(r"about \S+ is expected|quicker one is kept", choose(**errors).notes)
    assert said == reasons


def test_frames_of_a_video_never_get_the_slowest_locator(choose):
    assert choose(for_video=True, gradient=12, network=4, dinov2=2.5).tried == ["gradient", "network"]


def test_gradients_that_were_asked_for_are_kept_however_poor(choose):
    result = choose("gradient", gradient=12)
    assert result.tried == ["gradient"]
    assert "without the option `features`" in result.notes


@pytest.fixture
def no_weights(monkeypatch, tmp_path):
    for variable in ("LANDMARKD_RESNET_FOLDER", "LANDMARKD_DINOV2_FOLDER"):
        monkeypatch.setenv(variable, str(tmp_path))


def test_without_weights_training_keeps_gradients_and_says_why(no_weights):
    rng = np.random.default_rng(0)
    sloppy = [
        replace(e, objects=e.objects + rng.normal(0, 10, e.objects.shape)) for e in fish_examples(range(6))
    ]
    model, report = train_landmarks(sloppy, NAMES, LandmarkOptions())
    assert model.features == "gradient"
    assert "could not try the network" in " ".join(report.notes)
    assert "LANDMARKD_RESNET_FOLDER" in " ".join(report.notes)


@pytest.mark.parametrize("features", ["network", "dinov2"])
def test_without_weights_a_locator_that_was_asked_for_is_refused(no_weights, features):
    with pytest.raises(BackboneMissingError, match="hf download"):
        choice.fit_chosen(TRAINING_SET, features, np.random.default_rng(0))


def test_one_group_is_enough_to_choose_by_but_claims_no_error():
    _, report = train_landmarks(
        [replace(e, group="clip") for e in fish_examples(range(8))], NAMES, LandmarkOptions()
    )
    assert (report.validated, report.error) == (False, None)
    assert "the network and DINOv2 not tried" in " ".join(report.notes)
