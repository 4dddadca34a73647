import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.geometry.canonical import canonical_shape
from models.geometry.transforms import (
    POINTS_NEEDED,
    DegenerateError,
    apply,
    estimate,
    rotation_of,
    scale_of,
    similarity,
    span_of,
)

quick = settings(max_examples=25, derandomize=True, deadline=None)
seeds = st.integers(0, 2**32 - 1)


def planted(kind, rng):
    matrix = similarity(1 if kind == "isometry" else rng.uniform(0.5, 2), rng.uniform(-180, 180), (30, -20))
    if kind in ("affinity", "homography"):
        matrix[:2, :2] += rng.uniform(-0.15, 0.15, (2, 2))
    if kind == "homography":
        matrix[2, :2] = rng.uniform(-1e-3, 1e-3, 2)
    return matrix


@pytest.mark.parametrize("kind", POINTS_NEEDED)
@quick
@given(seed=seeds)
def test_a_planted_transform_is_recovered_despite_missing_points(kind, seed):
    rng = np.random.default_rng(seed)
    source, matrix = rng.uniform(-100, 100, (9, 2)), planted(kind, rng)
    target = apply(matrix, source)
    source[0], target[1] = np.nan, np.nan
    np.testing.assert_allclose(estimate(source, target, kind), matrix, atol=1e-6)


def test_angles_are_counter_clockwise_with_y_down():
    turn = similarity(3, 90)
    np.testing.assert_allclose(apply(turn, np.array([1, 0])), [0, -3], atol=1e-12)
    assert (scale_of(turn), rotation_of(turn)) == pytest.approx((3, 90))


def test_a_similarity_never_reflects():
    points = np.random.default_rng(0).normal(size=(6, 2))
    assert np.linalg.det(estimate(points, points * [-1, 1])) > 0


@pytest.mark.parametrize(
    ("kind", "points", "cause"),
    [
        ("similarity", [[1, 1]], "needs 2 points"),
        ("similarity", [[1, 1], [1, 1]], "coincide"),
        ("affinity", [[0, 0], [1, 1], [2, 2]], "on a line"),
        ("homography", [[0, 0], [1, 1], [2, 2], [3, 3], [4, 4]], "on a line"),
    ],
)
def test_points_that_fix_no_transform_are_refused(kind, points, cause):
    with pytest.raises(DegenerateError, match=cause):
        estimate(np.array(points, float), np.array(points, float), kind)


@pytest.mark.parametrize("kind", POINTS_NEEDED)
@quick
@given(seed=seeds)
def test_the_canonical_shape_is_the_planted_one_though_no_example_is_whole(kind, seed):
    rng = np.random.default_rng(seed)
    shape = rng.uniform(-100, 100, (10, 2))
    examples = np.array([apply(planted(kind, rng), shape) for _ in range(6)])
    examples[range(6), range(6)] = np.nan
    space = canonical_shape(examples, kind, rng)
    assert span_of(space) == pytest.approx(1)
    loosest = "similarity" if kind == "isometry" else kind
    np.testing.assert_allclose(apply(estimate(shape, space, loosest), shape), space, atol=1e-6)
