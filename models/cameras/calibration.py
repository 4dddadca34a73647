"""Calibrating cameras from the corners of a board that they saw together."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, product

import cv2
import numpy as np

from models.arrays import Floats, Mask
from models.cameras.boards import Board
from models.cameras.bundle import PER_BOARD, PER_CAMERA, Bundle, matrix_of
from models.cameras.camera import LEAST_NOISE, STRAY, Camera, RigError
from models.cameras.reports import CalibrationReport, CameraFit, SharedViews

FEWEST_PICTURES = 3  # for a lens, and to tie a camera to the others
ENOUGH_SHARED = 8
_LEAST_STRAY = 0.001  # of the picture's width


def calibrate(
    board: Board, names: Sequence[str], sizes: Sequence[tuple[int, int]], seen: Floats
) -> tuple[list[Camera], CalibrationReport]:
    """`seen` is (cameras, moments, corners, 2), from `Board.find`. The world is the first camera's.

    Each lens is fitted alone, the cameras are placed one by one, and all is then adjusted together.

    >>> board, lens = Board(board_x=6, board_y=5, square_length=1), np.diag([800.0, 800, 1])
    >>> lens[:2, 2] = 319.5, 239.5
    >>> def view(turn, x):
    ...     return cv2.projectPoints(board.corners(), turn, np.array([x, -2, 20.0]), lens, None)[0][:, 0]
    >>> turns = np.random.default_rng(0).normal(0, 0.3, (8, 3))
    >>> seen = np.array([[view(turn, x) for turn in turns] for x in (0, -4)])
    >>> (left, right), report = calibrate(board, ["left", "right"], [(640, 480)] * 2, seen)
    >>> round(float(np.linalg.norm(right.centre - left.centre)), 2), report.error
    (4.0, 0.0)
    """
    if len(names) < 2:
        raise RigError(f"There is only one camera, {names[0]}. Three dimensions need two or more.")
    found = _shows_board(seen).sum(axis=1)
    for name, count in zip(names, found, strict=True):
        if count < FEWEST_PICTURES:
            raise RigError(
                f"{f'The board is in only {count}' if count else 'No board was found in any'} of the "
                f"pictures of {name if found.any() else 'any camera'}. Each camera needs {FEWEST_PICTURES} "
                f"or more of a {board}. Check that this describes yours, and that it is sharp and well lit."
            )
    bundle = Bundle(board.corners(), seen[:, _shows_board(seen).any(axis=0)], np.array(sizes), board.fisheye)
    lenses, poses, alone = map(
        np.array, zip(*(_alone(bundle, *each) for each in enumerate(names)), strict=True)
    )
    cameras, boards, bundle = _placed(bundle, board, names, lenses, poses)
    noise = max(LEAST_NOISE, float(np.median(alone)))
    cameras, boards = bundle.adjust(cameras, boards, 3 * noise)

    # A picture that was taken at another moment than its fellows fits its own lens, but not the rig.
    limits = np.maximum(STRAY * alone, _LEAST_STRAY * bundle.sizes.max(axis=1))
    stray = _by_picture(bundle.errors(cameras, boards)) > limits[:, None]
    shown = _shows_board(bundle.seen)
    _refuse_strays(names, stray, shown & (shown.sum(axis=0) > 1))
    bundle = replace(bundle, seen=np.where(stray[..., None, None], np.nan, bundle.seen))
    cameras, boards = bundle.adjust(cameras, boards, noise)

    rig = [
        Camera(name, size, matrix_of(row), row[10 : 15 - board.fisheye], row[:3], row[3:6], board.fisheye)
        for name, size, row in zip(names, sizes, cameras, strict=True)
    ]
    return rig, _report(names, bundle.errors(cameras, boards), found)


def _shows_board(seen: Floats) -> Mask:
    return np.asarray(np.isfinite(seen[..., 0]).any(axis=-1))


def _by_picture(errors: Floats) -> Floats:
    return np.ma.median(np.ma.masked_invalid(errors), axis=-1).filled(np.nan)


def _alone(
    bundle: Bundle,
    view: int,
    name: str,
    *,
    least_tilt: float = 5,  # degrees between two poses of the board, below which the focal length is a guess
) -> tuple[Floats, Floats, float]:
    """A camera's row, the board's (moments, 6) poses before it, and its median error."""
    own = replace(bundle, seen=bundle.seen[view : view + 1], sizes=bundle.sizes[view : view + 1])
    shown, size = _shows_board(own.seen[0]), own.sizes[0]
    starts = []
    for focal, aspect in product(np.array([0.4, 0.8, 1.6, 3.2, 6.4]) * max(size), (1, 0.75, 1.33)):
        camera = np.zeros((1, PER_CAMERA))
        camera[0, 6:10] = focal, aspect * focal, *(size - 1) / 2
        poses = np.zeros((len(shown), PER_BOARD))
        poses[shown] = [_pose(bundle.corners, pixels, camera[0]) for pixels in own.seen[0, shown]]
        starts.append((float(np.nanmean(own.errors(camera, poses))), camera, poses))
    _, camera, poses = min(starts, key=lambda start: start[0])
    camera, poses = own.adjust(camera, poses, noise=1.0)
    normals = np.array([cv2.Rodrigues(pose[:3])[0][:, 2] for pose in poses[shown]])
    if np.abs(normals @ normals.T).min() > np.cos(np.radians(least_tilt)):
        raise RigError(
            f"The board faces {name} the same way in every picture, which leaves its lens unknown. "
            "Tilt the board in several directions."
        )
    return camera[0], poses, float(np.nanmedian(own.errors(camera, poses)))


def _pose(corners: Floats, pixels: Floats, camera: Floats) -> Floats:
    visible = np.isfinite(pixels[:, 0])
    _, turn, shift = cv2.solvePnP(corners[visible], pixels[visible], matrix_of(camera), None)
    return np.concatenate([turn, shift]).ravel()


def _placed(
    bundle: Bundle,
    board: Board,
    names: Sequence[str],
    cameras: Floats,
    poses: Floats,
    *,
    poses_tried: int = 20,
) -> tuple[Floats, Floats, Bundle]:
    """Rough cameras and boards in one world, and the corners numbered alike in all views of a moment."""
    seen, shown, corners = bundle.seen.copy(), _shows_board(bundle.seen), bundle.corners
    boards, known, waiting = poses[0].copy(), shown[0].copy(), list(range(1, len(names)))
    orders = board.numberings()
    turns = [_turn_onto(corners, corners[order]) for order in orders]
    while waiting:
        view = max(waiting, key=lambda each: (shown[each] & known).sum())
        if len(shared := np.flatnonzero(shown[view] & known)) < FEWEST_PICTURES:
            placed = [name for each, name in enumerate(names) if each not in waiting]
            raise RigError(
                f"{names[view]} saw the board together with {' or '.join(placed)} in {len(shared)} pictures, "
                f"and needs {FEWEST_PICTURES} or more. Hold the board where both see it."
            )
        # Each shared picture, in each numbering, proposes where the camera is. The others judge.
        some = shared[:: -(-len(shared) // poses_tried)]
        proposals = [
            np.concatenate(
                [_as_row(_as_matrix(poses[view, at]) @ turn @ _inverse(boards[at])), cameras[view, 6:]]
            )
            for at in some
            for turn in turns
        ]

        def misfits(camera: Floats, moments: Floats, view: int = view) -> Floats:
            """(moments, numberings)"""
            pixels = np.array([bundle.project(camera, boards[at])[0] for at in moments])[:, None]
            return np.nanmean(np.linalg.norm(pixels - seen[view, moments][:, orders], axis=3), axis=2)

        cameras[view] = min(proposals, key=lambda camera: float(np.median(misfits(camera, some).min(axis=1))))
        for at, best in zip(shared, misfits(cameras[view], shared).argmin(axis=1), strict=True):
            seen[view, at] = seen[view, at, orders[best]]
        for at in np.flatnonzero(shown[view] & ~known):
            boards[at] = _as_row(_inverse(cameras[view]) @ _as_matrix(poses[view, at]))
        known |= shown[view]
        waiting.remove(view)
    return cameras, boards, replace(bundle, seen=seen)


def _turn_onto(corners: Floats, others: Floats) -> Floats:
    """The (4, 4) turn within the board's plane that takes each corner to its counterpart."""
    flat = np.linalg.lstsq(np.column_stack([corners[:, :2], np.ones(len(corners))]), others[:, :2])[0].T
    turn = np.eye(4)
    turn[:2, [0, 1, 3]] = flat
    return turn


def _as_matrix(pose: Floats) -> Floats:
    return np.vstack([np.column_stack([cv2.Rodrigues(pose[:3])[0], pose[3:6]]), [0, 0, 0, 1]])


def _inverse(pose: Floats) -> Floats:
    return np.linalg.inv(_as_matrix(pose))


def _as_row(matrix: Floats) -> Floats:
    return np.concatenate([cv2.Rodrigues(matrix[:3, :3])[0].ravel(), matrix[:3, 3]])


def _refuse_strays(names: Sequence[str], stray: Mask, shared: Mask) -> None:
    shares = (stray & shared).sum(axis=1) / shared.sum(axis=1)
    spoiled = (stray & shared).any(axis=0).sum() / shared.any(axis=0).sum()
    if max(shares.max(), spoiled) > 1 / 3:
        culprits = [name for name, share in zip(names, shares, strict=True) if share >= shares.max() / 2]
        raise RigError(
            f"The pictures of {' and '.join(culprits)} do not show the board where the other cameras do. "
            "Either they were not taken at the same moments (a video is out of step, or pictures are "
            "numbered differently), or a camera moved."
        )


def _report(names: Sequence[str], errors: Floats, found: Floats) -> CalibrationReport:
    used = _shows_board(errors[..., None])
    fits = [
        CameraFit(name=name, boards=count, used=kept.sum(), error=round(np.sqrt(np.nanmean(own**2)), 3))
        for name, count, kept, own in zip(names, found.tolist(), used, errors, strict=True)
    ]
    pairs = [
        SharedViews(cameras=(names[a], names[b]), views=(used[a] & used[b]).sum())
        for a, b in combinations(range(len(names)), 2)
    ]
    warnings = [
        f"{pair.cameras[0]} and {pair.cameras[1]} share only {pair.views} views of the board. "
        f"{ENOUGH_SHARED} or more tie two cameras well."
        for pair in pairs
        if pair.views < ENOUGH_SHARED
    ]
    warnings += [
        f"{fit.boards - fit.used} of the {fit.boards} pictures of {fit.name} disagree with the other "
        "cameras, and were left out."
        for fit in fits
        if fit.used < fit.boards
    ]
    error = round(np.sqrt(np.nanmean(errors**2)), 3)
    return CalibrationReport(error=error, cameras=fits, pairs=pairs, warnings=warnings)
