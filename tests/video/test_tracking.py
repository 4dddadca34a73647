"""Faint objects, smoothing and frame picking, with planted truth."""

from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.detection import Box, Detection, DetectOptions
from models.landmarks.model import LandmarkModel
from models.tracking.following import Tracker
from models.tracking.smoothing import smooth_paths
from runtime.settings import Settings
from store.datasets.frame_names import frame_name, parts_of_few_videos
from store.datasets.videos import stage_video
from store.media.frame_picking import pick_frames
from tests.video.clips import numbered, write_clip

SHAPE = np.array([(-50, 0), (-30, 8), (-30, -8), (50, 0)], float)


class Echo:
    """A model whose image is the confidence with which it finds one object, always in one place."""

    def detect(self, confidence, options):
        return [Detection(confidence, False, Box(0, 0, 100, 16, 0), SHAPE, np.ones(4), np.ones(4, bool))]


@pytest.mark.parametrize(
    ("confidences", "reported"),
    [
        ([0.9, *[0.2] * 100, 0.9], 102),  # an animal that rears
        ([0.9, *[0.022] * 100], 1),  # one that vanishes, beside scenery that looks a little like it
        ([0.9, 0.3, 0.1, *[0.022] * 100], 8),  # one that walks out there
        ([0.3] * 100, 0),
    ],
)
def test_a_faint_object_counts_only_near_a_confident_frame(confidences, reported):
    tracker, count = Tracker(Echo(), DetectOptions()), 0
    for confidence in confidences:
        count += sum(track.best >= 0.5 for track, _ in tracker.step(confidence))
    assert count == reported


def found(confidence, points):
    box = Box(*points.mean(axis=0), 100, 16, 0)
    return Detection(confidence, False, box, points, np.ones(4), np.ones(4, bool))


@pytest.mark.parametrize(("confidence", "searches"), [(0.1, 0), (0.9, 1)])
def test_losing_a_faint_shape_starts_no_search_but_losing_an_object_does(confidence, searches):
    model, own = Mock(LandmarkModel, features="network"), found(0.9, SHAPE)
    model.detect.return_value = [own, found(confidence, SHAPE + 200)]
    model.follow.side_effect = [[], [own, found(0.001, SHAPE + 200)]]
    model.detect_others.return_value = []
    tracker = Tracker(model, DetectOptions(max_objects=5))
    assert [len(tracker.step(None)) for _ in range(2)] == [2, 1]
    assert model.detect_others.call_count == searches


def test_a_worse_reading_of_a_followed_object_is_no_newcomer():
    model, own = Mock(LandmarkModel, features="network"), found(0.9, SHAPE)
    model.detect.return_value = [own]
    model.follow.side_effect = lambda _, expected: [found(0.9, each.points) for each in expected]
    model.detect_others.return_value = [found(0.6, -SHAPE), found(0.6, SHAPE + 200)]
    tracker = Tracker(model, DetectOptions(max_objects=5))
    *_, last = (tracker.step(None) for _ in range(7))
    assert [each.points[0].tolist() for _, each in last] == [[-50, 0], [150, 200]]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([3, 5, 15]))
def test_smoothing_keeps_a_parabola_at_uneven_times_and_across_gaps(seed, window):
    random = np.random.default_rng(seed)
    times = np.cumsum(random.uniform(0.02, 0.1, 30))
    path = (times[:, None] ** np.arange(3) @ random.normal(0, 30, (3, 2)))[:, None]
    weights = random.uniform(0.5, 1, (30, 1)) * (random.random((30, 1)) > 0.3)
    points = np.where(weights[..., None] > 0, path, 999)
    np.testing.assert_allclose(smooth_paths(times, points, weights, window), points, atol=0.01)


def test_smoothing_lowers_jitter():
    times, noise = np.arange(300) / 30, np.random.default_rng(0).normal(0, 1, (300, 2))
    path = 100 * np.column_stack([np.sin(times), np.cos(times)])
    assert np.std(smooth_paths(times, path + noise, np.ones(300), 15) - path) < 0.5


def test_picked_frames_show_each_scene_however_brief_and_more_are_new(tmp_path):
    scenes = np.repeat([0, 15, 240, 85, 170], [100, 4, 60, 3, 33])
    with write_clip(tmp_path / "a.mp4", list(map(numbered, scenes))).open("rb") as file:
        video = stage_video("a.mp4", file, tmp_path, Settings())
    first = pick_frames(video.file, video.size, 3)
    more = pick_frames(video.file, video.size, 2, frozenset(first))
    assert sorted(scenes[first + more]) == [0, 15, 85, 170, 240]
    assert pick_frames(video.file, video.size, 500) == list(range(200))


def test_one_video_is_cut_into_parts_for_validation_and_three_are_not():
    one = {frame_name("a.mp4", 7 * number): "a.mp4" for number in range(10)}
    assert [group[-1] for group in parts_of_few_videos(one).values()] == list("1122334455")
    assert not parts_of_few_videos(one | {frame_name(name, 0): name for name in ("b.mp4", "c.mp4")})
    assert not parts_of_few_videos({"a.jpg": "fly 1", "b.jpg": "fly 1"})
