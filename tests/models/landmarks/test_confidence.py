"""Confidences and visibility, fitted to planted truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from models.landmarks.confidence import CUES, ObjectTrials, calibrate
from models.landmarks.proposal import Proposal
from models.landmarks.visibility import fit_visibility
from models.learning.logistic import fit_logistic

NONE = np.empty(0)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.floats(0.5, 3), st.floats(-2, 2))
def test_logistic_regression_recovers_a_planted_line(weight, bias):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(8000, 1, 1))
    outcomes = rng.random((8000, 1)) < expit(weight * inputs[..., 0] + bias)
    fitted = fit_logistic(inputs, outcomes, np.ones((8000, 1)), 0.1)
    assert np.ravel(fitted) == pytest.approx([weight, bias], abs=0.2)


def test_covered_trials_do_not_lower_the_confidence_in_plain_images():
    rng = np.random.default_rng(1)
    plain, cues = np.arange(1000) < 500, np.full((1000, 3, CUES), 0.5)
    right = rng.random((1000, 3)) < np.where(plain, 0.9, 0.3)[:, None]
    calibration = calibrate(
        ObjectTrials(np.full(5, 0.8), NONE, NONE, np.full(5, 0.2)), cues, right, np.ones_like(right), plain
    )
    assert calibration.of_points(cues[0]) == pytest.approx(0.9, abs=0.04)
    assert calibration.of_object(Proposal(cues[0, :, :2], False, 0.5, cues[0, :, 0])) == pytest.approx(
        0.5, abs=0.01
    )


@pytest.mark.parametrize(("images", "expected"), [(4, 0.76), (400, 0.5)])
def test_a_locators_own_chances_count_while_few_images_are_held_out(images, expected):
    cues, right = np.full((images, 4, CUES), 0.85), np.tile([True, False], (images, 2))
    objects = ObjectTrials(np.full(5, 0.8), NONE, NONE, np.full(5, 0.2))
    calibration = calibrate(objects, cues, right, np.ones_like(right), np.ones(images, bool), credit=5)
    assert calibration.of_points(cues[0]).mean() == pytest.approx(expected, abs=0.02)


def visibility_for(marked, presence):
    return fit_visibility(
        np.zeros((*marked.shape, CUES)), presence, marked, np.ones_like(marked), np.array([False, True])
    )


def test_a_point_that_is_missing_where_it_cannot_be_seen_is_called_hidden():
    marked = np.column_stack([np.ones(20, bool), np.arange(20) % 2 == 0])
    visibility = visibility_for(marked, np.where(marked, 4.0, -4.0))
    assert visibility.hidden(np.zeros((2, CUES)), np.full(2, -4.0), np.ones(2)).tolist() == [False, True]
    assert not visibility.hidden(np.zeros((2, CUES)), np.full(2, 4.0), np.zeros(2)).any()


def test_a_point_that_was_merely_left_unmarked_stays_visible_unless_it_is_probably_wrong():
    rng = np.random.default_rng(2)
    marked = np.column_stack([np.ones(40, bool), rng.random(40) < 0.3])
    visibility = visibility_for(marked, rng.normal(-1, 2, marked.shape))
    assert not visibility.hidden(np.zeros((2, CUES)), np.full(2, -4.0), np.full(2, 0.9)).any()
    assert visibility.hidden(np.zeros((2, CUES)), np.full(2, -4.0), np.full(2, 0.1)).tolist() == [False, True]


def test_calibration_recovers_planted_probabilities():
    rng = np.random.default_rng(3)
    cues = np.ones((3000, 2, CUES))
    cues[..., 2] = rng.uniform(0, 0.8, (3000, 2))
    chances = 1 / (1 + np.exp(3 - 12 * cues[..., 2]))
    right = rng.random(chances.shape) < chances
    true, false = rng.normal(0.7, 0.05, 20), rng.normal(0.15, 0.03, 12)
    calibration = calibrate(
        ObjectTrials(true, NONE, NONE, false), cues, right, np.ones_like(right), np.ones(3000, bool)
    )
    assert np.abs(calibration.of_points(cues) - chances).mean() < 0.02
    faint, clear = (Proposal(np.eye(2), False, evidence, np.ones(2)) for evidence in (0.15, 0.7))
    assert calibration.of_object(faint) < 0.05
    assert calibration.of_object(clear) > 0.99


def test_a_landmark_that_no_held_out_image_showed_is_judged_like_the_others():
    rng = np.random.default_rng(4)
    cues = rng.uniform(-1, -0.5, (400, 3, CUES))
    right, marked = cues[..., 4] > -0.9, np.tile([True, True, False], (400, 1))
    objects = ObjectTrials(np.full(5, 0.8), NONE, NONE, np.full(5, 0.2))
    calibration = calibrate(objects, cues, right, marked, np.ones(400, bool))
    assert calibration.of_points(np.full((3, CUES), -0.6)).min() > 0.9
