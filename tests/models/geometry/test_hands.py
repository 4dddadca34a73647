import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.geometry.hands import RAREST, PosePrior, mirror_odds_of, mirrored_shapes, turn_odds_of
from models.geometry.transforms import FLIP, apply, similarity

FISH = np.array([[-50.0, 0], [-40, -5], [0, -16], [50, 0], [15, 12], [-20, 13]])
UPRIGHT = PosePrior(mirror_odds=1, turn_odds=RAREST)


def posed(shapes, rng):
    poses = [similarity(rng.uniform(0.5, 2), rng.uniform(0, 360), rng.uniform(0, 500, 2)) for _ in shapes]
    return np.array([apply(pose, shape) for pose, shape in zip(poses, shapes, strict=True)])


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.sets(st.integers(0, 19), max_size=9))
def test_the_mirrored_minority_is_found_in_any_pose_and_with_missing_points(planted):
    rng, mirrored = np.random.default_rng(0), np.isin(np.arange(20), list(planted))
    shapes = FISH + rng.normal(0, 1, (20, 6, 2))
    shapes[mirrored] *= [-1, 1]
    shapes[np.arange(12), np.arange(12) % 6] = np.nan
    assert mirrored_shapes(posed(shapes, rng)).tolist() == mirrored.tolist()


def test_a_needle_that_swings_past_the_line_of_the_other_points_is_no_mirror_image():
    angles = np.radians(np.linspace(10, 260, 20))
    dials = np.array([[[0, 0], [1, 0], [np.cos(angle), np.sin(angle)]] for angle in angles])
    assert not mirrored_shapes(posed(dials, np.random.default_rng(0))).any()


@pytest.mark.parametrize("landmarks", [2, 5])
def test_points_along_a_line_have_no_hand(landmarks):
    rng = np.random.default_rng(0)
    line = np.linspace([0, 0], [100, 0], landmarks) + rng.normal(0, 0.3, (20, landmarks, 2))
    assert not mirrored_shapes(posed(line, rng)).any()


def test_a_set_is_upright_if_nearly_all_of_it_is():
    assert PosePrior(turn_odds=turn_odds_of(np.array([*range(-30, 27, 3), 170]))).upright
    assert turn_odds_of(np.arange(-178, 180, 5)) == pytest.approx(1)


def test_one_mirror_image_in_twenty_shows_both_hands():
    assert PosePrior(mirror_odds=mirror_odds_of(np.arange(20) == 3)).both_hands
    assert not PosePrior(mirror_odds=mirror_odds_of(np.zeros(20, bool))).both_hands


def test_a_fish_that_swims_the_other_way_is_a_reflection_unless_it_is_clearly_belly_up():
    poses = [FLIP, similarity(1, 180)]
    assert UPRIGHT.choose(poses, [0.7, 0.75])[0] == 0
    assert UPRIGHT.choose(poses, [0.5, 0.75])[0] == 1
    assert PosePrior().choose(poses, [0.7, 0.7])[1] == pytest.approx(0.5)
