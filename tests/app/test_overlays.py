import cv2
import numpy as np
import pytest

from app.api.overlays import LONGEST_SIDE, detections_png, likelihood_png
from models.detection import Box, Detection, Explanation

GREY = 128


def decoded(png):
    return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR).astype(int)


def blank(width, height):
    return np.full((height, width), GREY, np.uint8)


def test_points_run_from_red_to_green_with_confidence():
    points = np.array([[100.0, 100], [200, 150]])
    detection = Detection(
        1, False, Box(150, 120, 200, 140, 0), points, np.array([0.0, 1.0]), np.ones(2, bool)
    )
    picture = decoded(detections_png(blank(320, 240), [detection], ["unsure", "sure"]))
    assert picture[100, 100].argmax() == 2
    assert picture[150, 200].argmax() == 1


def test_a_box_turns_counter_clockwise():
    detection = Detection(
        1, False, Box(200, 200, 200, 2, 45), np.array([[200.0, 200]]), np.ones(1), np.ones(1, bool)
    )
    picture = decoded(detections_png(blank(400, 400), [detection], ["root"]))
    assert (picture[138:143, 258:263] != GREY).any()
    assert (picture[250:270, 250:270] == GREY).all()


def test_a_large_image_is_shrunk_with_its_points():
    detection = Detection(
        1, False, Box(0, 0, 9, 9, 0), np.array([[3001.5, 2001.5]]), np.ones(1), np.ones(1, bool)
    )
    picture = decoded(detections_png(blank(4 * LONGEST_SIDE, 3200), [detection], ["a"]))
    assert picture.shape[:2] == (800, LONGEST_SIDE)
    rows, columns = np.nonzero((picture[..., 1] - picture[..., 2] > 100)[100:])
    assert (columns.mean(), rows.mean() + 100) == pytest.approx((750, 500), abs=0.3)


def test_an_explanation_adds_fragments_and_votes():
    explanation = Explanation((Box(60, 200, 20, 20, 0),), np.array([[250.0, 200], [1e12, -1e12]]))
    detection = Detection(
        1, False, Box(150, 80, 20, 20, 0), np.array([[150.0, 80]]), np.ones(1), np.ones(1, bool), explanation
    )
    picture = decoded(detections_png(blank(320, 240), [detection], ["root"]))
    assert (picture[200, 250] != GREY).any()
    assert (picture[200, 50] != GREY).any()


@pytest.mark.parametrize("size", [(1, 1), (5000, 1), (1, 5000)])
def test_any_proportions_are_drawn(size):
    assert max(decoded(detections_png(blank(*size), [], [])).shape[:2]) == min(max(size), LONGEST_SIDE)


def test_a_likelihood_map_is_brightest_at_its_peak():
    likelihood = np.zeros((30, 40))
    likelihood[20, 10], likelihood[0, 0] = 5, -np.inf
    brightness = decoded(likelihood_png(blank(400, 300), likelihood, np.empty((0, 2)))).sum(axis=2)
    assert np.unravel_index(brightness.argmax(), brightness.shape) == pytest.approx((204.5, 104.5), abs=3)
