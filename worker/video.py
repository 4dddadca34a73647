"""A detect job on videos: any worker follows the objects through a stretch, and the last step joins them."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from models.detection import DetectOptions, Detector
from models.proportions import better_width, narrowed
from store.datasets.dataset import Dataset
from store.datasets.frame_names import video_of_frame
from store.datasets.videos import Video, find_video, link_videos, list_videos
from store.files import sync
from store.jobs.tracks import PLAN, Chunk, Plan, Stretch, as_sighting, sighting_type
from store.media.frame_pictures import Colour
from store.media.timeline import Timeline

_SHORTEST_STRETCH = 120  # frames. Each starts with a search.
_MOST_STRETCHES = 2000  # of one video
_LONGEST_STRETCH = 1000  # frames, where keyframes allow
_MOST_STRETCHES_TO_A_KEYFRAME = 8  # each of them decodes from there
_FRAMES_SAMPLED = 5


def plan_tracking(dataset: Dataset, asked: Sequence[str] | None, inputs: Path) -> tuple[list[str], int]:
    """Put a job's videos among its inputs. Returns their names, and the number of chunks.

    Unless some are `asked` for, they are all of a set whose images are only frames of videos, and else none.
    """
    if asked is not None:
        videos = [find_video(dataset.folder, name) for name in sorted(set(asked))]
    elif (videos := list_videos(dataset.folder)) and not all(
        video_of_frame(r.name) for r in dataset.records()
    ):
        videos = []
    if not videos:
        return [], 0
    link_videos(videos, inputs)
    stretches = [
        Stretch(video.record.name, start, stop)
        for video in videos
        for start, stop in pairwise(_cuts(video.file.timeline))
    ]
    (inputs / PLAN).write_text(Plan(stretches=stretches).model_dump_json(), "utf-8")
    sync(inputs / PLAN)
    sync((inputs / PLAN).parent)
    return [video.record.name for video in videos], len(stretches)


def run_stretch(job: Path, index: int, model: Detector, options: DetectOptions) -> None:
    """Safe to run again after a crash. It needs no other stretch, so no result depends on the workers."""
    from models.tracking.recording import Recording

    name, start, stop = Plan.read(job).stretches[index]
    video, recording = find_video(job, name), Recording(model, options)
    read = np.zeros(stop - start, bool)
    size = _width_for(model, video), video.record.height
    colour: Colour = "if any" if model.uses_colour else False
    for frame, image in video.file.frames(range(start, stop), colour=colour, size=size):
        read[frame - start] = True
        recording.add(frame, image, last=frame == stop - 1)
    seen, stretch = recording.sightings(), size[0] / video.record.width
    rows = [as_sighting(frame, run, narrowed(found, stretch)) for frame, run, found, *_ in seen]
    table = np.array(rows, sighting_type(len(model.names)))
    looks = np.array([each.look for each in seen], np.float16)
    Chunk(job, index, range(start, stop)).write(model.names, table, read, looks)


def describe_stretch(job: Path, index: int) -> str:
    name, start, stop = Plan.read(job).stretches[index]
    return f"frames {start} to {stop - 1} of {name!r}"


def _width_for(model: Detector, video: Video) -> int:
    """Where pixels are not square. Every stretch judges by the same frames, so all agree."""
    timeline, record = video.file.timeline, video.record
    spread = np.linspace(0, len(timeline), _FRAMES_SAMPLED, endpoint=False).astype(int)
    keys = sorted({timeline.keyframe_before(frame).frame for frame in spread})
    frames = video.file.frames(
        *(range(key, key + 1) for key in keys), colour=model.uses_colour, size=video.size
    )
    return better_width(model, (image for _, image in frames), record.width, record.pixel_aspect)


def _cuts(timeline: Timeline) -> list[int]:
    """At keyframes, so that no frame is decoded twice."""
    total, cuts = len(timeline), [0]
    shortest = max(_SHORTEST_STRETCH, total // _MOST_STRETCHES)
    for key in [*timeline.keyframes[timeline.keyframes[:, 0] < total, 0].tolist(), total]:
        if (length := key - cuts[-1]) >= shortest or key == total:
            pieces = min(-(-length // max(_LONGEST_STRETCH, 2 * shortest)), _MOST_STRETCHES_TO_A_KEYFRAME)
            cuts += np.linspace(cuts[-1], key, pieces + 1)[1:].round().astype(int).tolist()
    return cuts
