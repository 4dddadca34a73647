"""Logistic regression with weights that columns share, and a bias for each column."""

import numpy as np
import scipy  # its optimisers load on first use, and serving needs none
from scipy.special import expit, log_expit

from models.arrays import Floats, Mask


def fit_logistic(
    inputs: Floats,
    outcomes: Mask,
    shares: Floats,
    penalty: float,
    offsets: Floats | float = 0.0,
    bias_penalty: float = 0.01,
    pooling: float = 1.0,
) -> tuple[Floats, Floats]:
    """Weights of at least 0 on (n, columns, inputs), and (columns,) biases, for (n, columns) outcomes.

    `shares` says how much each outcome counts, and `offsets` are log odds that are known beforehand.
    `penalty` draws the weights to 0, `bias_penalty` the biases, and `pooling` draws those to their mean.
    """
    count, signs = inputs.shape[-1], np.where(outcomes, 1.0, -1.0)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights, biases = parameters[:count], parameters[count:]
        margins = signs * (inputs @ weights + biases + offsets)
        pull = -signs * shares * expit(-margins)
        restraint = np.concatenate(
            [penalty * weights, pooling * (biases - biases.mean()) + bias_penalty * biases]
        )
        cost = -(shares * log_expit(margins)).sum() + restraint @ parameters / 2
        return cost, np.concatenate([np.tensordot(pull, inputs, 2), pull.sum(axis=0)]) + restraint

    bounds = [(0.0, None)] * count + [(None, None)] * inputs.shape[1]
    fitted = scipy.optimize.minimize(
        loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds
    ).x
    return fitted[:count], fitted[count:]
