"""What the pose network's maps mean, and how objects' poses are read from them."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax

from models.arrays import Floats
from models.geometry.transforms import FLIP, similarity

POSE_STRIDE = 8
POSE_SPAN = 56  # pixels of an object whose log size is 0
TURNS = 12  # rotations that the pose network tells apart, in each hand
# The pose network's maps. Those that follow are of landmarks, and only help it to learn.
CENTRE, LOG_SIZE, POSES = 0, 1, slice(2, 2 + 2 * TURNS)
POSE_MAPS = POSES.stop
MOST_PEAKS = 1000


@dataclass(frozen=True)
class PoseEstimate:
    strength: float  # about the expected number of objects here
    poses: Floats  # (n, 3, 3), likeliest first
    chances: Floats  # (n,)


def read_poses(maps: Floats, to_image: Floats, least: float) -> list[PoseEstimate]:
    """The peaks of (maps, rows, columns) whose strength is over `least`, and always one. Strongest first.

    `to_image` leads from the pixels that the network saw.
    """
    density = np.exp(maps[CENTRE].clip(-30, 3))
    strengths = cv2.blur(density, (3, 3), borderType=cv2.BORDER_CONSTANT) * 9
    smooth = strengths + 2 * density
    is_peak = (smooth == cv2.dilate(smooth, np.ones((3, 3)))) & (strengths >= least)
    is_peak[:, 1:] &= ~is_peak[:, :-1]  # an object midway between two cells makes them equal
    is_peak[1:] &= ~is_peak[:-1]
    is_peak.flat[smooth.argmax()] = True
    estimates = []
    for row, column in np.argwhere(is_peak)[np.argsort(-strengths[is_peak])[:MOST_PEAKS]]:
        rows, columns = np.mgrid[
            max(row - 1, 0) : min(row + 2, len(density)),
            max(column - 1, 0) : min(column + 2, density.shape[1]),
        ]
        weights = density[rows, columns].ravel() / density[rows, columns].sum()
        centre = POSE_STRIDE * weights @ np.column_stack([columns.ravel(), rows.ravel()])
        read = maps[:POSE_MAPS, rows.ravel(), columns.ravel()] @ weights
        turns, chances = _likely_turns(softmax(read[POSES]).reshape(2, TURNS))
        place = to_image @ similarity(POSE_SPAN * np.exp(read[LOG_SIZE].clip(-1.2, 1.2)), 0, centre)
        estimates.append(PoseEstimate(float(strengths[row, column]), place @ turns, chances))
    return estimates


def _likely_turns(chances: Floats) -> tuple[Floats, Floats]:
    """The modes of (hands, TURNS) chances as (n, 3, 3) transforms, and the chance of each."""
    before, after = np.roll(chances, 1, axis=1), np.roll(chances, -1, axis=1)
    masses = before + chances + after
    degrees = (np.arange(TURNS) + (after - before) / (masses + 1e-12)) * 360 / TURNS
    is_mode = (chances >= before) & (chances >= after)
    order = np.argsort(-masses[is_mode])
    turns = [
        similarity(1, degrees[hand, n]) @ (FLIP if hand else np.eye(3))
        for hand, n in np.argwhere(is_mode)[order]
    ]
    return np.array(turns), masses[is_mode][order]
