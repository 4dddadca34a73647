from dataclasses import replace

import cv2
import numpy as np
import pytest

from benchmarks.cameras.planted import ring, sight, spoil, wander
from models.cameras import recording
from models.cameras.camera import RigError
from models.cameras.recording import survey

RIG, TRUTH = ring(), wander(300)


def solved(cameras, views):
    surveyed, faults = survey(cameras, list(views))
    return np.concatenate(list(surveyed.pieces()))["points"], [(each.code, each.camera) for each in faults]


def errors(points, truth=TRUTH):
    return np.linalg.norm(points[: len(truth)] - truth, axis=-1)


def turned(rig, view, radians):
    """With that camera bumped to one side and down."""
    pose = cv2.Rodrigues(radians * np.array([0.6, 0.8, 0]))[0] @ rig[view].pose
    bumped = replace(rig[view], rotation=cv2.Rodrigues(pose[:, :3])[0].ravel(), translation=pose[:, 3])
    return [*rig[:view], bumped, *rig[view + 1 :]]


@pytest.mark.parametrize(("count", "noise"), [(2, 0), (2, 4), (3, 1), (4, 0), (4, 6), (8, 1)])
def test_a_sound_rig_has_no_fault(count, noise):
    seen = sight(rig := ring(count), TRUTH, noise)
    points, faults = solved(rig, spoil(seen) if count > 3 else seen)
    assert not faults and errors(points).mean() < 0.01 + 1.1 * noise


@pytest.mark.parametrize(("count", "radians"), [(3, 0.1), (4, 0.01), (4, 0.1), (6, 0.03)])
@pytest.mark.parametrize("rise", [600, 40], ids=["from above", "level"])
def test_a_camera_that_moved_is_named_and_left_out(count, radians, rise):
    rig = ring(count, rise=rise)
    points, faults = solved(turned(rig, 1, radians), sight(rig, TRUTH))
    assert faults == [("wrong_camera", "left")] and np.nanmean(errors(points)) < 1.5


def test_two_cameras_that_disagree_are_refused_or_if_slightly_told():
    seen = sight(RIG[:2], TRUTH, 0.5)
    with pytest.raises(RigError, match="at odds: front and left"):
        solved(turned(RIG[:2], 1, 0.2), seen)
    assert solved(turned(RIG[:2], 1, 0.01), seen)[1] == [("poor_fit", None)]


def test_files_that_changed_places_are_named():
    with pytest.raises(RigError, match="files of left and rear change places"):
        solved(RIG, sight(RIG, TRUTH)[[0, 2, 1, 3]])


@pytest.mark.parametrize(("count", "lags"), [(4, {0: 1}), (4, {2: -25}), (4, {1: 3, 3: -7}), (2, {1: 4})])
def test_videos_out_of_step_are_named_and_shifted(count, lags):
    long = wander(400)
    views = [view[50 - lags.get(n, 0) : 350] for n, view in enumerate(sight(RIG[:count], long))]
    points, faults = solved(RIG[:count], views)
    assert faults == [("out_of_step", RIG[view].name) for view in lags]
    assert np.nanmean(errors(points, long[50:350])) < 1.2


def test_pictures_of_another_size_are_named():
    seen = sight(RIG, TRUTH)
    seen[2, ..., :2] /= 2
    (fault,) = survey(RIG, list(seen))[1]
    assert (fault.code, fault.camera) == ("wrong_size", "rear") and "640 by 512" in fault.detail
    seen[[0, 1, 3], ..., :2] /= 2
    with pytest.raises(RigError, match="640 by 512"):
        survey(RIG, list(seen))
    with pytest.raises(RigError, match="picture size in the calibration is 1280 by 1024"):
        survey(RIG, list(seen * (4, 4, 1)))


def test_an_animal_that_comes_late_is_still_judged():
    seen = sight(RIG, wander(3000, landmarks=4))
    seen[:, :2750] = np.nan
    assert solved(turned(RIG, 3, 0.2), seen)[1] == [("wrong_camera", "right")]


@pytest.mark.parametrize("count", [2, 4])
def test_animals_are_matched_however_each_view_numbers_and_swaps_them(count, monkeypatch):
    monkeypatch.setattr(recording, "POINTS_AT_ONCE", 2000)
    truth = wander(300, animals=3, landmarks=8)
    seen = sight(RIG[:count], truth)
    seen[1] = seen[1][:, [2, 0, 1]]
    seen[1, 100:] = seen[1, 100:][:, [1, 0, 2]]
    seen[0, 200:] = seen[0, 200:][:, [0, 2, 1]]
    seen[-1, 40:60, 1] = np.nan
    points, faults = solved(RIG[:count], seen)
    assert not faults and np.nanmax(errors(points, truth)) < 6
    assert np.isnan(points).any(axis=(2, 3)).sum() == (20 if count == 2 else 0)


def test_animals_keep_their_numbers_when_no_view_has_tracks():
    truth = wander(150, animals=2)
    seen = sight(RIG, truth)
    swap = np.random.default_rng(0).random(seen.shape[:2]) < 0.5
    swap[0, 0] = False
    seen[swap] = seen[swap][:, ::-1]
    assert errors(solved(RIG, seen)[0], truth).max() < 5
