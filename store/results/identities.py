"""Who is who in a tracked video: its tracks' names and extents, what is in doubt, and changing it."""

from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from models.arrays import Indices
from runtime.errors import Conflict, Invalid, NotFound
from store.files import locked, move_into_place
from store.jobs.roster import SURE, Roster
from store.jobs.track_edits import Edit, Exchange, Naming, TrackEdits
from store.jobs.tracks import Tracks
from store.replies import CONFIDENCE_DIGITS, TIME_DIGITS
from store.results.video_tracks import VideoTracks


class TrackFacts(BaseModel):
    track: int
    individual: str | None
    confidence: float | None = Field(description="That the name is right. 1 for one that was given by hand.")
    frames: int
    first_frame: int
    last_frame: int


class Doubt(BaseModel):
    kind: Literal["crossing", "leap", "label"] = Field(
        description="`label`: a label of that frame lies on one of the tracks, and has the other's name."
    )
    frame: int = Field(description="The first that would be wrong.")
    time: float
    tracks: list[int] = Field(description="Two that may have changed places, or one that leaps.")
    confidence: float | None = Field(description="That a crossing is right as it is.")


class Identities(BaseModel):
    tracks: list[TrackFacts]
    doubts: list[Doubt] = Field(
        description="The most doubtful first. Those that an edit has settled are gone."
    )
    edits: list[Edit] = Field(description="The oldest first.")
    revision: int


def identities_of(video: VideoTracks, most_doubts: int = 50) -> Identities:
    names, edits = video.names, video.tracks.edits
    facts = []
    for track, frames in _frames_by_track(video.tracks).items():
        name, confidence = names.get(track, ("", 0.0))
        facts.append(
            TrackFacts(
                track=track,
                individual=name or None,
                confidence=round(confidence, CONFIDENCE_DIGITS) if name else None,
                frames=len(frames),
                first_frame=frames[0],
                last_frame=frames[-1],
            )
        )
    return Identities(
        tracks=facts, doubts=_doubts(video)[:most_doubts], edits=edits.edits, revision=edits.revision
    )


def change_identities(video: VideoTracks, edit: Edit | None, revision: int | None) -> VideoTracks:
    """Make an edit, or with None undo the last. `revision` is the one that the user saw."""
    chunk = video.tracks.chunks[0]
    with locked(chunk.path("edits.lock")):
        video = _afresh(video)
        old = video.tracks.edits
        if revision not in (None, old.revision):
            raise Conflict(
                "These tracks were changed elsewhere. Look at them again first.", code="stale_tracks"
            )
        if edit:
            _check(video, edit)
        elif not old.edits:
            raise Conflict("These tracks are as the job made them.", code="nothing_to_undo")
        new = TrackEdits(edits=[*old.edits, edit] if edit else old.edits[:-1], revision=old.revision + 1)
        new.count = max(_frames_by_track(video.tracks, new), default=1)
        (draft := chunk.path("draft.edits")).write_text(new.model_dump_json(), "utf-8")
        move_into_place(draft, chunk.path("edits.json"))
        return _afresh(video)


def _afresh(video: VideoTracks) -> VideoTracks:
    return replace(video, tracks=replace(video.tracks))


def _check(video: VideoTracks, edit: Edit) -> None:
    frames = _frames_by_track(video.tracks)
    asked = [edit.track] if isinstance(edit, Naming) else edit.tracks
    # An exchange with the next free number cuts a track in two.
    known = range(1, max(frames, default=0) + 2) if isinstance(edit, Exchange) else frames
    if unknown := [track for track in asked if track not in known]:
        raise NotFound(f"{video.record.name} has no track {unknown[0]}.", code="unknown_track")
    if isinstance(edit, Naming):
        for track, (name, _) in video.names.items():
            if name and name == edit.individual and track != edit.track and track in frames:
                raise Conflict(
                    f"Track {track} is {name} already. Take its name away first, or if the two are one "
                    "animal, join them.",
                    code="name_taken",
                )
    elif asked[0] == asked[1]:
        raise Invalid("Give two different tracks.", code="invalid_request")
    elif isinstance(edit, Exchange):
        if not any(frames[track][-1] >= edit.frame for track in asked if track in frames):
            raise Invalid(f"Neither track is seen from frame {edit.frame} on.", code="unknown_frame")
    elif len(shared := np.intersect1d(frames[asked[0]], frames[asked[1]])):
        raise Conflict(
            f"Tracks {asked[0]} and {asked[1]} are both seen in frame {shared[0]}, so they cannot be one. "
            "Exchange them from a frame on instead.",
            code="tracks_overlap",
        )


def _frames_by_track(tracks: Tracks, edits: TrackEdits | None = None) -> dict[int, Indices]:
    frames = np.concatenate([chunk.load()[0]["frame"].copy() for chunk in tracks.chunks])
    numbers = (edits or tracks.edits).renumbered(frames, np.concatenate([c.tracks() for c in tracks.chunks]))
    return {track: frames[numbers == track] for track in np.unique(numbers[numbers > 0]).tolist()}


def _doubts(video: VideoTracks) -> list[Doubt]:
    roster, edits = Roster.read(video.tracks), video.tracks.edits
    exchanges = [each for each in edits.edits if isinstance(each, Exchange)]
    listed = [(frame, (track,), None) for frame, track in roster.leaps]
    doubts = []
    for frame, old, confidence in [*roster.crossings, *listed]:
        now = sorted(set(edits.renumbered(np.array(frame), np.array(old)).tolist()))
        near = (each for each in exchanges if abs(each.frame - frame) <= video.record.rate / 2)
        if len(now) == len(old) and not any({*now} <= {*each.tracks} for each in near):
            doubts.append(
                Doubt(
                    kind="leap" if confidence is None else "crossing",
                    frame=frame,
                    time=_time_of(video, frame),
                    tracks=now,
                    confidence=confidence and round(confidence, CONFIDENCE_DIGITS),
                )
            )
    at_odds = [
        Doubt(kind="label", frame=frame, time=_time_of(video, frame), tracks=sorted(tracks), confidence=None)
        for frame, tracks in video.labels_at_odds.items()
    ]
    return at_odds + sorted(doubts, key=lambda each: SURE if each.confidence is None else each.confidence)


def _time_of(video: VideoTracks, frame: int) -> float:
    return round(float(video.tracks.video.file.timeline.times(np.array([frame]))[0]), TIME_DIGITS)
