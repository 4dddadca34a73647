"""The decision on hands and rotation, and what whole models make of it."""

import cv2
import numpy as np
import pytest

from models.detection import DetectOptions
from models.examples import Example, TrainingError
from models.geometry.transforms import FLIP, apply, similarity
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.mirroring import gather_training_set
from models.landmarks.training.train import train_landmarks
from models.learning.specimens import cut_specimens

SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
ARM = np.array([[-0.3, -1], [0.3, -1], [0.3, -0.3]])
CROSS = np.concatenate([apply(similarity(1, -degrees), ARM) for degrees in (0, 90, 180, 270)])
KITE = np.array([[-1.3, 0], [0.5, -0.5], [1.3, 0], [0.5, 0.5]])  # alike above and below, as a fish nearly is


def draw(outline, seed, spread=10, mirrored=False):
    rng = np.random.default_rng(seed)
    pose = similarity(rng.uniform(40, 50), rng.uniform(-spread, spread), 90 + rng.uniform(-10, 10, 2))
    points = apply(pose @ FLIP if mirrored else pose, outline)
    image = np.full((180, 180), 60, np.uint8)
    cv2.fillPoly(image, [np.round(points * 16).astype(np.int32)], 200, cv2.LINE_AA, 4)
    image = np.clip(image + rng.normal(0, 4, image.shape), 0, 255).astype(np.uint8)
    return Example(str(seed), str(seed), points[None], lambda: image)


def answers(training, test):
    """For each test image, the worst distance from the truth, and the highest landmark confidence."""
    names = [f"p{number}" for number in range(training[0].objects.shape[1])]
    model, _ = train_landmarks(training, names, LandmarkOptions(features="gradient"))
    found = [model.detect(example.load(), DetectOptions())[0] for example in test]
    misses = [
        np.abs(each.points - example.objects[0]).max() for each, example in zip(found, test, strict=True)
    ]
    return np.array(misses), np.array([each.point_confidences.max() for each in found])


def prior_of(examples, **options):
    return gather_training_set(cut_specimens(examples), np.random.default_rng(0), **options).prior


@pytest.mark.parametrize("outline", [SQUARE, CROSS], ids=["square", "cross"])
def test_an_upright_figure_keeps_its_names_on_the_right_corners(outline):
    examples = [draw(outline, seed) for seed in range(40)]
    misses, confidences = answers(examples[:10], examples[10:])
    assert misses.max() < 2
    assert confidences.min() > 0.5


def test_a_square_that_lies_any_way_up_has_doubtful_names():
    examples = [draw(SQUARE, seed, spread=180) for seed in range(30)]
    _, confidences = answers(examples[:20], examples[20:])
    assert confidences.max() < 0.6


def test_a_figure_that_is_marked_facing_both_ways_is_never_turned_over():
    examples = [draw(KITE, seed, mirrored=seed % 2) for seed in range(30)]
    misses, _ = answers(examples[:10], examples[10:])
    assert misses.max() < 3


def test_few_that_face_the_other_way_are_enough_if_all_are_upright():
    prior = prior_of([draw(KITE, seed, mirrored=seed == 4) for seed in range(10)])
    assert (prior.both_hands, prior.upright) == (True, True)


def test_twins_are_reported_and_the_user_has_the_last_word():
    examples, names = [draw(KITE, seed) for seed in range(5)], ["tail", "finL", "nose", "finR"]

    def twins_with(**options):
        return train_landmarks(examples, names, LandmarkOptions(features="gradient", **options))[1].twins

    assert twins_with() == [("finL", "finR")]
    assert twins_with(twins=[]) == []
    for pairs, cause in (([("finL", "fin")], "no landmark"), ([("finL", "finR"), ("finL", "nose")], "twice")):
        with pytest.raises(TrainingError, match=cause):
            twins_with(twins=pairs)


def test_the_options_overrule_the_labels():
    mixed = [draw(KITE, seed, mirrored=seed % 2) for seed in range(6)]
    assert not prior_of(mixed, hands="one").handed
    assert not prior_of(mixed, upright=False).upright
    assert prior_of(mixed[::2], hands="both").both_hands
    assert prior_of([draw(KITE, seed, spread=180) for seed in range(6)], upright=True).upright
