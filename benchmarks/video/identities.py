"""How often tracks follow the right one of several synthetic fish."""

import warnings

import numpy as np
from scipy.optimize import linear_sum_assignment

from models.geometry.transforms import span_of

ON_IT = 0.15  # spans of mean error


def identity_shares(tracked: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """From (frames, tracks or fish, landmarks, 2). Each fish has one track for the whole clip.

    A track is on the fish that its points are nearest to, if they are near.
    """
    with warnings.catch_warnings(action="ignore"):  # a track that is absent has no mean
        errors = np.nanmean(np.linalg.norm(tracked[:, :, None] - truth[:, None], axis=4), axis=3)
    errors = np.nan_to_num(errors / [span_of(points) for points in truth[0]], nan=np.inf)
    on = (errors == errors.min(axis=2, keepdims=True)) & (errors < ON_IT)
    tracks, fish = linear_sum_assignment(on.sum(axis=0), maximize=True)
    right = on[:, tracks, fish].sum(axis=1)
    return {
        "frames_without_a_wrong_number": float(np.mean(right == on.sum(axis=(1, 2)))),
        "of_fish_found": float(right.sum() / on.sum()),
        "of_all_fish": float(right.sum() / np.prod(truth.shape[:2])),
        "frames_with_all_right": float(np.mean(right == truth.shape[1])),
    }
