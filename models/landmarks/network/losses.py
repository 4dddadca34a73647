"""What the two networks are trained to give. `pose_maps` and `landmark_maps` read their outputs."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.arrays import Floats
from models.geometry.transforms import is_inside, is_mirroring, rotation_of, scale_of
from models.landmarks.network.crops import SIDE
from models.landmarks.network.pose_maps import (
    CENTRE,
    LOG_SIZE,
    POSE_MAPS,
    POSE_SPAN,
    POSE_STRIDE,
    POSES,
    TURNS,
)
from models.landmarks.network.scenes import Labels
from models.landmarks.network.window import LANDMARK_STRIDE
from models.learning.specimens import SURROUND

MOST_TAUGHT = 16  # landmarks that the pose network learns too
POSE_WIDTH, LANDMARK_WIDTH = 4.5, 3.0  # pixels, the standard deviation of the bump about a true place
PRESENCE_WEIGHT = 0.3  # of whether a landmark is there, beside where

_CELLS = POSE_STRIDE * np.mgrid[: SIDE // POSE_STRIDE, : SIDE // POSE_STRIDE][::-1].reshape(2, -1).T


def taught(landmarks: int) -> Floats:
    """The landmarks that the pose network has maps of."""
    return np.arange(0, landmarks, 1 + (landmarks - 1) // MOST_TAUGHT)


def pose_loss(maps: Tensor, batch: Sequence[Labels]) -> Tensor:
    """For (n, maps, rows, columns) of n crops.

    Each heat map has one softmax over the whole batch. That converges in hundreds of steps, and crops
    without the object push it down. Its sum is held to the number of objects, so peaks can be counted.
    """
    heat, known, weights, log_sizes, poses = (
        torch.tensor(np.array(part), dtype=torch.float32, device=maps.device)
        for part in zip(*map(_pose_targets, batch), strict=True)
    )
    maps = maps.flatten(2)
    logits = torch.cat([maps[:, CENTRE, None], maps[:, POSE_MAPS:]], dim=1) - 1e4 * (1 - known)
    totals, counts = logits.logsumexp((0, 2)), heat.sum((0, 2))
    located = (totals * counts - (heat * logits * known).sum((0, 2))) / counts.clamp(min=1)
    counted = functional.smooth_l1_loss(totals[0], counts[0].clamp(min=0.1).log())
    weights = weights / weights.sum().clamp(min=1)
    sized = (weights * (maps[:, LOG_SIZE] - log_sizes).abs()).sum()
    turned = -(weights * (poses * maps[:, POSES].log_softmax(1)).sum(1)).sum()
    return located[0] + located[1:].mean() + counted + 2 * sized + turned


def _pose_targets(labels: Labels) -> tuple[Floats, ...]:
    """For each cell: the heat, whether that is known, and the nearest object's weight, size and pose."""
    places = np.concatenate(
        [labels.poses[:, None, :2, 2], labels.points[:, taught(labels.points.shape[1])]], axis=1
    )
    if not len(places):
        nothing = np.zeros((places.shape[1], len(_CELLS)))
        return nothing, nothing + 1, nothing[0], nothing[0], np.zeros((2 * TURNS, len(_CELLS)))
    squares = ((places[:, :, None] - _CELLS) ** 2).sum(axis=-1)
    bumps = np.exp(-np.nan_to_num(squares, nan=1e6) / (2 * POSE_WIDTH**2))
    heat = bumps.sum(axis=0) * POSE_STRIDE**2 / (2 * np.pi * POSE_WIDTH**2)
    spans = np.array([scale_of(pose) for pose in labels.poses])
    reach = squares[:, 0] / spans[:, None] ** 2
    # A landmark that is not marked may lie anywhere about its object.
    known = ~(np.isnan(squares) & (reach < SURROUND**2)[:, None]).any(axis=0)
    nearest = reach.argmin(axis=0)
    weights = np.exp(-reach.min(axis=0) / (2 * 0.17**2))
    turns = np.array([_shares_of_turns(pose) for pose in labels.poses])
    return heat * known, known, weights, np.log(spans / POSE_SPAN)[nearest], turns[nearest].T


def _shares_of_turns(pose: Floats) -> Floats:
    """(2 * TURNS,): the pose's rotation shared between the nearest two that are told apart, in its hand."""
    steps = (rotation_of(pose) * TURNS / 360 - np.arange(TURNS) + TURNS / 2) % TURNS - TURNS / 2
    return np.roll(np.pad((1 - np.abs(steps)).clip(0), (0, TURNS)), TURNS * is_mirroring(pose))


def landmark_loss(maps: Tensor, points: Floats, marked: Floats) -> Tensor:
    """For (n, 2 * landmarks, rows, columns) of n windows, with labels as `Sampler.window_crop` gives them.

    Each heat map has its own softmax, whose log-sum says whether the landmark is in the window.
    """
    rows, columns = maps.shape[2:]
    inside = is_inside(points, LANDMARK_STRIDE * columns - 2, LANDMARK_STRIDE * rows - 2)
    labels = [*np.where(inside[..., None], points, 0).transpose(2, 0, 1), inside, ~np.isnan(points[..., 0])]
    labels += [np.nan_to_num(marked), ~np.isnan(marked)]
    x, y, is_in, is_known, is_marked, is_told = torch.tensor(
        np.array(labels), dtype=torch.float32, device=maps.device
    )
    across, down = (
        (
            -((LANDMARK_STRIDE * torch.arange(count, device=maps.device) - at[..., None]) ** 2)
            / (2 * LANDMARK_WIDTH**2)
        ).softmax(-1)
        for at, count in ((x, columns), (y, rows))
    )
    logits, presence = maps.flatten(2).chunk(2, dim=1)
    totals = logits.logsumexp(-1)
    located = totals - ((down[..., None] * across[..., None, :]).flatten(2) * logits).sum(-1)
    seen = functional.binary_cross_entropy_with_logits(totals, is_in, is_known)
    at_point = (logits.detach().softmax(-1) * presence).sum(-1)
    present = functional.binary_cross_entropy_with_logits(at_point, is_marked, is_told)
    return (located * is_in).sum() / is_in.sum().clamp(min=1) + PRESENCE_WEIGHT * (seen + present)
