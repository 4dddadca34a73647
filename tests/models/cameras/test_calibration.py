from dataclasses import replace

import numpy as np
import pytest

from benchmarks.cameras.planted import board_poses, photograph, ring, sight, wander
from models.cameras.boards import Board
from models.cameras.calibration import calibrate
from models.cameras.camera import RigError
from models.cameras.triangulation import triangulate

CHARUCO = Board(board_x=7, board_y=6, square_length=36, marker_length=27)
CHESS = Board(board_x=5, board_y=5, square_length=40)
RIG = ring()


def corners_seen(board, rig=RIG, count=14, noise=0.2):
    poses = board_poses(board, count)
    return sight(rig, board.corners() @ poses[:, :, :3].swapaxes(1, 2) + poses[:, None, :, 3], noise)[..., :2]


def calibrated(board, seen, rig=RIG):
    return calibrate(board, [camera.name for camera in rig], [camera.size for camera in rig], seen)


def length_error(found, rig=RIG):
    """Of distances across the arena, as a share."""
    truth = wander(200)[::10].reshape(-1, 3)
    points = triangulate(found, sight(rig, truth, noise=0)).points
    lengths = [np.linalg.norm(each - each[::-1], axis=1) for each in (points, truth)]
    return np.abs(lengths[0] - lengths[1]).mean() / lengths[1].mean()


@pytest.mark.parametrize("fisheye", [False, True])
def test_a_planted_rig_is_found(fisheye):
    rig = (
        [replace(each, fisheye=True, distortions=np.array([0.05, 0, 0, 0])) for each in RIG]
        if fisheye
        else RIG
    )
    found, report = calibrated(CHARUCO.model_copy(update={"fisheye": fisheye}), corners_seen(CHARUCO, rig))
    assert length_error(found, rig) < 0.001 and not report.warnings
    assert all(0.25 < camera.error < 0.31 for camera in report.cameras)


def test_oblong_pixels_and_a_cropped_sensor_are_found():
    rig = [
        replace(each, matrix=each.matrix * [[1], [1.33], [1]] + [[0, 0, 200], [0, 0, -300], [0, 0, 0]])
        for each in RIG
    ]
    found, report = calibrated(CHARUCO, corners_seen(CHARUCO, rig), rig)
    assert length_error(found, rig) < 0.001 and report.error < 0.3


def test_a_chessboard_may_be_numbered_from_any_corner():
    seen, random = corners_seen(CHESS), np.random.default_rng(0)
    for picture in seen.reshape(-1, 25, 2):
        picture[:] = picture[CHESS.numberings()[random.integers(4)]]
    assert length_error(calibrated(CHESS, seen)[0]) < 0.001


def test_cameras_are_tied_through_others_and_a_stray_picture_is_left_out():
    seen = corners_seen(CHARUCO, count=20)
    seen[0, 10:] = seen[3, :10] = np.nan
    seen[1, 4] = seen[1, 15]
    found, report = calibrated(CHARUCO, seen)
    assert length_error(found) < 0.001
    assert [warning[:34] for warning in report.warnings] == [
        "front and right share only 0 views",
        "1 of the 20 pictures of left disag",
    ]


def test_what_cannot_be_calibrated_is_refused_by_name():
    seen = corners_seen(CHARUCO, count=8)
    late, blind, apart = seen.copy(), seen.copy(), seen.copy()
    late[2], blind[1] = np.roll(seen[2], 1, axis=0), np.nan
    apart[:2, 4:] = apart[2:, :4] = np.nan
    for bad, message in (
        (late, "pictures of rear do not show the board where"),
        (blind, "No board was found in any of the pictures of left"),
        (apart, "rear saw the board together with front or left in 0"),
        (seen[:, [0] * 8], "Tilt the board"),
    ):
        with pytest.raises(RigError, match=message):
            calibrated(CHARUCO, bad)
    with pytest.raises(RigError, match="only one camera"):
        calibrated(CHARUCO, seen[:1], RIG[:1])


@pytest.mark.parametrize("board", [CHARUCO, CHESS], ids=["charuco", "chessboard"])
def test_corners_are_found_where_they_are(board):
    (camera,), (pose,) = ring(1, (800, 600)), board_poses(board, 1)
    found, true = board.find(photograph(camera, board, pose)), corners_seen(board, [camera], 1, 0)[0, 0]
    assert min(np.linalg.norm(found[order] - true, axis=1).mean() for order in board.numberings()) < 0.2
    assert np.isnan(board.find(np.full((600, 800), 90, np.uint8))).all()
