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
    # As SciPy's find_peaks, whose import would add a tenth to the time of tracking a short video.
    padded = np.pad(confidences, 1, constant_values=1)
    edges = np.flatnonzero(np.diff(padded))  # of level runs
    falls = padded[edges + 1] < padded[edges]
    dips = ((edges[:-1] + edges[1:] - 1) // 2)[falls[:-1] & ~falls[1:]]
    dips, chosen = dips[np.argsort(confidences[dips], kind="stable")], list[int]()
    while len(dips) and len(chosen) < count:
        chosen.append(dips[0])
        dips = dips[np.abs(dips - dips[0]) >= max(1, apart)]
    return np.array(chosen, int)
