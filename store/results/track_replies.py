"""Tracked objects as users see them."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from models.detection import Detection
from store.jobs.tracks import Frames, Status
from store.replies import TIME_DIGITS, FoundObject, found_object


class TrackedObject(FoundObject):
    track: int = Field(description="From 1. The same object keeps it from frame to frame.")


class FrameResult(BaseModel):
    frame: int = Field(description="From 0.")
    time: float = Field(description="Seconds since frame 0.")
    status: Status
    objects: list[TrackedObject]


def tracked_object(track: int, detection: Detection, names: Sequence[str]) -> TrackedObject:
    return TrackedObject.model_construct(track=track, **dict(found_object(detection, names)))


def frame_results(frames: Frames, names: Sequence[str]) -> list[FrameResult]:
    return [
        FrameResult(
            frame=frames.start + index,
            time=time,
            status=frames.status(index),
            objects=[tracked_object(track, found, names) for track, found in frames.objects(index)],
        )
        for index, time in enumerate(frames.times.round(TIME_DIGITS).tolist())
    ]
