import numpy as np
import pytest
from scipy.stats import binomtest

from models.accuracy.intervals import mean_interval, share_interval


@pytest.mark.parametrize("groups", [4, 20])
def test_the_interval_holds_the_planted_mean_though_a_group_errs_together(groups):
    rng, hits = np.random.default_rng(0), 0
    for _ in range(300):
        errors = np.repeat(rng.gamma(4, 0.5, groups), 3)[:, None] * rng.exponential(1, (3 * groups, 5))
        errors[rng.random(errors.shape) < 0.1] = np.nan
        low, high = mean_interval(errors, np.repeat(np.arange(groups), 3))
        hits += low < 2 < high
    assert 0.9 < hits / 300 < 0.99


def test_one_group_gives_no_interval():
    assert mean_interval(np.ones((3, 2)), "aaa") is None


@pytest.mark.parametrize("hits", [0, 3, 4])
def test_a_share_has_the_exact_binomial_interval(hits):
    assert share_interval(hits / 4, 4) == pytest.approx(tuple(binomtest(hits, 4).proportion_ci()))
