"""The search of large and crowded images."""

import numpy as np
import pytest

from app.demo.fish import NAMES, draw_fish
from app.demo.water import draw_water
from models.detection import DetectOptions, Placement
from models.examples import Example
from models.landmarks.gradient.locator import GradientLocator
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks


def scan(size, *corners, seed=0):
    """A picture with a fish of 48 pixels beside each corner, and their points."""
    image, objects = np.tile(draw_water(seed, (200, 200)), (size[1] // 200, size[0] // 200, 1)), []
    for number, (x, y) in enumerate(corners, 10 * seed):
        place = image[y : y + 100, x : x + 100]
        fish = draw_fish(number, onto=place.copy(), span=48, centre=(50, 50), rotation=137.5 * number)
        place[:] = fish.image
        objects.append(fish.points + np.array([x, y]))
    return image, np.array(objects)


@pytest.fixture(scope="module")
def model():
    scans = [scan((200, 200), (40, 60), seed=seed) for seed in range(8)]
    examples = [Example(str(n), str(n), objects, image.copy) for n, (image, objects) in enumerate(scans)]
    return train_landmarks(examples, NAMES, LandmarkOptions(features="gradient"))[0]


def test_a_small_object_is_found_in_twelve_megapixels(model):
    image, (truth,) = scan((4000, 3000), (2950, 960), seed=20)
    (found,) = model.detect(image, DetectOptions())
    assert np.abs(found.points - truth).mean() < 1


def test_asking_for_a_hundred_costs_what_the_objects_there_do(model, monkeypatch):
    followed, follow = [], GradientLocator.follow
    monkeypatch.setattr(GradientLocator, "follow", lambda *given: followed.append(1) or follow(*given))
    image, truths = scan((600, 400), (20, 30), (300, 100), (450, 280), seed=21)
    found = model.detect(image, DetectOptions(max_objects=100))
    assert len(found) == len(truths)
    assert all(min(np.abs(each.points - truth).mean() for each in found) < 1 for truth in truths)
    assert len(followed) < 80


def test_a_search_beside_known_objects_finds_the_newcomer(model):
    image, (*truths, newcomer) = scan((600, 400), (20, 30), (300, 100), (450, 280), seed=21)
    known = [Placement(points, False) for points in truths]
    found = model.detect_others(image, known, DetectOptions(max_objects=100))
    assert np.abs(found[0].points - newcomer).mean() < 1
    assert len(found) < 1 + len(known)
