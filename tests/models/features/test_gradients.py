import cv2
import numpy as np
import pytest

from models.features.gradients import Patch, gradient_cells
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import similarity


def texture(seed=0, size=160):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=(size, size)), (0, 0), 3)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


@pytest.mark.parametrize("direction", range(8))
def test_an_edge_fills_the_channel_of_its_direction(direction):
    y, x = np.mgrid[-21.5:22, -21.5:22]
    angle = direction * np.pi / 4
    edge = 128 + 60 * np.tanh(round(np.cos(angle)) * x + round(np.sin(angle)) * y)
    assert gradient_cells(edge.astype(np.uint8), 4, 4)[5, 5].argmax() == direction


def test_a_steady_slope_of_light_is_not_seen():
    slope = np.tile(np.arange(0, 240, 3, dtype=np.uint8), (40, 1))
    assert not gradient_cells(slope, 4, 4)[:, 5:-5].any()


def test_a_blank_image_has_empty_cells():
    assert not gradient_cells(np.full((30, 41), 90, np.uint8), 3, 6).any()


def test_contrast_hardly_matters():
    strong, faint = (gradient_cells(image, 2, 4) for image in (texture(), texture() // 2 + 40))
    assert np.linalg.norm(strong - faint) < 0.15 * np.linalg.norm(strong)


def test_a_description_follows_the_pose_and_tells_places_apart():
    patch, points = Patch(80, 2, 4, 4), np.array([[-0.2, 0.1], [0.3, -0.25]])
    pose, change = similarity(80, 0, (80, 80)), similarity(1.7, 61, (-20, 260))
    turned = cv2.warpAffine(texture(), change[:2], (400, 400), flags=cv2.INTER_CUBIC)
    before = patch.describe(Pyramid(texture()), pose, points)
    after = patch.describe(Pyramid(turned), change @ pose, points)
    assert np.linalg.norm(after - before) < 0.2 * np.linalg.norm(after[::-1] - before)


def test_points_far_outside_the_image_are_described_by_its_edge():
    far = np.array([[1e9, -1e9], [0, 0]])
    assert np.isfinite(Patch(80, 2, 4, 4).describe(Pyramid(texture()), similarity(80), far)).all()
