"""Tracked objects as users see them."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from models.detection import Detection
from store.jobs.tracks import Status
from store.replies import TIME_DIGITS, FoundObject, found_object
from store.results.measured_replies import add_measurements
from store.results.video_tracks import VideoTracks


class TrackedObject(FoundObject):
    track: int = Field(description="From 1. The same object keeps it from frame to frame.")
    individual: str | None = Field(default=None, description="The track's name, such as `female`.")


class FrameResult(BaseModel):
    frame: int = Field(description="From 0.")
    time: float = Field(description="Seconds since frame 0.")
    status: Status
    objects: list[TrackedObject]


def tracked_object(
    track: int, detection: Detection, names: Sequence[str], individual: str = ""
) -> TrackedObject:
    found = found_object(detection, names)
    return TrackedObject.model_construct(track=track, individual=individual or None, **dict(found))


def frame_results(video: VideoTracks, start: int, stop: int) -> list[FrameResult]:
    frames, measurer = video.frames(start, stop), video.resolution.measurer
    results = [
        FrameResult(
            frame=frames.start + index,
            time=time,
            status=frames.status(index),
            objects=[
                tracked_object(track, found, measurer.names, video.name_of(track))
                for track, found in frames.objects(index)
            ],
        )
        for index, time in enumerate(frames.times.round(TIME_DIGITS).tolist())
    ]
    for result, row in zip(results, video.rows(frames), strict=True) if measurer.plan.measurements else ():
        add_measurements(result.objects, measurer, row)
    return results
