"""Movement, zones and bouts, with planted truth."""

import doctest

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.behaviour import bouts, movement
from models.behaviour.bouts import find_bouts, passing
from models.behaviour.movement import Clock, Path, degrees_of, is_inside, mean_direction


def steady(frames, rate=10):
    return Clock.of(np.arange(frames) / rate, np.arange(frames), rate)


@pytest.mark.parametrize("module", [bouts, movement])
def test_the_examples_run(module):
    assert doctest.testmod(module).failed == 0


def test_a_circle_gives_its_length_speed_and_direction():
    path = Path(steady(401), np.arange(401), 50 * np.exp(-2j * np.pi * np.arange(401) / 400))
    assert (path.distance, path.mean_speed) == pytest.approx((100 * np.pi, 100 * np.pi / 40), 1e-4)
    assert degrees_of(path.velocities)[[50, 300]] == pytest.approx([135, 0], abs=1e-6)
    assert (path.gaps, abs(mean_direction(np.array([170, np.nan, -170])))) == (0, pytest.approx(180))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6))
def test_each_unbroken_run_is_differentiated_alone_at_uneven_times(seed):
    random = np.random.default_rng(seed)
    times, places = np.cumsum(random.uniform(0.05, 0.1, 40)), random.normal(0, 9, (40, 2)) @ [1, 1j]
    frames = np.flatnonzero(random.random(40) > 0.2)
    path = Path(Clock.of(times, np.arange(40), 13), frames, places[frames])
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    expected = [np.gradient(places[run], times[run]) if len(run) > 1 else [np.nan] for run in runs]
    np.testing.assert_allclose(path.velocities, np.concatenate(expected))
    assert path.distance == pytest.approx(sum(np.abs(np.diff(places[run])).sum() for run in runs))


def test_dropped_frames_and_pauses_are_gaps():
    times = np.array([0, 1, 3, 4, 5, 60, 61.0])
    path = Path(Clock.of(times, np.array([0, 1, 3, 4, 5, 6, 7]), 1), np.arange(7), times + 0j)
    assert (path.distance, path.mean_speed, path.gaps, path.seconds, path.clock.length) == (4, 1, 2, 7, 62)


def test_zones_that_share_a_side_count_each_point_once():
    points = np.mgrid[0:10, 0:10].reshape(2, -1).T
    halves = [is_inside(points, np.array([(0, 0), (10, 10), far])) for far in ((10, 0), (0, 10))]
    assert (halves[0] ^ halves[1]).all()
    hollow = np.array([(0, 0), (9, 0), (9, 9), (5, 2), (0, 9)])
    assert is_inside(np.array([(5, 1), (5, 5), (8, 5)]), hollow).tolist() == [True, False, True]


def test_a_gap_ends_a_bout_unless_a_bridge_is_asked_for():
    left, right = np.full((2, 20), 170.0)
    left[2:6], right[5:10], right[7], left[15], left[12] = 100, 100, np.nan, 100, np.nan
    states = passing(np.column_stack([left, right]), None, 135)

    def found(**how):
        return [(*each[:2], *each[4:]) for each in find_bouts(steady(20), np.arange(20), states, **how)]

    assert found() == [(2, 6, 0, True), (8, 9, 0, True), (15, 15, 0, False)]
    assert found(bridge=0.1, shortest=0.2) == [(2, 9, 1, False)]
    assert found(shortest=0.2) == found()[:2]
