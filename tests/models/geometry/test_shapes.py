import numpy as np
import pytest

from models.geometry.frame import Frame
from models.geometry.shape_prior import ShapePrior, noise_covariance
from models.geometry.transforms import FLIP, apply, similarity


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_frame_finds_a_planted_pose_despite_missing_and_unsteady_points(mirrored):
    shape = np.random.default_rng(4).uniform(-0.4, 0.4, (6, 2))
    pose = similarity(210, 125, (300, 80)) @ (FLIP if mirrored else np.eye(3))
    points = apply(pose, shape)
    points[0], points[1] = np.nan, points[1] + 40
    found, aligned = Frame(shape, np.array([0.2, 0, 0.2, 0.2, 0.2, 0.2])).align(points, mirrored)
    np.testing.assert_allclose(found, pose, atol=1e-8)
    np.testing.assert_allclose(apply(found, aligned), points)


def test_the_shape_prior_corrects_a_noisy_landmark_and_leaves_the_pose():
    rng = np.random.default_rng(2)
    shape = rng.uniform(-0.4, 0.4, (8, 2))
    prior = ShapePrior.of(shape + 0.003 * rng.normal(size=(30, 8, 2)))
    residuals = rng.normal(size=(500, 8, 2)) * np.array([0.05] + [0.0005] * 7)[:, None]
    correction = prior.correction(noise_covariance(shape, residuals))
    stray = np.zeros((8, 2))
    stray[0] = 0.04
    corrected = stray - (correction @ stray.ravel()).reshape(8, 2)
    assert np.abs(corrected[0]).max() < 0.005
    assert np.abs(corrected[1:]).max() < 0.001
    assert np.abs(correction @ np.full(16, 0.04)).max() < 0.001
    noise = noise_covariance(shape, residuals)
    np.testing.assert_allclose(prior.posterior(prior.mean + stray, noise), prior.mean + corrected, atol=1e-6)
