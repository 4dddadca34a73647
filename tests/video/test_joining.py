"""Stretches are tracked apart, and joined into one video's tracks."""

import numpy as np

from models.detection import Box, Detection, DetectOptions
from runtime.settings import Settings
from store.datasets.store import DatasetStore
from store.ingest.upload_commit import add_files
from store.ingest.uploads import UploadOptions
from store.jobs.tracks import Tracks
from tests.video.clips import number_of, numbered_clip
from worker.video import plan_tracking, run_stretch
from worker.video_joining import finish_tracking


class TwoBoxes:
    """A context whose objects pass each other at the cut between stretches. The second is faint after it."""

    names, uses_colour, most_objects = ("root",), False, 1

    def detect(self, image, options):
        frame = number_of(image)
        places = [(3.0 * frame, 0, 0.9), (720 - 3.0 * frame, 30, 0.9 if frame < 118 else 0.3)]
        return [
            Detection(
                confidence, False, Box(x, y, 60, 40, 0), np.array([[x, y]]), np.ones(1), np.ones(1, bool)
            )
            for x, y, confidence in places[:: -1 if frame % 2 else 1]
        ]


def test_numbers_and_faint_objects_carry_across_stretches_in_any_order(tmp_path):
    datasets, job, options = DatasetStore(Settings(data_dir=tmp_path)), tmp_path / "job", DetectOptions(2)
    with numbered_clip(tmp_path / "a.mp4", 200, sc_threshold="0").open("rb") as file:
        add_files(datasets, "set", [("a.mp4", file)], UploadOptions(frames=0))
    assert plan_tracking(datasets.open("set"), None, job) == (["a.mp4"], 2)
    for index in (1, 0):
        run_stretch(job, index, TwoBoxes(), options)
    assert finish_tracking(job, TwoBoxes(), options)["videos"][0]["tracks"] == 2
    frames = Tracks.of_job(job)["a.mp4"].frames(0, 200, 2)
    assert frames.present.all()
    np.testing.assert_array_equal(frames.sightings["points"][:, :, 0, 1], [[0, 30]] * 200)
