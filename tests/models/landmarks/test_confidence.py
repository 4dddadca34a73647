import numpy as np

from models.landmarks.confidence import CUES, calibrate
from models.landmarks.proposal import Proposal

SQUARE = np.array([[0.0, 0], [10, 0], [10, 10], [0, 10]])


def proposal(points, evidence):
    return Proposal(points, False, evidence, np.zeros(len(points)))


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
