"""Turning evidence into probabilities, by logistic regression on what held-out images showed."""

from dataclasses import dataclass

import numpy as np
import scipy  # its optimisers load on first use, and serving needs none
from scipy.special import expit, logit

from models.arrays import Floats, Mask, require_range, require_shape
from models.landmarks.proposal import Proposal
from models.learning.logistic import fit_logistic

NEAR = 0.05  # spans from the truth within which a landmark counts as right
CUES = 6
OWN_CUE = 1  # the locator's evidence for the landmark
LEAST_SPREAD = 0.05  # of a cue, since the next images will vary more than a few from one camera
COVER_SHARE = 0.4  # what a covered object counts for, since most that are met in use are not


@dataclass(frozen=True)
class Calibration:
    object_weights: Floats  # slope and intercept, on a proposal's evidence
    sure: float  # evidence at which looking further does not pay
    point_weights: Floats  # (CUES,), on each cue's shortfall
    point_biases: Floats  # (landmarks,)
    usual: Floats  # (landmarks, CUES), the cues of a landmark that is right
    spread: Floats  # likewise, how much they vary
    own_weight: float = 0.0  # on the log odds of the locator's evidence for the landmark

    def __post_init__(self) -> None:
        require_shape("object_weights", self.object_weights, 2)
        require_shape("point_weights", self.point_weights, CUES)
        require_shape("usual", self.usual, None, CUES)
        require_shape("spread", self.spread, *self.usual.shape)
        require_range("spread", self.spread, 1e-9, 1e9)
        require_shape("point_biases", self.point_biases, len(self.usual))
        require_range("sure", self.sure, -1e9, 1e9)

    def of_object(self, proposal: Proposal) -> float:
        """The probability that a proposal is a true object."""
        return float(expit(self.object_weights[0] * proposal.evidence + self.object_weights[1]))

    def of_points(self, cues: Floats) -> Floats:
        """From (..., landmarks, CUES), the probability that each landmark is within NEAR of the truth."""
        return expit(
            self.shortfalls(cues) @ self.point_weights + self.own_weight * _own(cues) + self.point_biases
        )

    def shortfalls(self, cues: Floats) -> Floats:
        """(..., landmarks, CUES) cues as how far they fall below what is usual, in units of their spread."""
        return _shortfalls(cues, self.usual, self.spread)


def cues_of(proposal: Proposal, signs: Floats) -> Floats:
    """(landmarks, CUES): what is known of each finished landmark. More is better."""
    return np.column_stack([np.full(len(signs), proposal.evidence), proposal.point_evidence, signs])


@dataclass(frozen=True)
class ObjectTrials:
    """The evidence of answers on pictures that a model has not seen."""

    found: Floats  # right answers on images as they are
    lost: Floats  # wrong ones
    covered: Floats  # right answers on objects that were partly covered
    chance: Floats  # the best places where there is no object


def calibrate(
    objects: ObjectTrials, cues: Floats, right: Mask, marked: Mask, plain: Mask, credit: float = 0
) -> Calibration:
    """Fit to the evidence for objects, and to the (n, landmarks, CUES) cues of n trials.

    `right` and `marked` are (n, landmarks). `plain` is (n,): true for an object as its image shows it, and
    false for one that was covered, or for a picture of nothing. Where the locator's evidence is a chance
    already, `credit` is the number of plain trials that it is worth.
    """
    object_weights = _object_weights(objects)
    certain = (4.0 - object_weights[1]) / max(object_weights[0], 1e-6)

    sound = np.ma.array(cues, mask=np.repeat(~(right & marked)[..., None], CUES, -1))
    medians = np.ma.median(sound, axis=0)
    deviations = np.ma.median(abs(sound - medians), axis=0)
    # A landmark that no trial got right, such as one that is mostly hidden, is taken to be like the others.
    usual, spread = (
        np.where(np.ma.getmaskarray(each), each.mean(axis=0).filled(0), each.filled(0))
        for each in (medians, deviations)
    )
    spread += spread.mean(axis=0) + LEAST_SPREAD * np.abs(usual).mean(axis=0) + 1e-6
    inputs = np.concatenate([_shortfalls(cues, usual, spread), _own(cues)[..., None]], axis=-1)
    weights, biases = fit_logistic(inputs, right, marked * np.where(plain, 1, COVER_SHARE)[:, None], 3)
    # Covers teach what a wrong landmark looks like, but make it too common: plain images set the level.
    # A heat map is trained to be wider than its errors, so its own account is taken as too modest.
    own, count = expit(2 * _own(cues[plain]) + 0.5), plain.sum()
    hits = (count * right[plain] + credit * own) / (count + credit)
    level = _level((inputs @ weights + biases)[marked & plain[:, None]], hits[marked[plain]])
    sure = float(max(certain, 0.75 * np.median([*objects.found, *objects.lost])))
    return Calibration(
        object_weights, sure, weights[:CUES], biases + level, usual, spread, float(weights[CUES])
    )


def _level(odds: Floats, hits: Floats) -> float:
    """What to add to the (n,) log odds, for as many to be expected right as the (n,) `hits` add up to."""
    slack = 0.1  # keeps it finite where all were right
    reach = len(odds) / slack + 1

    def excess(level: float) -> float:
        return float((expit(odds + level) - hits).sum() + slack * level)

    return float(scipy.optimize.brentq(excess, -reach, reach))


def _object_weights(trials: ObjectTrials) -> Floats:
    """Slope and intercept, for images that hold an object as often as not."""
    groups, plain = (
        (trials.found, trials.covered, trials.lost, trials.chance),
        len(trials.found) + len(trials.lost),
    )
    evidence, counts = np.concatenate(groups), np.array([len(group) for group in groups])
    is_true = np.repeat([True, True, False, False], counts)
    balance = 50 * np.repeat(
        [1, COVER_SHARE, 1, 1] / np.maximum([plain, counts[1], plain, counts[3]], 1), counts
    )
    centre = np.average(evidence, weights=balance)
    scale = np.sqrt(np.average((evidence - centre) ** 2, weights=balance)) + 1e-6
    inputs = ((evidence - centre) / scale)[:, None, None]
    (slope,), (bias,) = fit_logistic(inputs, is_true[:, None], balance[:, None], 0.05)
    return np.array([slope / scale, bias - slope * centre / scale])


def _shortfalls(cues: Floats, usual: Floats, spread: Floats) -> Floats:
    return np.minimum((cues - usual) / spread, 0)


def _own(cues: Floats) -> Floats:
    return logit(cues[..., OWN_CUE].clip(0.02, 0.98))
