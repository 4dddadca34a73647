from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.cameras.planted import ring, sight, spoil, wander
from models.cameras.limbs import limb_lengths, steadied
from models.cameras.triangulation import reprojection_errors, triangulate

RIG, TRUTH = ring(), wander(200)


def error(points):
    return np.linalg.norm(points - TRUTH, axis=-1).mean()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1, 1), min_size=8, max_size=8), st.booleans())
def test_lenses_are_opencvs_and_exact_pixels_give_exact_points(coefficients, fisheye):
    lens = np.array(coefficients) * (0.3, 0.1, 0.01, 0.01, 0.05, 0.1, 0.05, 0.05)
    rig = [replace(camera, distortions=lens[: 4 if fisheye else 8], fisheye=fisheye) for camera in RIG]
    points, camera = TRUTH[::20].reshape(1, -1, 3), rig[1]
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    theirs, _ = project(points, camera.rotation, camera.translation, camera.matrix, camera.distortions)
    assert np.allclose(camera.project(points), theirs.reshape(1, -1, 2), atol=1e-6)
    assert np.allclose(triangulate(rig, sight(rig, points, noise=0), 5).points, points, atol=1e-4)


def test_a_view_that_is_grossly_wrong_is_dropped_and_no_other():
    clean = sight(RIG, TRUTH)
    spoiled = spoil(clean)
    points, used, _ = triangulate(RIG, spoiled, 5)
    assert (used == (spoiled == clean).all(axis=-1)).mean() > 0.999
    assert (
        error(points)
        < 1.08 * error(triangulate(RIG, clean).points)
        < error(triangulate(RIG, spoiled).points) / 3
    )
    assert 0.8 < reprojection_errors(RIG, spoiled, points, used).mean() < 1.1


def test_an_unsure_view_weighs_less():
    seen = sight(RIG, TRUTH, noise=0.2)
    seen[0, ..., 0] += 4
    sure = error(triangulate(RIG, seen).points)
    seen[0, ..., 2] = 0.2
    assert error(triangulate(RIG, seen).points) < sure / 3


@pytest.mark.parametrize("second", [np.nan, 80], ids=["unseen", "at odds"])
def test_a_point_is_missing_unless_two_views_agree(second):
    seen = sight(RIG, TRUTH)
    seen[2:] = np.nan
    seen[1, 7, :, :, :2] += (second, -second)
    seen[1, 7, :, :, 0] += 2 * second
    points, used, _ = triangulate(RIG, seen, 6)
    assert np.flatnonzero(np.isnan(points).any(axis=(1, 2, 3))).tolist() == [7]
    assert np.isnan(points[7]).all() and not used[:, 7].any()


def test_steady_limbs_keep_their_length_and_bring_points_nearer():
    noisy, limbs = triangulate(RIG, sight(RIG, TRUTH, 3)).points, np.array([(n, n + 1) for n in range(14)])
    noisy[5, 0, 3] = np.nan
    steady = steadied(noisy, np.ones(noisy.shape[:3]), limbs, limb_lengths(noisy, limbs))
    lengths = np.linalg.norm(np.diff(steady, axis=2), axis=3)
    assert np.nanstd(lengths, axis=0).max() < 0.05
    assert (np.isnan(steady) == np.isnan(noisy)).all()
    assert error(np.where(np.isnan(steady), TRUTH, steady)) < 0.9 * error(
        np.where(np.isnan(noisy), TRUTH, noisy)
    )
