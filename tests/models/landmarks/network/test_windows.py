"""What the landmark network is shown and how its maps are read, with planted maps in place of a network."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from models.geometry.frame import Frame
from models.geometry.hands import PosePrior
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply, similarity
from models.landmarks.network.bending import bent_view
from models.landmarks.network.landmark_maps import Reading
from models.landmarks.network.locator import NetworkLocator
from models.landmarks.network.pose_maps import POSE_MAPS, POSE_STRIDE
from models.landmarks.network.window import LANDMARK_STRIDE, Window

SHAPE = np.array([(-0.5, 0.0), (0.0, 0.15), (0.5, 0.0)])
FRAME = Frame(SHAPE, np.full(3, 1 / 3))


def spotted(points, side=400):
    """Each landmark is a spot in a colour channel of its own."""
    squares = ((np.mgrid[:side, :side][::-1].transpose(1, 2, 0)[:, :, None] - points) ** 2).sum(axis=-1)
    return (255 * np.exp(-squares / (2 * 4**2))).astype(np.uint8)


@dataclass
class SpotFinder:
    outputs: int = 6
    stride: int = LANDMARK_STRIDE

    def maps(self, views):
        spots = np.array(views)[:, :: self.stride, :: self.stride].transpose(0, 3, 1, 2)
        heat = 4 + 2 * np.log(spots / 255 + 1e-5)
        return np.concatenate([heat, np.ones_like(heat)], axis=1)


@pytest.mark.parametrize("beyond", [-20, 12, 22])
def test_a_landmark_that_strays_from_the_window_is_found(beyond):
    window = Window((144, 80), similarity(0.01, 0, (-0.72, -0.4)), FRAME, np.array([0.02, 0.3, 0.02]), False)
    sizes = SizeRange.of(np.array([100.0]), np.array([400**2]))
    locator = NetworkLocator(
        FRAME, sizes, PosePrior(), window, SpotFinder(POSE_MAPS, POSE_STRIDE), SpotFinder()
    )
    pose = similarity(100, 0, (200, 200))
    points = apply(pose, SHAPE)
    points[1, 1] = 240 + beyond
    found = locator.follow(Pyramid(spotted(points)), pose, False)
    assert found.points == pytest.approx(points, abs=1)
    assert found.camera == pytest.approx(100 * np.eye(2))


def test_readings_are_averaged_where_they_agree_and_elsewhere_the_stronger_stands():
    def reading(xs, evidences):
        points = np.column_stack([xs, np.zeros(3)])
        return Reading(similarity(100), points, np.array(evidences), np.ones(3), np.ones(3))

    both = reading([0, 0, 0], [0.9, 0.9, 0.1]).joined(reading([4, 50, 50], [0.9, 0.3, 0.9]))
    assert 1 < both.points[0, 0] < 2
    assert both.points[1:, 0].tolist() == [0, 50]
    assert both.evidences[0] == 0.9
    assert ((both.evidences[1:] > 0.5) & (both.evidences[1:] < 0.9)).all()


def test_a_bent_view_shows_each_landmark_at_its_label_and_moves_the_loose_one_most():
    window = Window((176, 112), similarity(0.01, 0, (-0.88, -0.56)), FRAME, np.array([0, 0.3, 0]), True)
    pose, rng = similarity(100, 30, (200, 200)), np.random.default_rng(0)
    points = apply(pose, SHAPE)
    image, places = Pyramid(spotted(points)), []
    for _ in range(200):
        view, moved = bent_view(rng, image, pose @ window.to_frame, points, window, np.arange(3))
        peaks = np.array([cv2.minMaxLoc(channel)[3] for channel in cv2.split(view)])
        assert np.nanmax(np.linalg.norm(peaks - moved, axis=1)) < 2
        places.append(moved)
    assert np.isnan(places).mean() < 0.01
    steady, loose, other = np.nanstd(places, axis=0).mean(axis=1)
    assert loose > 1.5 * max(steady, other)
