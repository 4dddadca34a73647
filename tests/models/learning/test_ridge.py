import numpy as np
import pytest

from models.learning.ridge import fit_ridge, predict, predict_held_out


def test_ridge_recovers_a_planted_map():
    rng = np.random.default_rng(0)
    features, slopes = rng.normal(3, 1, (400, 12)), rng.normal(size=(12, 2))
    (weights,) = fit_ridge(features, features @ slopes + 5, np.full(400, -1), 0, 1e-6)
    np.testing.assert_allclose(weights, np.vstack([slopes, [5, 5]]), atol=0.02)


@pytest.mark.parametrize("rows", [30, 300], ids=["dual", "primal"])
def test_a_fold_is_predicted_without_its_own_targets(rows):
    rng = np.random.default_rng(1)
    features, targets, folds = rng.normal(size=(rows, 60)), rng.normal(size=(rows, 2)), np.arange(rows) % 3
    changed = np.where(folds[:, None] == 1, 10, targets)
    fits = [fit_ridge(features, wanted, folds, 3, 0.01) for wanted in (targets, changed)]
    before, after = (predict_held_out(fit, features, folds)[folds == 1] for fit in fits)
    np.testing.assert_allclose(before, after, atol=1e-3)
    assert predict(fits[1][0], features)[folds == 1].mean() > 2
