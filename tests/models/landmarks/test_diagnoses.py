from dataclasses import replace

import numpy as np
import pytest

from app.demo.fish import NAMES
from app.demo.samples import fish_examples
from models.accuracy.parked import is_parked
from models.examples import TrainingError, no_progress
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.diagnosis import cornered
from models.landmarks.training.reporting import write_report
from models.landmarks.training.screening import screen
from models.landmarks.training.train import train_landmarks
from models.learning.specimens import cut_specimens

OPTIONS = LandmarkOptions(features="gradient")
SIZE = (240, 180)


def fish(count):
    return fish_examples(range(count), size=SIZE)


def showing(example, image):
    return replace(example, load=lambda: image)


def parked(example, landmark, place):
    objects = example.objects.copy()
    objects[0, landmark] = place
    return replace(example, objects=objects)


def screened(examples):
    return screen(examples, NAMES, OPTIONS, no_progress)


def test_blank_images_are_refused():
    white = np.full(SIZE[::-1], 255, np.uint8)
    with pytest.raises(TrainingError, match=r"blank round 5 of the 5 marked objects: fish-000\.jpg"):
        screened([showing(example, white) for example in fish(5)])


def test_a_few_blank_images_are_left_out():
    first, *others = fish(5)
    data = screened([showing(first, np.zeros(SIZE[::-1], np.uint8)), *others])
    assert [specimen.example.name for specimen in data.specimens] == [example.name for example in others]
    assert "fish-000.jpg" in data.notes[0]


@pytest.mark.parametrize("origin", [(0, 0), (0, SIZE[1] - 1)], ids=["top", "bottom"])
def test_labels_in_millimetres_are_named(origin):
    scaled = [replace(each, objects=origin + 0.1 * (each.objects - origin)) for each in fish(5)]
    assert "millimetres" in cornered(cut_specimens(scaled))
    assert cornered(cut_specimens(fish(5))) is None
    background = np.random.default_rng(0).normal(60, 4, SIZE[::-1]).astype(np.uint8)
    with pytest.raises(TrainingError, match="millimetres"):
        screened([showing(example, background) for example in scaled])


@pytest.mark.parametrize("place", [(0, 0), (1, 1), (-1, -1), (0, SIZE[1] - 1), (1, SIZE[1] - 2)])
def test_parked_points_are_named_and_become_missing_however_many(place):
    examples = fish(6)
    data = screened([*(parked(example, 3, place) for example in examples[:4]), *examples[4:]])
    assert [(each.image, each.kind, each.landmarks) for each in data.suspects] == [
        (example.name, "parked", [NAMES[3]]) for example in examples[:4]
    ]
    assert NAMES[3] in data.suspects[0].detail
    assert [np.isnan(each.points).any(axis=1).nonzero()[0].tolist() for each in data.specimens] == [
        [3]
    ] * 4 + [[]] * 2


def test_a_landmark_that_is_always_parked_is_refused_by_name():
    with pytest.raises(TrainingError, match=f"parked.*{NAMES[3]}"):
        screened([parked(example, 3, (0, 0)) for example in fish(3)])


def test_a_page_that_fills_its_image_is_not_parked():
    page = np.array([[[0.0, 1], [236, 3], [239, 179], [4, 175]]])
    assert not is_parked(page, SIZE).any()


def test_a_model_of_labels_that_belong_to_no_image_is_not_usable():
    noise = np.random.default_rng(0).integers(256, size=(6, *SIZE[::-1]), dtype=np.uint8)
    _, report = train_landmarks(list(map(showing, fish(6), noise)), NAMES, OPTIONS)
    assert not report.usable
    assert report.found < 0.5
    assert "no better than a guess" in report.problem
    assert report.notes == [report.problem]


def test_the_report_says_what_was_held_out_and_what_to_mark_next(monkeypatch):
    *marked, easy, hard = fish(8)
    marked[5] = replace(marked[5], objects=marked[5].objects[:, [0, 1, 3, 2, *range(4, len(NAMES))]])
    unmarked = [
        replace(each, objects=each.objects[:0]) for each in (easy, showing(hard, hard.load()[:, :110]))
    ]
    written = []
    monkeypatch.setattr("models.landmarks.training.train.write_report", lambda *given: written.extend(given))
    train_landmarks([*marked, *unmarked], NAMES, OPTIONS)
    fit, *others = written
    report = write_report(replace(fit, held_out=fit.held_out[:2], rival=fit), *others)
    assert (report.usable, report.images, report.held_out.images, report.errors.points) == (True, 6, 2, 20)
    assert report.summary[0].startswith("Measured on 2 of the 6 marked images")
    assert [(each.image, each.kind) for each in report.suspects] == [(marked[5].name, "exchanged")]
    assert report.error.percent_of_span < 2 < report.guess.percent_of_span
    assert [each.image for each in report.more_labels.mark_next] == [hard.name, easy.name]
