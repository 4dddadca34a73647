"""Pictures with oblong pixels are searched in the view that the model knows, and answered in their own."""

import cv2
import numpy as np
import pytest

from models.detection import Box, Detection, DetectOptions
from models.proportions import better_width, detect_in_proportion, narrowed


class OblongFinder:
    """Surest of a white oblong with the shape that it has learned."""

    def __init__(self, shape):
        self.shape, self.calls = shape, 0

    def detect(self, image, options):
        self.calls += 1
        left, top, width, height = cv2.boundingRect((image > 127).view(np.uint8))
        centre = left + (width - 1) / 2, top + (height - 1) / 2
        ends = np.array([(-self.shape * height / 2, 0), (self.shape * height / 2, 0)]) + centre
        fit = 1 / (1 + abs(width / height - self.shape))
        return [Detection(fit, False, Box(*centre, width, height, 0), ends, np.ones(2), np.ones(2, bool))]


@pytest.mark.parametrize(("shape", "width"), [(2, 120), (1.5, 90)], ids=["learned true", "learned as stored"])
def test_either_kind_of_model_gives_the_stored_pixels(shape, width):
    image = np.zeros((60, 90), np.uint8)
    image[20:40, 30:60] = 255
    (found,) = detect_in_proportion(OblongFinder(shape), image, 4 / 3, DetectOptions())
    np.testing.assert_allclose(found.points, [(29.5, 29.5), (59.5, 29.5)])
    assert (found.box.cx, found.box.width, found.box.height) == pytest.approx((44.5, 30, 20))
    assert better_width(OblongFinder(shape), [image], 90, 4 / 3) == width


def test_square_pixels_cost_nothing():
    model, image = OblongFinder(1), np.full((9, 9), 255, np.uint8)
    detect_in_proportion(model, image, 1, DetectOptions())
    assert (better_width(model, [image], 9, 1), model.calls) == (9, 1)


def test_a_turned_box_is_narrowed_along_its_own_sides():
    found = Detection(1, False, Box(0, 0, 10, 8, 90), np.zeros((1, 2)), np.ones(1), np.ones(1, bool))
    box = narrowed(found, 2).box
    assert (box.width, box.height, box.rotation) == pytest.approx((10, 4, 90))
