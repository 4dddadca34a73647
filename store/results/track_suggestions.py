"""The frames of a tracked video that are worth marking next."""

import numpy as np
from pydantic import BaseModel, Field

from models.tracking.suggestions import Reason, Suggester
from store.replies import TIME_DIGITS
from store.results.columns import pick
from store.results.track_confidence import frame_confidences
from store.results.video_tracks import VideoTracks


class SuggestedFrame(BaseModel):
    frame: int
    time: float
    reason: Reason = Field(
        description="`new_pose`: unlike any in the set's labels. `disagreement`: a point lies far from where "
        "the frames around it have it. `unsure`: the confidence is low, or an object is missing."
    )


def suggested_frames(video: VideoTracks, count: int) -> list[SuggestedFrame]:
    """The most useful first. Frames that have labels, and their neighbours, are passed over."""
    columns, record = video.resolution.columns, video.record
    records = video.resolution.dataset.records(annotated=True)
    marked = [pick(each.objects, [c.in_set for c in columns]) for each in records[:: 1 + len(records) // 500]]
    window = max(1, round(record.rate / 2), record.frames // 2000)
    suggester = Suggester(np.concatenate([np.zeros((0, len(columns), 2)), *marked]), window)
    confidences = frame_confidences(video)
    for frames in video:
        own = confidences[frames.start :][: len(frames.times)]
        suggester.add(frames.start, frames.sightings["points"].astype(float), frames.present, own)
    chosen = suggester.choose(count, video.labels)
    times = video.tracks.video.file.timeline.times(np.array([each.frame for each in chosen], int))
    return [
        SuggestedFrame(frame=each.frame, time=time, reason=each.reason)
        for each, time in zip(chosen, times.round(TIME_DIGITS).tolist(), strict=True)
    ]
