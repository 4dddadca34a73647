"""How sure a model was through a video, and the moments to check first."""

import numpy as np

from models.arrays import Floats, Indices
from store.results.video_tracks import VideoTracks


def frame_confidences(tracks: VideoTracks) -> Floats:
    """(frames,) the least sure object's confidence times its visible points' mean.

    0 in a frame with no object, or fewer than most frames have; 1 in a corrected or unreadable one, where
    there is nothing to check.
    """
    confidences, counts, settled = [], [], []
    for frames in tracks:
        table = frames.sightings
        points = (table["point_confidences"] * table["visible"]).sum(axis=2) / table["visible"].sum(
            axis=2
        ).clip(1)
        confidences.append(np.min(table["confidence"] * points, axis=1, where=frames.present, initial=1))
        counts.append(frames.present.sum(axis=1))
        settled.append(frames.corrected | ~frames.read)
    count = np.concatenate(counts)
    return np.where(
        np.concatenate(settled), 1, np.concatenate(confidences) * (count >= max(1, np.median(count)))
    )


def worst_moments(confidences: Floats, apart: int, count: int) -> Indices:
    """The frames at the bottom of the deepest dips, worst first and at least `apart` from each other."""
    from scipy.signal import find_peaks

    dips = find_peaks(np.pad(1 - confidences, 1), distance=max(1, apart))[0] - 1
    return dips[np.argsort(confidences[dips], kind="stable")][:count]
