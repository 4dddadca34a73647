"""Reading planted maps, choosing a window, and the labels of training crops."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.examples import Example, no_progress
from models.geometry.canonical import canonical_shape
from models.geometry.frame import Frame
from models.geometry.hands import PosePrior
from models.geometry.transforms import FLIP, apply, is_inside, similarity
from models.landmarks.network import scenes
from models.landmarks.network.crops import Sampler
from models.landmarks.network.landmark_maps import read_landmarks
from models.landmarks.network.losses import _shares_of_turns
from models.landmarks.network.pose_maps import (
    CENTRE,
    LOG_SIZE,
    POSE_MAPS,
    POSE_SPAN,
    POSE_STRIDE,
    POSES,
    read_poses,
)
from models.landmarks.network.window import LANDMARK_STRIDE, fit_window

KITE = np.array([[-0.5, 0], [0, -0.25], [0.5, 0], [0.1, 0.3]])
quick = settings(max_examples=20, derandomize=True, deadline=None)


def window_for(objects, several=False):
    frame = Frame.of(canonical_shape(objects, "similarity", np.random.default_rng(0)), objects)
    return fit_window(frame, objects, np.array([frame.align(points)[0] for points in objects]), several)


def kites(count=8):
    return np.array([apply(similarity(100, 40 * n, (150, 150)), KITE) for n in range(count)])


def log_bump(shape, stride, centre, width):
    cells = stride * np.mgrid[: shape[0], : shape[1]][::-1].transpose(1, 2, 0)
    return -((cells - centre) ** 2).sum(axis=-1) / (2 * width**2) + np.log(stride**2 / (2 * np.pi * width**2))


@quick
@given(st.floats(-180, 180), st.booleans(), st.floats(-0.5, 0.5), st.floats(40, 100))
def test_a_planted_pose_is_read_back(degrees, mirrored, log_size, x):
    pose = similarity(POSE_SPAN * np.exp(log_size), degrees, (x, 50)) @ (FLIP if mirrored else np.eye(3))
    maps = np.zeros((POSE_MAPS, 14, 20))
    maps[CENTRE], maps[LOG_SIZE] = log_bump((14, 20), POSE_STRIDE, (x, 50), 4.5), log_size
    maps[POSES] = np.log(_shares_of_turns(pose) + 1e-6)[:, None, None]
    (estimate,) = read_poses(maps, np.eye(3), 0.04)
    assert estimate.strength == pytest.approx(1, abs=0.1)
    assert apply(estimate.poses[0], KITE) == pytest.approx(apply(pose, KITE), abs=0.6)


def test_a_landmark_is_read_between_cells_and_not_from_a_neighbour():
    window, _ = window_for(kites())
    truth, grid = window.frame.shape + 0.013, np.array(window.size[::-1]) // LANDMARK_STRIDE
    places = apply(np.linalg.inv(window.to_frame), truth)
    logits = np.array([log_bump(grid, LANDMARK_STRIDE, place, 3) for place in places]) + 5
    logits[0] = np.logaddexp(logits[0], logits[2] + 1)
    reading = read_landmarks(np.concatenate([logits, 0 * logits]), window, np.eye(3), 0.05)
    assert reading.points == pytest.approx(truth, abs=0.003)
    assert reading.evidences[0] < 0.4 < 0.85 < reading.evidences[1]


def test_a_landmark_is_expected_wherever_it_has_been_seen():
    window, _ = window_for(kites())
    shape, grid = window.frame.shape, np.array(window.size[::-1]) // LANDMARK_STRIDE
    rare = shape[[3, 1, 2, 3]]
    usual, stretched = (
        np.array([log_bump(grid, LANDMARK_STRIDE, p, 3) for p in apply(np.linalg.inv(window.to_frame), each)])
        for each in (shape, rare)
    )
    maps = np.concatenate([np.logaddexp(usual + 4, stretched + 5), 0 * usual]).astype(np.float32)
    for seen, expected in (([shape], shape), ([shape, rare], rare)):
        reading = read_landmarks(maps, replace(window, seen=np.array(seen)), np.eye(3), 0.05)
        assert reading.points == pytest.approx(expected, abs=0.01)


def test_twins_change_maps_in_a_mirrored_window():
    window, _ = window_for(kites())
    shape, grid = window.frame.shape, np.array(window.size[::-1]) // LANDMARK_STRIDE
    logits = np.array(
        [log_bump(grid, LANDMARK_STRIDE, p, 3) for p in apply(np.linalg.inv(window.to_frame), shape)]
    )
    window, maps = replace(window, twins=np.array([0, 3, 2, 1])), np.concatenate([logits + 5, 0 * logits])
    for pose, order in ((np.eye(3), [0, 1, 2, 3]), (FLIP, [0, 3, 2, 1])):
        reading = read_landmarks(maps.astype(np.float32), window, pose, 0.05)
        assert reading.points == pytest.approx(apply(pose, shape[order]), abs=0.01)


def test_the_window_turns_with_a_rigid_object_but_not_with_a_needle():
    dials = (
        np.array([[[0, 0], [-70, 70], [100 * np.cos(t), 100 * np.sin(t)]] for t in np.linspace(3, 7, 12)])
        + 200
    )
    assert window_for(kites())[0].turns
    window, poses = window_for(dials)
    assert not window.turns
    for pose, points in zip(poses, dials, strict=True):
        assert is_inside(apply(np.linalg.inv(pose @ window.to_frame), points), *window.size).all()


def dotted_scenes(side=300):
    """One kite, whose first landmark is the only bright spot."""
    window, poses = window_for(kites())
    image = cv2.circle(np.zeros((side, side), np.uint8), (100, 150), 3, 255, -1)
    example, labels = (
        Example("", "", kites(1), lambda: image),
        scenes.Labels(kites(1), poses[:1], np.zeros(1)),
    )
    return window, scenes.read_scenes([(example, labels, False)], 200, np.random.default_rng(0), no_progress)


def test_labels_move_with_their_crops(monkeypatch):
    monkeypatch.setattr("models.landmarks.network.crops.COVERED", 0)
    monkeypatch.setattr("models.landmarks.network.crops.DEGRADED", 0)
    window, shown = dotted_scenes()
    sampler, misses = Sampler(shown, window, PosePrior(), 0.5, np.random.default_rng(0)), []
    for _ in range(40):
        (view, points, _), (crop, labels) = (
            sampler.window_crop((shown[0], 0)),
            sampler.pose_crop((shown[0], 0)),
        )
        for picture, places in ((view, points[:1]), (crop, labels.points[:, 0])):
            if is_inside(places - 10, picture.shape[1] - 20, picture.shape[0] - 20).any():
                spot = np.argwhere(picture[..., 1] > picture[..., 1].max() / 2).mean(axis=0)[::-1]
                misses.append(np.linalg.norm(spot - places[0]))
    assert len(misses) > 30
    assert max(misses) < 1


def test_a_rare_shape_is_drawn_three_times_as_often():
    window, (usual,) = dotted_scenes()
    spread = usual.labels.points.copy()
    spread[0, 1] += 40
    rare = replace(usual, labels=replace(usual.labels, points=spread))
    draws = Sampler([rare, *4 * [usual]], window, PosePrior(), 0, np.random.default_rng(0)).window_draws()
    assert sum(next(draws)[0] is rare for _ in range(70)) == 30


def test_only_tiles_of_a_large_scan_are_kept():
    _, shown = dotted_scenes(side=4000)
    assert sum(scene.image.image.nbytes for scene in shown) < 3e6
    assert len(shown[0].shown) == 1
