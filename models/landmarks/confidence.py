"""Turning evidence into probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from models.arrays import Floats, Mask, require_range, require_shape
from models.landmarks.proposal import Proposal

NEAR = 0.05  # spans from the truth within which a landmark counts as right
CUES = 5


@dataclass(frozen=True)
class Calibration:
    object_weights: Floats  # slope and intercept, on a proposal's evidence
    sure: float  # evidence at which looking further does not pay
    point_weights: Floats  # (CUES,)
    point_biases: Floats  # (landmarks,)
    usual: Floats  # (landmarks, CUES), the cues of a landmark that is right

    def __post_init__(self) -> None:
        require_shape("object_weights", self.object_weights, 2)
        require_shape("point_weights", self.point_weights, CUES)
        require_shape("usual", self.usual, None, CUES)
        require_shape("point_biases", self.point_biases, len(self.usual))
        require_range("sure", self.sure, -1e9, 1e9)

    def of_object(self, proposal: Proposal) -> float:
        return float(expit(self.object_weights[0] * proposal.evidence + self.object_weights[1]))

    def of_points(self, cues: Floats) -> Floats:
        return expit(_relative(cues, self.usual) @ self.point_weights + self.point_biases)


def cues_of(proposal: Proposal, signs: Floats) -> Floats:
    """(landmarks, CUES): what is known of each finished landmark. More is better."""
    return np.column_stack([np.full(len(signs), proposal.evidence), proposal.point_evidence, signs])


def calibrate(true: Floats, false: Floats, cues: Floats, right: Mask, marked: Mask) -> Calibration:
    """Fit to the evidence of true and false objects, and to the (n, landmarks, CUES) held-out cues."""
    # A few images show less than the world will: real objects can be half hidden, and false ones stronger.
    faint = np.outer(true - np.median(false), [0.4, 0.55, 0.7, 0.85, 1, 1, 1, 1]).ravel() + np.median(false)
    strong = (false[:, None] + abs(np.median(false)) * np.array([0, 0, 0.15, 0.3, 0.45])).ravel()
    evidence = np.concatenate([faint, strong])
    is_true = np.arange(len(evidence)) < len(faint)
    centre, spread = evidence.mean(), evidence.std() + 1e-6
    shares = np.where(is_true, 50 / len(faint), 50 / len(strong))
    (slope,), (bias,) = _logistic(
        ((evidence - centre) / spread)[:, None, None], is_true[:, None], shares[:, None], 0.01
    )
    object_weights = np.array([slope / spread, bias - slope * centre / spread])
    certain = (4.0 - object_weights[1]) / max(object_weights[0], 1e-6)

    usual = np.ma.median(
        np.ma.array(cues, mask=np.repeat(~(right & marked)[..., None], CUES, -1)), axis=0
    ).filled(0)
    weights, biases = _logistic(_relative(cues, usual), right, marked.astype(float), 0.3)
    return Calibration(object_weights, float(max(certain, 0.75 * np.median(true))), weights, biases, usual)


def _relative(cues: Floats, usual: Floats) -> Floats:
    """Cues as a shortfall from what is usual for that landmark."""
    return np.minimum((cues - usual) / (np.abs(usual) + np.abs(usual).mean(axis=0) + 1e-6), 0.1) * 2


def _logistic(cues: Floats, outcomes: Mask, shares: Floats, penalty: float) -> tuple[Floats, Floats]:
    """Weights of at least 0 on (n, columns, cues), and a bias for each column that is drawn to their mean."""
    count, signs = cues.shape[-1], np.where(outcomes, 1.0, -1.0)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        weights, biases = parameters[:count], parameters[count:]
        margins = signs * (cues @ weights + biases)
        pull, apart = -signs * shares * expit(-margins), biases - biases.mean()
        cost = -(shares * log_expit(margins)).sum() + (penalty * weights @ weights + apart @ apart) / 2
        slopes = np.tensordot(pull, cues, 2) + penalty * weights, pull.sum(axis=0) + apart + 0.01 * biases
        return cost + 0.005 * biases @ biases, np.concatenate(slopes)

    bounds = [(0.0, None)] * count + [(None, None)] * cues.shape[1]
    fitted = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return fitted[:count], fitted[count:]
