import numpy as np
import pytest

from models.geometry.frame import Frame
from models.geometry.shape_prior import ShapePrior, noise_covariance
from models.geometry.transforms import FLIP, apply, similarity
from models.landmarks.confidence import CUES, calibrate
from models.landmarks.proposal import Proposal, best_apart
from models.landmarks.refine.refiner import TRUSTS, choose_trust
from models.learning.ridge import fit_ridge, predict, predict_held_out

SQUARE = np.array([[0.0, 0], [10, 0], [10, 10], [0, 10]])


def proposal(points, evidence):
    return Proposal(points, False, evidence, np.zeros(len(points)))


def test_ridge_recovers_a_planted_map():
    rng = np.random.default_rng(0)
    features, slopes = rng.normal(3, 1, (400, 12)), rng.normal(size=(12, 2))
    (weights,) = fit_ridge(features, features @ slopes + 5, np.full(400, -1), 0, 1e-6)
    np.testing.assert_allclose(weights, np.vstack([slopes, [5, 5]]), atol=0.02)


@pytest.mark.parametrize("rows", [30, 300], ids=["dual", "primal"])
def test_a_fold_is_predicted_without_its_own_targets(rows):
    rng = np.random.default_rng(1)
    features, targets, folds = rng.normal(size=(rows, 60)), rng.normal(size=(rows, 2)), np.arange(rows) % 3
    occluded = np.where(folds[:, None] == 1, 10, targets)
    fits = [fit_ridge(features, wanted, folds, 3, 0.01) for wanted in (targets, occluded)]
    before, after = (predict_held_out(fit, features, folds)[folds == 1] for fit in fits)
    np.testing.assert_allclose(before, after, atol=1e-3)
    assert predict(fits[1][0], features)[folds == 1].mean() > 2


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_frame_finds_a_planted_pose_despite_missing_and_unsteady_points(mirrored):
    shape = np.random.default_rng(4).uniform(-0.4, 0.4, (6, 2))
    pose = similarity(210, 125, (300, 80)) @ (FLIP if mirrored else np.eye(3))
    points = apply(pose, shape)
    points[0], points[1] = np.nan, points[1] + 40
    found, aligned = Frame(shape, np.array([0.2, 0, 0.2, 0.2, 0.2, 0.2])).align(points, mirrored)
    np.testing.assert_allclose(found, pose, atol=1e-8)
    np.testing.assert_allclose(apply(found, aligned), points)


def test_the_shape_prior_mends_a_noisy_landmark_and_leaves_the_pose():
    rng = np.random.default_rng(2)
    shape = rng.uniform(-0.4, 0.4, (8, 2))
    prior = ShapePrior.of(shape + 0.003 * rng.normal(size=(30, 8, 2)))
    residuals = rng.normal(size=(500, 8, 2)) * np.array([0.05] + [0.0005] * 7)[:, None]
    correction = prior.correction(noise_covariance(shape, residuals))
    stray = np.zeros((8, 2))
    stray[0] = 0.04
    mended = stray - (correction @ stray.ravel()).reshape(8, 2)
    assert np.abs(mended[0]).max() < 0.005
    assert np.abs(mended[1:]).max() < 0.001
    assert np.abs(correction @ np.full(16, 0.04)).max() < 0.001


def test_polishing_is_trusted_where_it_helped():
    errors = np.stack([2 - TRUSTS, 1 + TRUSTS], axis=1)[:, None].repeat(20, axis=1)
    assert choose_trust(errors).tolist() == [1, 0]


def test_calibration_recovers_planted_probabilities():
    rng = np.random.default_rng(3)
    cues = np.ones((3000, 2, CUES))
    cues[..., 2] = rng.uniform(0, 0.8, (3000, 2))
    chances = 1 / (1 + np.exp(3 - 12 * cues[..., 2]))
    right = rng.random(chances.shape) < chances
    true, false = rng.normal(0.7, 0.05, 20), rng.normal(0.15, 0.03, 12)
    calibration = calibrate(true, false, cues, right, np.ones(right.shape))
    assert np.abs(calibration.of_points(cues) - chances).mean() < 0.02
    assert calibration.of_object(proposal(SQUARE, 0.15)) < 0.05
    assert calibration.of_object(proposal(SQUARE, 0.7)) > 0.99


def test_overlapping_proposals_give_way_and_a_sure_one_ends_the_search():
    proposals = [proposal(SQUARE, 0.5), proposal(SQUARE + 1, 0.9), proposal(SQUARE + 30, 0.3)]
    assert [kept.evidence for kept in best_apart(proposals, 3)] == [0.9, 0.3]
    remaining = iter(proposals)
    assert best_apart(remaining, 1, sure=0.8)[0].evidence == 0.9
    assert len(list(remaining)) == 1
