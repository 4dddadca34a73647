"""The deep locator's mathematics, on planted tokens. No backbone is needed."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.features.tokens import bump, centred, places_of, view_of
from models.features.vision_transformer import CHANNELS, PATCH
from models.geometry.pyramid import Pyramid
from models.geometry.shape_prior import ShapePrior
from models.geometry.transforms import FLIP, apply, rotation_of, scale_of, similarity
from models.landmarks.dinov2 import pose_head
from models.landmarks.dinov2.landmark_head import REACH, LandmarkHead
from models.landmarks.dinov2.locator import FINE
from models.landmarks.dinov2.readout import Regression

SHAPE = np.array([[-0.5, 0.0], [-0.1, -0.25], [0.5, -0.05], [0.2, 0.2], [-0.1, 0.1]])
PERFECT = SimpleNamespace(layers=(12,), read=lambda targets: targets, check=lambda outputs: None)


def test_a_token_is_centred_on_its_place():
    image = np.zeros((200, 300), np.uint8)
    image[98:103, 148:153] = 255
    view = view_of(Pyramid(image), centred((5, 3), np.array([150, 100]), 10), (5, 3))
    rows, columns = np.indices(view.shape)
    centre = np.average(columns, weights=view), np.average(rows, weights=view)
    assert centre == pytest.approx(PATCH * np.array([2, 1]) + (PATCH - 1) / 2, abs=0.05)


@pytest.fixture(scope="module")
def readouts():
    """Two kinds of token, whose target is their kind, but 5 in fold 1. And some tokens of each kind."""
    rng = np.random.default_rng(0)
    kinds, folds = rng.integers(2, size=(12, 30)), np.arange(12) % 2
    tokens = rng.normal(size=(2, CHANNELS))[kinds] + 0.2 * rng.normal(size=(12, 30, CHANNELS))
    tokens = (tokens / np.linalg.norm(tokens, axis=-1, keepdims=True)).astype(np.float16)
    targets = np.where(folds[:, None] == 1, 5.0, kinds)[..., None]
    fits = Regression((12,), 2, 1e-4, 40).fit(tokens, targets.__getitem__, np.ones((12, 30)), folds, 2, rng)
    return fits, tokens[1], kinds[1]


def test_a_fold_does_not_teach_the_readout_that_validates_it(readouts):
    (_, without_first, without_second), tokens, kinds = readouts
    assert without_second.read(tokens)[:, 0] == pytest.approx(kinds, abs=0.05)
    assert without_first.read(tokens) == pytest.approx(5, abs=0.2)


@pytest.mark.parametrize("change", [{"layers": (13,)}, {"layers": ()}, {"sharpness": 1e3}])
def test_a_readout_from_a_file_is_checked(readouts, change):
    readout = readouts[0][0]
    readout.check(1)
    with pytest.raises(ValueError, match="outside"):
        replace(readout, **change).check(1)


@pytest.mark.parametrize("shape", [SHAPE, np.array([[-0.4, -0.3], [0.4, 0.3]])])
def test_a_landmark_head_keeps_the_tokens_about_each_landmark_and_drops_the_corners(shape):
    grid, kept, to_frame = FINE._lay_grid(shape)
    distances = np.linalg.norm(apply(to_frame, places_of(grid))[:, None] - shape, axis=-1).min(axis=1)
    assert set(np.flatnonzero(distances < 0.99 * FINE.margin)) <= set(kept)
    assert len(kept) < 0.85 * len(distances)


def placed(truth, hidden=()):
    shapes = SHAPE + 0.02 * np.random.default_rng(0).normal(size=(20, *SHAPE.shape))
    grid, kept, to_frame = replace(FINE, margin=0.3, tokens=190)._lay_grid(SHAPE)
    head = LandmarkHead(grid, kept, to_frame, PERFECT, ShapePrior.of(shapes), 1.0)
    ways = apply(np.linalg.inv(to_frame), truth) - places_of(grid)[kept, None]
    nearness = bump(ways, REACH)[..., None]
    nearness[:, hidden] = 0
    return head.place(np.concatenate([nearness, nearness * ways], axis=-1).reshape(len(ways), -1))


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(0.85, 1.15), st.floats(-20, 20), st.floats(-0.08, 0.08))
def test_a_landmark_head_places_landmarks_well_within_a_token(scale, degrees, shift):
    truth = apply(similarity(scale, degrees, (shift, -shift)), SHAPE)
    points, evidence = placed(truth)
    assert points == pytest.approx(truth, abs=0.01)
    assert evidence.min() > 0.5


def test_a_hidden_landmark_is_placed_by_the_others_and_has_no_evidence():
    truth = apply(similarity(1.1, 12, (0.05, 0)), SHAPE)
    points, evidence = placed(truth, hidden=[3])
    assert points[3] == pytest.approx(truth[3], abs=0.03)
    assert evidence[3] < 0.01


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(-180, 180), st.booleans())
def test_the_pose_head_reads_any_rotation_and_hand_from_the_layout_of_parts(degrees, mirrored):
    pose = similarity(6, degrees, (5.2, 6.1)) @ (FLIP if mirrored else np.eye(3))
    grid = (pose_head.SIDE, pose_head.SIDE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pose_head, "patch_features", lambda *_: [pose_head._targets(np.linalg.inv(pose))])
        estimate = next(
            pose_head.PoseHead(PERFECT).estimates(Pyramid(np.zeros((12, 12), np.uint8)), np.eye(3), grid)
        )
    assert estimate.fits[mirrored] > 5 * estimate.fits[not mirrored]
    error = np.linalg.inv(pose) @ estimate.poses[mirrored]
    assert (rotation_of(error), scale_of(error), *error[:2, 2]) == pytest.approx((0, 1, 0, 0), abs=0.1)


def test_the_pose_head_agrees_with_the_true_hand_and_not_with_the_other(monkeypatch):
    image, truth = Pyramid(np.zeros((99, 99), np.uint8)), similarity(40, 70, (50, 50))
    monkeypatch.setattr(pose_head, "view_of", lambda _, to_image, grid: np.linalg.inv(truth) @ to_image)
    monkeypatch.setattr(pose_head, "patch_features", lambda views, _: map(pose_head._targets, views))
    assert pose_head.PoseHead(PERFECT).agreement(image, truth) > 0.9
    assert pose_head.PoseHead(PERFECT).agreement(image, truth @ FLIP) < 0.1
