import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from models.accuracy.comparison import Comparison, Pair
from models.geometry.hands import mirrored_shapes
from models.shapes.curves import Curve, with_even_curves
from models.shapes.morphospace import morphospace
from models.shapes.procrustes import reflected
from models.shapes.sliding import bending_energy, spline_weights
from tests.models.shapes.test_procrustes import KITE, departures, posed

POINTS = tuple(f"p{n}" for n in range(10))
NAMES = ("from", *POINTS, "to", "below")
ARCH = Curve("arch", POINTS, "from", "to")
EVEN = np.linspace(0, np.pi, 12)


def on_circle(angles, radius=100):
    return radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)


def arch(seed=None, height=1):
    """With a seed, its points are marked unevenly."""
    slips = np.r_[0, np.random.default_rng(seed).uniform(-0.08, 0.08, 10), 0] * (seed is not None)
    return np.vstack([on_circle(EVEN + slips), (0, -40)]) * [1, height]


def test_which_points_slide():
    assert Curve("c", ("a", "b", "c")).sliders == [("a", "b", "c")]
    assert Curve("c", ("a", "b"), "s", closed=True).sliders == [("s", "a", "b"), ("a", "b", "s")]
    assert [point for _, point, _ in Curve("c", ("a", "b", "c"), closed=True).sliders] == ["a", "b", "c"]


def test_points_are_spaced_evenly_without_leaving_their_line():
    seen = np.ones(len(NAMES), bool)
    np.testing.assert_allclose(with_even_curves(arch(1), seen, NAMES, [ARCH]), arch(), atol=0.15)
    assert (with_even_curves(arch(1), np.arange(len(NAMES)) != 3, NAMES, [ARCH]) == arch(1)).all()
    round_about = np.arange(10) * np.pi / 5
    uneven = on_circle(round_about + 0.1 * np.sin(round_about))
    spaced = with_even_curves(uneven, seen, POINTS, [Curve("rim", POINTS, closed=True)])
    np.testing.assert_allclose(spaced, on_circle(round_about), atol=0.5)


def test_error_is_measured_to_the_curve_and_not_along_it():
    pair = Pair("a", (9, 9), 200, arch(), 1.03 * arch(2), np.ones(len(NAMES), bool), 1)
    assert Comparison.of([pair], NAMES, [ARCH]).distances[0] == pytest.approx([3] * 12 + [1.2], abs=0.1)
    assert Comparison.of([pair]).distances.max() > 6


def test_the_spline_is_scipy_s_and_an_affine_map_bends_nothing():
    places, moves = np.random.default_rng(0).normal(size=(30, 2)), departures(1)[0]
    np.testing.assert_allclose(spline_weights(KITE, places) @ moves, RBFInterpolator(KITE, moves)(places))
    np.testing.assert_allclose(bending_energy(KITE) @ (KITE @ [[2, 1], [0, 3]] + 5), 0, atol=1e-9)


def test_sliding_removes_uneven_marking_and_keeps_real_differences():
    heights = np.linspace(0.95, 1.05, 40)
    shapes = posed([arch(seed, height) for seed, height in enumerate(heights)])
    fixed, slid = morphospace(shapes), morphospace(shapes, None, NAMES, [ARCH])
    assert fixed.components.variances[1:].sum() > 50 * slid.components.variances[1:].sum()
    assert abs(np.corrcoef(slid.scores[:, 0], heights)[0, 1]) > 0.995


def test_a_round_outline_with_no_fixed_point_slides_without_collapsing():
    angles = np.arange(10) * np.pi / 5 + np.random.default_rng(0).uniform(-0.1, 0.1, (30, 10))
    space = morphospace(posed(on_circle(angles)), None, POINTS, [Curve("rim", POINTS, closed=True)])
    sides = np.linalg.norm(np.diff(space.aligned, axis=1), axis=2)
    assert sides.min() > 0.75 * sides.max()


@pytest.mark.parametrize("two_hands", [False, True])
def test_no_exchange_of_two_landmarks_is_taken_for_a_mirror_image(two_hands):
    hands = (np.arange(20) % 3 == 0) & two_hands
    for pair in zip(*np.triu_indices(len(KITE), 1), strict=True):
        shapes = KITE + departures(20) / 2
        shapes[3, pair] = shapes[3, pair[::-1]]
        space = morphospace(posed(reflected(shapes, hands)))
        assert (space.mirrored == hands).all()
        assert (mirrored_shapes(posed(reflected(shapes, hands))) == hands).all()
        assert space.outliers[0] == 3
        assert sorted(space.faults(space.outliers)[0]) == list(pair)
