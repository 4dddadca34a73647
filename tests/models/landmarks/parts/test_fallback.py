from dataclasses import replace

import numpy as np
import pytest

from app.demo.fish import draw_fish
from app.demo.water import draw_water
from models.detection import DetectOptions
from models.landmarks.detector import LandmarkDetector
from models.landmarks.parts import fallback as parts_fallback

SPAN = 260


@pytest.fixture(scope="module")
def model(trained_on_fish):
    return trained_on_fish[0]


def errors(detection, drawing):
    return np.linalg.norm(detection.points - drawing.points, axis=1) / SPAN


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_parts_alone_find_a_turned_object(model, mirrored):
    drawing = draw_fish(60, size=(480, 480), span=SPAN, rotation=-110, mirrored=mirrored)
    (found,) = model.detect(drawing.image, DetectOptions(search="parts"))
    assert errors(found, drawing).mean() < 0.015
    assert (found.mirrored, found.explanation) == (mirrored, None)


def test_the_parts_alone_find_several_objects_and_explain_each(model):
    left = draw_fish(61, size=(720, 360), span=SPAN, rotation=40, centre=(180, 180))
    right = draw_fish(62, span=SPAN, rotation=200, centre=(540, 180), onto=left.image)
    found = model.detect(right.image, DetectOptions(max_objects=4, search="parts", explain=True))
    for detection, drawing in zip(sorted(found, key=lambda each: each.box.cx), (left, right), strict=True):
        assert errors(detection, drawing).mean() < 0.015
        assert len(detection.explanation.fragments) >= 4
        assert np.abs(detection.explanation.votes - drawing.points.mean(axis=0)).mean() < 0.1 * SPAN


def test_auto_turns_to_the_parts_when_the_whole_object_is_missed(model, monkeypatch):
    monkeypatch.setattr(LandmarkDetector, "search", lambda *arguments: [])
    drawing = draw_fish(63, span=SPAN, rotation=30)
    assert model.detect(drawing.image, DetectOptions(search="whole")) == []
    (found,) = model.detect(drawing.image, DetectOptions())
    assert errors(found, drawing).mean() < 0.015


def test_auto_leaves_the_parts_alone_when_it_is_sure(model, monkeypatch):
    monkeypatch.delattr(parts_fallback, "propose_poses")
    assert len(model.detect(draw_fish(64).image, DetectOptions())) == 1


def test_a_cover_does_not_drag_the_landmarks_left_visible(model):
    refitted, dragged, hidden = [], [], []
    # The edge sweeps along the fish. At one place, the landmark that lies on it would decide alone.
    for seed, share in enumerate(np.linspace(0.1, 0.5, 80), 70):
        drawing = draw_fish(seed, span=SPAN, rotation=0)
        edge = int(drawing.points[:, 0].min() + share * SPAN)
        drawing.image[:, :edge] = 0
        hidden.append(drawing.points[:, 0] <= edge)
        for each, collected in ((model, refitted), (replace(model, occlusion=None), dragged)):
            (found,) = each.detect(drawing.image, DetectOptions(min_confidence=0))
            collected.append(errors(found, drawing))
    refitted, dragged, hidden = map(np.array, (refitted, dragged, hidden))
    assert refitted[~hidden].mean() < min(0.01, dragged[~hidden].mean())
    assert refitted[hidden].mean() < dragged[hidden].mean() / 2


def test_an_object_in_plain_view_is_not_refitted(model):
    image = draw_fish(67).image
    (found,), (plain,) = (
        each.detect(image, DetectOptions()) for each in (model, replace(model, occlusion=None))
    )
    assert np.array_equal(found.points, plain.points)


def test_explaining_changes_no_answer(model):
    image = draw_fish(65).image
    (plain,), (explained,) = (
        model.detect(image, DetectOptions(explain=explain)) for explain in (False, True)
    )
    assert np.array_equal(plain.points, explained.points)
    for fragment in explained.explanation.fragments:
        assert np.linalg.norm(plain.points - (fragment.cx, fragment.cy), axis=1).min() < 0.08 * SPAN
    assert len(explained.explanation.fragments) >= 4


@pytest.mark.parametrize("search", ["auto", "parts"])
def test_nothing_is_found_without_the_object_unless_an_answer_is_demanded(model, search):
    options = DetectOptions(search=search, explain=True)
    for image in (draw_water(66, (480, 360)), np.zeros((200, 300), np.uint8), np.zeros((1, 1), np.uint8)):
        assert model.detect(image, options) == []
        (guess,) = model.detect(image, replace(options, min_confidence=0))
        assert np.isfinite(guess.points).all()
