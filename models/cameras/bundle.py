"""Bundle adjustment: all lenses, cameras and poses of the board at once, by Levenberg-Marquardt.

A camera is a row of 15: rotation, translation, fx, fy, cx, cy, and five coefficients of distortion (a fisheye
has four). A pose of the board is a row of 6. The first camera stays where it is.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from models.arrays import Floats

PER_CAMERA, PER_BOARD = 15, 6
# How far a lens is expected to lie from an ideal one: the focal lengths from each other and the centre from
# the picture's (both in widths), and each coefficient from 0. A board seldom reaches the picture's corners,
# and without these a lens bends there as it likes.
_ASPECT, _CENTRE = 0.002, 0.01
_COEFFICIENTS = {False: (0.3, 0.05, 0.0005, 0.0005, 0.005), True: (0.1, 0.02, 0.005, 0.002, 1.0)}


def matrix_of(camera: Floats) -> Floats:
    return np.array([[camera[6], 0, camera[8]], [0, camera[7], camera[9]], [0, 0, 1]])


@dataclass(frozen=True)
class Bundle:
    corners: Floats  # (corners, 3) on the board
    seen: Floats  # (cameras, moments, corners, 2), NaN where not seen
    sizes: Floats  # (cameras, 2)
    fisheye: bool

    def errors(self, cameras: Floats, boards: Floats) -> Floats:
        """(cameras, moments, corners) in pixels."""
        errors = np.full(self.seen.shape[:3], np.nan)
        for view, moment in self._pictures():
            pixels, _ = self.project(cameras[view], boards[moment])
            errors[view, moment] = np.linalg.norm(pixels - self.seen[view, moment], axis=1)
        return errors

    def project(self, camera: Floats, board: Floats) -> tuple[Floats, Floats]:
        """The (corners, 2) pixels, and their (corners, 2, 21) derivatives by the camera and the board."""
        turn, shift, *parts = cv2.composeRT(board[:3], board[3:], camera[:3], camera[3:6])
        if self.fisheye:
            pixels, by = cv2.fisheye.projectPoints(
                self.corners[None], turn, shift, matrix_of(camera), camera[10:14]
            )
            by_pose, by_lens = by[:, 8:14], np.pad(by[:, :8], ((0, 0), (0, 1)))
        else:
            pixels, by = cv2.projectPoints(self.corners, turn, shift, matrix_of(camera), camera[10:])
            by_pose, by_lens = by[:, :6], by[:, 6:]
        chain = by_pose @ np.vstack([np.hstack(parts[:4]), np.hstack(parts[4:])])
        derivatives = np.hstack([chain[:, 6:], by_lens, chain[:, :6]])
        return pixels.reshape(-1, 2), derivatives.reshape(len(self.corners), 2, -1)

    def adjust(
        self,
        cameras: Floats,
        boards: Floats,
        noise: float,
        *,
        most_steps: int = 60,
        tolerance: float = 1e-6,  # relative gain of a step
    ) -> tuple[Floats, Floats]:
        """Corners that are off by much more than `noise` pixels count for little (Cauchy's loss)."""
        from scipy.sparse import csc_array, diags_array
        from scipy.sparse.linalg import spsolve

        def apart(values: Floats) -> tuple[Floats, Floats]:
            return values[: cameras.size].reshape(cameras.shape), values[cameras.size :].reshape(boards.shape)

        values, damping = np.concatenate([cameras.ravel(), boards.ravel()]), 1e-4
        cost, normal, slope = self._linearised(*apart(values), noise)
        for _ in range(most_steps):
            system = csc_array(normal[6:, 6:])
            system += diags_array(damping * system.diagonal() + 1e-12)
            trial = values - np.pad(spsolve(system, slope[6:]), (6, 0))
            outcome = self._linearised(*apart(trial), noise)
            if not (gain := cost - outcome[0]) >= 0:
                damping *= 10
                continue
            values, damping, (cost, normal, slope) = trial, damping / 10, outcome
            if gain < tolerance * cost:
                break
        return apart(values)

    def _pictures(self) -> Floats:
        return np.argwhere(np.isfinite(self.seen[..., 0]).any(axis=2))

    def _linearised(self, cameras: Floats, boards: Floats, noise: float) -> tuple[float, Floats, Floats]:
        """The cost, and the normal equations' two sides."""
        count = cameras.size + boards.size
        cost, normal, slope = 0.0, np.zeros((count, count)), np.zeros(count)

        def add(places: Floats, derivatives: Floats, residuals: Floats) -> None:
            normal[np.ix_(places, places)] += derivatives.T @ derivatives
            slope[places] += derivatives.T @ residuals

        own = np.arange(cameras.size).reshape(cameras.shape)
        for view, moment in self._pictures():
            pixels, derivatives = self.project(cameras[view], boards[moment])
            visible = np.isfinite(self.seen[view, moment, :, 0])
            off = (pixels - self.seen[view, moment])[visible] / noise
            squares = (off**2).sum(axis=1, keepdims=True) / 4
            weights = 1 / np.sqrt(1 + squares)
            cost += 4 * np.log1p(squares).sum()
            places = np.concatenate([own[view], cameras.size + PER_BOARD * moment + np.arange(PER_BOARD)])
            weighted = derivatives[visible] * weights[..., None] / noise
            add(places, weighted.reshape(-1, len(places)), (off * weights).ravel())
        for camera, size, places in zip(cameras, self.sizes, own, strict=True):
            spreads = [_ASPECT * max(size), *[_CENTRE * max(size)] * 2, *_COEFFICIENTS[self.fisheye]]
            derivatives = np.eye(9)[1:]
            derivatives[0, 0] = -1
            off = (derivatives @ camera[6:] - np.pad((size - 1) / 2, (1, 5))) / spreads
            # Pixels may be oblong and a sensor cropped, so those three give way altogether when they must.
            weights = np.append(1 / np.sqrt(1 + off[:3] ** 2), np.ones(5))
            cost += np.log1p(off[:3] ** 2).sum() + off[3:] @ off[3:]
            add(places[6:], derivatives * (weights / spreads)[:, None], off * weights)
        return cost, normal, slope
