"""The object's own frame: its mean shape, and how shapes vary about it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.geometry.transforms import apply, estimate, is_marked

FLIP = np.diag([-1.0, 1.0, 1.0])


@dataclass(frozen=True)
class Frame:
    shape: Floats  # (landmarks, 2), centred and of span 1
    steadiness: Floats  # (landmarks,) weights of sum 1, so that a swinging limb does not turn the frame

    def __post_init__(self) -> None:
        require_shape("shape", self.shape, None, 2)
        require_shape("steadiness", self.steadiness, len(self.shape))
        require_range("shape", self.shape, -1.5, 1.5)
        require_range("steadiness", self.steadiness, 0, 1)
        require_range("spread of the shape", self.steadiness @ np.abs(self._centred) ** 2, 1e-6, 4)

    @classmethod
    def of(cls, shape: Floats, objects: Floats) -> "Frame":
        """The frame of a canonical shape, weighted by how the (n, landmarks, 2) objects scatter in it."""
        frame = cls(shape, np.full(len(shape), 1 / len(shape)))
        for _ in range(3):
            aligned = np.array([frame.align(points)[1] for points in objects])
            scatter = np.nanmean(((aligned - shape) ** 2).sum(axis=-1), axis=0)
            weights = 1 / (scatter + np.median(scatter) + 1e-5)
            frame = cls(shape, weights / weights.sum())
        return frame

    @cached_property
    def _centred(self) -> Floats:
        return (self.shape - self.steadiness @ self.shape) @ np.array([1, 1j])

    def align(self, points: Floats, mirrored: bool = False) -> tuple[Floats, Floats]:
        """The pose that takes the frame to image `points`, and those points in the frame."""
        unmirrored = points * FLIP.diagonal()[:2] if mirrored else points
        if is_marked(points).all():
            pose = self._weighted_pose(unmirrored @ np.array([1, 1j]))
        else:
            pose = estimate(self.shape, unmirrored)
        return FLIP @ pose if mirrored else pose, apply(np.linalg.inv(pose), unmirrored)

    def _weighted_pose(self, points: Floats) -> Floats:
        weighted = self.steadiness * self._centred
        turn = np.vdot(weighted, points) / np.vdot(weighted, self._centred) or 1e-6
        shift = self.steadiness @ points - turn * complex(*(self.steadiness @ self.shape))
        return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]])
