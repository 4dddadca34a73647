"""Proofread tracks mark every frame of a video. Neighbours teach the same, so training takes a spread."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from store.datasets.dataset import ImageRecord
from store.datasets.frame_names import frame_number, video_of_frame

_NEXT_TO = 2  # frames apart
_LONG = 200  # frames with such a neighbour, in one video: more than anyone marks one by one
_LEARNED, _LEAST = 100, 20  # of those frames in all, and from each video


def repetitive_frames(records: Iterable[ImageRecord]) -> set[str]:
    """The images that training can do without: never a frame that was edited, or that stands apart."""
    by_video: dict[str, dict[int, str]] = defaultdict(dict)
    for record in records:
        if record.origin == "file" and len(record.objects) and (video := video_of_frame(record.name)):
            by_video[video][frame_number(record.name)] = record.name
    steps = [step for step in range(-_NEXT_TO, _NEXT_TO + 1) if step]
    runs = [
        [frames[number] for number in sorted(frames) if any(number + step in frames for step in steps)]
        for frames in by_video.values()
    ]
    runs = [run for run in runs if len(run) > _LONG]
    spare = set()
    for run in runs:
        places = np.linspace(0, len(run) - 1, max(_LEAST, _LEARNED // len(runs))).round().astype(int)
        spare |= set(run) - {run[place] for place in places}
    return spare
