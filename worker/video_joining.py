"""The last step of a detect job on videos: which sightings are objects, and which object is which."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from models.arrays import Floats, Mask
from models.detection import DetectOptions
from store.jobs.tracks import Sightings, Tracks, as_detection

_CONTINUES = 0.5  # spans that an object moves, at most, from a stretch's last frame to the next one's first
_MOST_DAMAGES_LISTED = 5


def finish_tracking(job: Path, options: DetectOptions) -> dict[str, Any]:
    """The job's result."""
    videos = [_join(tracks, options) for tracks in Tracks.of_job(job).values()]
    return {total: sum(each[total] for each in videos) for total in ("frames", "found", "unreadable")} | {
        "videos": videos,
        "warnings": [warning for each in videos for warning in each["warnings"]],
    }


def _join(tracks: Tracks, options: DetectOptions) -> dict[str, Any]:
    from models.tracking.following import placement_of
    from models.tracking.hindsight import builds_of
    from models.tracking.identities import Identities

    identities, found, read = Identities(options.max_objects), 0, []
    for chunk, bests in zip(tracks.chunks, _best_of_runs(tracks), strict=True):
        sightings, readable = chunk.load()
        real = np.array([bests[run] >= options.min_confidence for run in sightings["run"].tolist()], bool)
        real &= sightings["run"] >= 0
        numbers = real.astype(np.int32)
        if options.max_objects > 1:
            frames: list[list[Any]] = [[] for _ in chunk.frames]
            for each in sightings[real]:
                frames[each["frame"] - chunk.frames.start].append(placement_of(as_detection(each)))
            assigned = map(identities.assign, frames, builds_of(frames))
            numbers[real] = [track.number for frame in assigned for track in frame]
        chunk.write_tracks(numbers)
        found += len(np.unique(sightings["frame"][real]))
        read.append(readable)
    record, unread = tracks.video.record, ~np.concatenate(read)
    return {
        "video": record.name,
        "frames": record.frames,
        "found": found,
        "tracks": tracks.count if found else 0,
        "unreadable": int(unread.sum()),
        "warnings": [*filter(None, [record.warning]), *_damage(record.name, unread)],
    }


def _best_of_runs(tracks: Tracks) -> list[dict[int, float]]:
    """For each chunk, the highest confidence that each run reaches, there or in a chunk next to it."""
    bests: list[dict[int, float]] = []
    links: list[list[tuple[int, int]]] = []  # between runs of the chunk before and of this one
    leaving = None
    for chunk in tracks.chunks:
        sightings, _ = chunk.load()
        ranked = sightings[np.argsort(sightings["confidence"])]
        bests.append(dict(zip(ranked["run"].tolist(), ranked["confidence"].tolist(), strict=True)))
        arriving = sightings[sightings["frame"] == chunk.frames.start]
        links.append([] if leaving is None else list(_continuing(leaving, arriving)))
        leaving = sightings[sightings["frame"] == chunk.frames.stop - 1]
    joined = [dict(each) for each in bests]
    for index, pairs in enumerate(links):
        for old, new in pairs:
            joined[index - 1][old] = max(joined[index - 1][old], bests[index][new])
            joined[index][new] = max(joined[index][new], bests[index - 1][old])
    return joined


def _continuing(leaving: Sightings, arriving: Sightings) -> Iterator[tuple[int, int]]:
    distances: Floats = np.linalg.norm(leaving["box"][:, None, :2] - arriving["box"][:, :2], axis=2)
    old, new = np.nonzero(distances < _CONTINUES * arriving["box"][:, 2:4].max(axis=1))
    return zip(leaving["run"][old].tolist(), arriving["run"][new].tolist(), strict=True)


def _damage(name: str, unread: Mask) -> list[str]:
    edges = np.flatnonzero(np.diff(unread, prepend=False, append=False)).reshape(-1, 2)
    listed = ", ".join(f"{start} to {stop - 1}" for start, stop in edges[:_MOST_DAMAGES_LISTED])
    more = " and more" * (len(edges) > _MOST_DAMAGES_LISTED)
    return [f"{name} is damaged. These frames could not be read: {listed}{more}."] if listed else []
