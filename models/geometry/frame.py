"""The object's own frame: its mean shape, and how shapes vary about it."""

import cmath
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.geometry.transforms import scale_of
from models.kernels import kernel


@dataclass(frozen=True)
class Frame:
    shape: Floats  # (landmarks, 2), centred and of span 1
    steadiness: Floats  # (landmarks,) weights of sum 1, so that a swinging limb does not turn the frame

    def __post_init__(self) -> None:
        require_shape("shape", self.shape, None, 2)
        require_shape("steadiness", self.steadiness, len(self.shape))
        require_range("shape", self.shape, -1.5, 1.5)
        require_range("steadiness", self.steadiness, 0, 1)
        centred = self.shape - self.steadiness @ self.shape
        require_range("spread of the shape", self.steadiness @ (centred**2).sum(axis=1), 1e-6, 4)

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

    def align(self, points: Floats, mirrored: bool = False) -> tuple[Floats, Floats]:
        """The 3x3 pose that takes the frame to (landmarks, 2) image points, and those in the frame."""
        return _align(self.shape, self.steadiness, np.asarray(points, float), -1.0 if mirrored else 1.0)

    def distances(self, pose: Floats, others: Sequence[Floats]) -> Floats:
        """(others,) mean distances, in spans, between the shape in one 3x3 pose and in each of the others."""
        gaps = (np.reshape(others, (-1, 3, 3)) - pose)[:, :2]
        return np.linalg.norm(gaps[..., :2] @ self.shape.T + gaps[..., 2:], axis=1).mean(axis=1) / scale_of(
            pose
        )


@kernel("(Array(f8, 2, 'A', True), Array(f8, 1, 'A', True), Array(f8, 2, 'A', True), f8)")
def _align(shape: Floats, steadiness: Floats, points: Floats, hand: float) -> tuple[Floats, Floats]:
    """The weighted least-squares similarity over the marked points. Compiled, as every step starts here."""
    total, source, target, product, spread = 1e-300, 0j, 0j, 0j, 0.0
    for n in range(len(shape)):
        z, w = complex(shape[n, 0], shape[n, 1]), complex(hand * points[n, 0], points[n, 1])
        if cmath.isfinite(w):
            weight = steadiness[n]
            total, source, target = total + weight, source + weight * z, target + weight * w
            product, spread = product + weight * z.conjugate() * w, spread + weight * abs(z) ** 2
    turn = (product - source.conjugate() * target / total) / max(spread - abs(source) ** 2 / total, 1e-12)
    turn = turn if abs(turn) > 1e-6 else 1e-6 + 0j
    shift = (target - turn * source) / total
    pose, aligned = np.zeros((3, 3)), np.empty((len(shape), 2))
    pose[0, 0], pose[0, 1], pose[0, 2] = hand * turn.real, -hand * turn.imag, hand * shift.real
    pose[1, 0], pose[1, 1], pose[1, 2], pose[2, 2] = turn.imag, turn.real, shift.imag, 1
    for n in range(len(shape)):
        z = (complex(hand * points[n, 0], points[n, 1]) - shift) / turn
        aligned[n, 0], aligned[n, 1] = z.real, z.imag
    return pose, aligned
