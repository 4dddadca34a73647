"""Ridge regression, solved for all the data and for each validation fold from one Gram matrix."""

import numpy as np
import scipy.linalg

from models.arrays import Floats, Indices


def fit_ridge(features: Floats, targets: Floats, folds: Indices, fold_count: int, penalty: float) -> Floats:
    """(1 + fold_count, features + 1, targets) weights: of all rows, then without each fold.

    The last row of weights is the intercept. `penalty` is per row and per unit of the features' variance.
    """
    rows, length = features.shape
    centre = features.mean(axis=0)
    # The constant column takes up what a fold's mean differs from the whole's.
    design = np.ones((rows, length + 1), np.float32)
    np.subtract(features, centre, out=design[:, :-1])
    penalty = penalty * float(np.vdot(design, design) - rows) / rows + 1e-4
    targets = targets.astype(np.float32)
    kept = [folds != fold for fold in range(-2, fold_count) if fold != -1]
    if rows < length:
        gram = design @ design.T
        duals = np.zeros((len(kept), *targets.shape), np.float32)
        for dual, keep in zip(duals, kept, strict=True):
            dual[keep] = _solve(gram[keep][:, keep], targets[keep], penalty * keep.sum())
        weights = design.T @ duals
    else:
        parts = [(design[folds == fold], targets[folds == fold]) for fold in range(-1, fold_count)]
        grams, moments = [x.T @ x for x, _ in parts], [x.T @ y for x, y in parts]
        gram, moment = np.sum(grams, axis=0), np.sum(moments, axis=0)
        grams[0][:], moments[0][:] = 0, 0
        weights = np.array(
            [
                _solve(gram - part, moment - share, penalty * max(keep.sum(), 1))
                for part, share, keep in zip(grams, moments, kept, strict=True)
            ]
        )
    weights[:, -1] -= centre @ weights[:, :-1]
    return weights


def predict(weights: Floats, features: Floats) -> Floats:
    """(..., targets) from (features + 1, targets) weights and (..., features)."""
    return features @ weights[:-1] + weights[-1]


def predict_held_out(weights: Floats, features: Floats, folds: Indices) -> Floats:
    """(rows, targets), each by the weights that did not see it. Rows of fold -1 are in every fit."""
    predictions = np.empty((len(features), weights.shape[-1]), np.float32)
    for fold, without in enumerate(weights, start=-1):
        predictions[folds == fold] = predict(without, features[folds == fold])
    return predictions


def _solve(gram: Floats, right: Floats, penalty: float) -> Floats:
    gram.flat[:: len(gram) + 1] += penalty
    factor = scipy.linalg.cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
    return scipy.linalg.cho_solve(factor, right, check_finite=False)
