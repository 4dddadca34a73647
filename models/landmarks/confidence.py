"""Turning evidence into probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from models.arrays import Floats, Mask, require_range, require_shape
from models.landmarks.proposal import Proposal

NEAR = 0.05  # spans from the truth within which a landmark counts as right
CUES = 6
LEAST_SPREAD = 0.05  # of a cue, since the next images will vary more than a few from one camera


@dataclass(frozen=True)
class Calibration:
    object_weights: Floats  # slope and intercept, on a proposal's evidence
    sure: float  # evidence at which looking further does not pay
    point_weights: Floats  # (CUES,)
    point_biases: Floats  # (landmarks,)
    usual: Floats  # (landmarks, CUES), the cues of a landmark that is right
    spread: Floats  # likewise, how much they vary

    def __post_init__(self) -> None:
        require_shape("object_weights", self.object_weights, 2)
        require_shape("point_weights", self.point_weights, CUES)
        require_shape("usual", self.usual, None, CUES)
        require_shape("spread", self.spread, *self.usual.shape)
        require_range("spread", self.spread, 1e-9, 1e9)
        require_shape("point_biases", self.point_biases, len(self.usual))
        require_range("sure", self.sure, -1e9, 1e9)

    def of_object(self, proposal: Proposal) -> float:
        return float(expit(self.object_weights[0] * proposal.evidence + self.object_weights[1]))

    def of_points(self, cues: Floats) -> Floats:
        return expit(_relative(cues, self.usual, self.spread) @ self.point_weights + self.point_biases)


def cues_of(proposal: Proposal, signs: Floats) -> Floats:
    """(landmarks, CUES): what is known of each finished landmark. More is better."""
    return np.column_stack([np.full(len(signs), proposal.evidence), proposal.point_evidence, signs])


def calibrate(true: Floats, false: Floats, cues: Floats, right: Mask, shares: Floats) -> Calibration:
    """Fit to the evidence of true and false objects, and to the (n, landmarks, CUES) held-out cues.

    `shares` says how much each of those landmarks counts: 0 if it has no label.
    """
    # A few images show less than the world will: real objects can be half hidden, and false ones stronger.
    faint = np.outer(true - np.median(false), [0.4, 0.55, 0.7, 0.85, 1, 1, 1, 1]).ravel() + np.median(false)
    strong = (false[:, None] + abs(np.median(false)) * np.array([0, 0, 0.15, 0.3, 0.45])).ravel()
    evidence = np.concatenate([faint, strong])
    is_true = np.arange(len(evidence)) < len(faint)
    centre, scale = evidence.mean(), evidence.std() + 1e-6
    balance = np.where(is_true, 50 / len(faint), 50 / len(strong))
    (slope,), (bias,) = _logistic(
        ((evidence - centre) / scale)[:, None, None], is_true[:, None], balance[:, None], 0.01
    )
    object_weights = np.array([slope / scale, bias - slope * centre / scale])
    certain = (4.0 - object_weights[1]) / max(object_weights[0], 1e-6)

    sound = np.ma.array(cues, mask=np.repeat(~(right & (shares > 0))[..., None], CUES, -1))
    usual = np.ma.median(sound, axis=0).filled(0)
    spread = np.ma.median(abs(sound - usual), axis=0).filled(0)
    spread += spread.mean(axis=0) + LEAST_SPREAD * np.abs(usual).mean(axis=0) + 1e-6
    weights, biases = _logistic(_relative(cues, usual, spread), right, shares, 0.3)
    sure = float(max(certain, 0.75 * np.median(true)))
    return Calibration(object_weights, sure, weights, biases, usual, spread)


def _relative(cues: Floats, usual: Floats, spread: Floats) -> Floats:
    """Cues as a shortfall from what is usual for that landmark, in units of their spread."""
    return np.minimum((cues - usual) / spread, 0)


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
