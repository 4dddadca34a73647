import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes

from models.geometry.transforms import apply, similarity
from models.shapes.fidelity import shape_fidelity
from models.shapes.procrustes import align, find_mirrored, principal_components, reflected

KITE = np.array([[-1.4, -0.3], [-0.2, -1], [1.4, -0.5], [1, 0.4], [0.1, 0.3], [-0.8, 1]])


def posed(shapes, seed=0):
    poses = np.random.default_rng(seed).uniform((20, -180, 0, 0), (200, 180, 900, 900), (len(shapes), 4))
    return np.array(
        [apply(similarity(p[0], p[1], p[2:]), shape) for p, shape in zip(poses, shapes, strict=True)]
    )


def departures(count, seed=0):
    return np.random.default_rng(seed).normal(0, 0.04, (count, *KITE.shape))


def test_each_aligned_shape_is_already_at_its_best_rotation_onto_the_mean():
    aligned = align(posed(KITE + departures(30)))
    assert np.allclose(aligned.mean(axis=1), 0)
    assert np.allclose(np.linalg.norm(aligned, axis=(1, 2)), 1)
    for shape in aligned:
        assert np.allclose(orthogonal_procrustes(shape, aligned.mean(axis=0))[0], np.eye(2), atol=1e-8)


def test_the_first_component_is_the_planted_one():
    amounts = np.random.default_rng(1).normal(0, 0.03, 50)
    aligned = align(posed(KITE * (1 + amounts[:, None, None] * [0, 1]) + 0.003 * departures(50)))
    components = principal_components(aligned)
    assert len(components.variances) == 8
    assert components.variances[0] > 0.99 * components.variances.sum()
    assert abs(np.corrcoef(components.scores(aligned)[:, 0], amounts)[0, 1]) > 0.999


@pytest.mark.parametrize("mirrored", [0, 1, 9])
def test_the_rarer_hand_is_found(mirrored):
    which = np.arange(20) < mirrored
    assert (find_mirrored(posed(reflected(KITE + departures(20), which))) == which).all()


def test_a_body_that_bends_either_way_has_one_hand():
    along = np.linspace(-1, 1, 7)
    spines = [
        np.column_stack([along, bend * along**2]) for bend in np.random.default_rng(0).normal(0, 0.3, 60)
    ]
    assert not find_mirrored(posed(spines)).any()
    assert find_mirrored(posed(spines), always=True).sum() > 15


@pytest.mark.parametrize("kept", [1, 0.6])
def test_planted_shrinkage_is_measured(kept):
    apart, hands = departures(60), np.arange(60) % 3 == 0
    truths, points = (posed(reflected(KITE + share * apart, hands)) for share in (1, kept))
    truths[0, 2] = np.nan
    fidelity = shape_fidelity(truths, points)
    assert fidelity.objects == 59
    assert fidelity.variance_kept == pytest.approx(kept**2, abs=0.01)
    assert [fidelity.slope, *(each.slope for each in fidelity.components)] == pytest.approx(
        [kept] * 4, abs=0.01
    )


def test_noise_in_the_predictions_adds_variance_but_leaves_the_slope():
    fidelity = shape_fidelity(
        posed(KITE + departures(400)), posed(KITE + departures(400) + departures(400, 1))
    )
    assert (fidelity.slope, fidelity.variance_kept) == pytest.approx((1, 2), rel=0.06)


def test_rigid_or_few_shapes_have_no_fidelity():
    assert shape_fidelity(posed([KITE] * 20), posed(KITE + departures(20))) is None
    assert shape_fidelity(posed(KITE + departures(4)), posed(KITE + departures(4))) is None
