"""The last step of a detect job on videos: which sightings are objects, and which object is which."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from models.arrays import Floats, Mask
from models.detection import DetectOptions, Detector
from store.datasets.videos import VideoRecord
from store.jobs.roster import SURE, Roster
from store.jobs.tracks import Sightings, Tracks

if TYPE_CHECKING:
    from models.tracking.who import Who

_CONTINUES = 0.5  # spans that an object moves, at most, from a stretch's last frame to the next one's first
_MOST_CROSSINGS = 1000


def finish_tracking(job: Path, model: Detector, options: DetectOptions) -> dict[str, Any]:
    """The job's result."""
    videos = [_join(tracks, model, options) for tracks in Tracks.of_job(job).values()]
    return {total: sum(each[total] for each in videos) for total in ("frames", "found", "unreadable")} | {
        "videos": videos,
        "warnings": [warning for each in videos for warning in each["warnings"]],
    }


def _join(tracks: Tracks, model: Detector, options: DetectOptions) -> dict[str, Any]:
    from models.landmarks.model import LandmarkModel
    from models.tracking.pieces import Pieces
    from models.tracking.who import identify

    record, pieces = tracks.video.record, Pieces()
    places, read, crowded = [], [], []
    for chunk, bests in zip(tracks.chunks, _best_of_runs(tracks), strict=True):
        (sightings, readable), looks = chunk.load(), chunk.looks()
        real = np.array([bests[run] >= options.min_confidence for run in sightings["run"].tolist()], bool)
        real &= (tracked := sightings["run"] >= 0)
        real[real] = ~_repeats(sightings[real])
        sure = sightings["confidence"] >= max(options.min_confidence, DetectOptions.min_confidence)
        crowded += sightings["frame"][sure & ~tracked].tolist()
        places.append(np.full(len(real), -1, np.int32))
        places[-1][real] = pieces.add(_moments(sightings[real]), looks[real])
        read.append(readable)
    named = model.individuals if isinstance(model, LandmarkModel) else None
    who = identify(pieces, options.max_objects, named, open_ended=options.max_objects == model.most_objects)
    numbers, counts = np.append(who.tracks, 0).astype(np.int32), np.zeros(record.frames, int)
    for chunk, place in zip(tracks.chunks, places, strict=True):
        chunk.write_tracks(numbers[place])
        np.add.at(counts, chunk.load()[0]["frame"], numbers[place] > 0)
    Roster(names=who.names, crossings=who.crossings[:_MOST_CROSSINGS], leaps=who.leaps).write(tracks)
    unread = ~np.concatenate(read)
    damage = [*filter(None, [record.warning]), *_damage(record.name, unread)]
    return {
        "video": record.name,
        "frames": record.frames,
        "found": int((counts > 0).sum()),
        "frames_by_count": np.bincount(counts[~unread]).tolist(),
        "tracks": len(who.names),
        "individuals": [name or None for name, _ in who.names],
        "unreadable": int(unread.sum()),
        "damaged": bool(damage),
        "warnings": [*damage, *_doubts(record, who, sorted(set(crowded)), options.max_objects, bool(named))],
    }


def _repeats(sightings: Sightings) -> Mask:
    """Those that have most of their points where a surer one of their frame has: one object, found twice."""
    order = np.lexsort((-sightings["confidence"], sightings["frame"]))
    ranked, repeats = sightings[order], np.zeros(len(order), bool)
    for lag in range(1, np.unique(ranked["frame"], return_counts=True)[1].max(initial=0)):
        gaps = np.median(np.linalg.norm(ranked["points"][lag:] - ranked["points"][:-lag], axis=2), axis=1)
        together = ranked["frame"][lag:] == ranked["frame"][:-lag]
        repeats[order[lag:]] |= together & (gaps < 0.08 * ranked["box"][lag:, 2:4].max(axis=1))
    return repeats


def _moments(sightings: Sightings) -> Any:
    from models.tracking.pieces import MOMENT

    moments = np.zeros(len(sightings), MOMENT)
    moments["frame"], moments["centre"] = sightings["frame"], sightings["points"].mean(axis=1) @ [1, 1j]
    moments["span"] = sightings["box"][:, 2:4].max(axis=1).clip(1)
    moments["heading"] = np.radians(sightings["box"][:, 4] + 180 * sightings["mirrored"])
    return moments


def _doubts(video: VideoRecord, who: "Who", crowded: list[int], most: int, named: bool) -> Iterator[str]:
    """What may make a track hold more than one animal, or bear the wrong name."""
    if len(crowded) > video.frames / 3000:  # a few in an hour are false finds
        yield (
            f"{video.name} holds more objects than the {most} tracked, as in frame {_listed(crowded)}. "
            "A track may pass from one to another. Raise max_objects to their number."
        )
    if leaps := sorted({frame for frame, _ in who.leaps}):
        yield f"In {video.name}, a track leaps by more than its object's length at frame {_listed(leaps)}."
    if unsure := sorted({each.frame for each in who.crossings if each.confidence < SURE}):
        yield f"In {video.name}, two tracks may have changed places at frame {_listed(unsure)}."
    for track, (name, confidence) in enumerate(who.names, 1):
        if named and confidence < SURE:
            guess = (
                f"may not be {name}" if name else "has no name: it matches no named individual that is left"
            )
            yield f"In {video.name}, track {track} {guess}."


def _listed(items: Sequence[object]) -> str:
    return ", ".join(map(str, items[:5])) + " and more" * (len(items) > 5)


def _best_of_runs(tracks: Tracks) -> list[dict[int, float]]:
    """For each chunk, the highest confidence that each run reaches, there or in a chunk next to it."""
    bests: list[dict[int, float]] = []
    links: list[list[tuple[int, int]]] = []  # between runs of the chunk before and of this one
    leaving = None
    for chunk in tracks.chunks:
        sightings, _ = chunk.load()
        ranked = sightings[np.argsort(sightings["confidence"])]
        bests.append(dict(zip(ranked["run"].tolist(), ranked["confidence"].tolist(), strict=True)))
        sightings = sightings[sightings["run"] >= 0]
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
    listed = _listed([f"{start} to {stop - 1}" for start, stop in edges])
    return [f"{name} is damaged. These frames could not be read: {listed}."] if listed else []
