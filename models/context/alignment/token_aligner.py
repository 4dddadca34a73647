"""Meshes laid by DINOv2 features, for objects that share too little texture for gradients.

A token says which part it shows whatever that part's pose, so one pass of the backbone serves every window.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Self

import cv2
import numpy as np

from models.arrays import Floats
from models.context.alignment.mesh import NODES, Describer, Mesh, MeshAligner, Search, Window, whitening_of
from models.examples import Progress, no_progress
from models.features.dinov2 import patch_features
from models.features.tokens import Grid, centred, view_of
from models.features.vision_transformer import PATCH
from models.geometry.mean_shift import clusters
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import FLIP, apply, is_mirroring, similarity
from models.geometry.voting import Layout, Matches, pair_votes
from models.landmarks.options import Features

LAYERS = (9, 12)
WINDOW_GRID, WINDOW_TOKENS = (13, 13), 10  # the grid over a window, and how many tokens the window spans
TRUST = 0.75  # beside gradients, for unlike objects still share some tokens
VARIED = 0.2  # variance of the tokens, below which the pictures show little but their own frames
TRIED = 3  # poses for each hand


@dataclass(frozen=True)
class TokenAligner(MeshAligner):
    features: ClassVar[Features] = "dinov2"
    # Tokens are coarse, so each smaller window is more exact than the last.
    narrowing: ClassVar[tuple[float, ...]] = (5.0, 2.0, 1.0, 0.6)
    averaged: ClassVar[int] = 2

    maps: dict[tuple[Pyramid, bool], tuple[Floats, Floats]]  # by image and hand: tokens, and grid to image
    variance: float  # of the tokens

    @property
    def trust(self) -> float:
        return TRUST * min(1.0, self.variance / VARIED)

    @classmethod
    def over(
        cls,
        images: Sequence[Pyramid],
        progress: Progress,
        *,
        tokens: int = 400,  # over each
    ) -> Self:
        """An aligner for whole images."""
        views = []
        for image in images:
            size = np.array([image.width, image.height])
            step = max(math.sqrt(size.prod() / tokens), size.max() / (tokens / 4))
            grid = math.ceil(image.width / step), math.ceil(image.height / step)
            to_middle = centred(grid, np.zeros(2), step)
            views += [
                (image, similarity(1, 0, size / 2) @ hand @ to_middle, grid) for hand in (np.eye(3), FLIP)
            ]
        return cls._of(views, progress)

    @classmethod
    def near(cls, windows: Sequence[Window], rng: np.random.Generator) -> Self:
        to_window = centred(WINDOW_GRID, np.zeros(2), 1 / WINDOW_TOKENS)
        return cls._of([(image, pose @ to_window, WINDOW_GRID) for image, pose in windows], no_progress)

    @classmethod
    def _of(cls, views: Sequence[tuple[Pyramid, Floats, Grid]], progress: Progress) -> Self:
        tokens = []
        for done, (image, to_image, grid) in enumerate(views):
            progress(done / len(views), "computing deep features")
            tokens.append(patch_features([view_of(image, to_image, grid)], LAYERS).reshape(*grid[::-1], -1))
        samples = np.concatenate([each.reshape(-1, each.shape[-1]) for each in tokens])
        centre = samples.mean(axis=0)
        samples = (samples - centre) @ _placeless()
        whitening = _placeless() @ whitening_of(samples)
        return cls(
            {
                (image, is_mirroring(to_image)): ((each - centre) @ whitening, to_image)
                for (image, to_image, _), each in zip(views, tokens, strict=True)
            },
            float((samples**2).sum(axis=1).mean()),
        )

    def describer(self, image: Pyramid, pose: Floats) -> Describer:
        tokens, to_image = self.maps[image, is_mirroring(pose)]
        to_grid = np.linalg.inv(to_image) @ pose
        return lambda places: _sample(tokens, apply(to_grid, places))

    def search(
        self,
        meshes: Sequence[Mesh],
        rng: np.random.Generator,
        *,
        voters: int = 50,  # nodes
    ) -> Search:
        template = np.mean([mesh.descriptors for mesh in meshes], axis=0)
        strengths = np.linalg.norm(template, axis=1) * np.exp(-(NODES**2).sum(axis=1) / (2 * 0.35**2))
        nodes = np.argsort(-strengths)[:voters]
        layout = Layout.about(NODES[nodes], scatter=0.06)  # of the window
        return lambda image: [
            pose for hand in (False, True) for pose in _vote(layout, template[nodes], *self.maps[image, hand])
        ]


@cache
def _placeless(
    *,
    dropped_axes: int = 64,  # of the tokens
) -> Floats:
    """A projection that removes what tokens say of their place in a picture, which any two pictures share."""
    noise = np.random.default_rng(0).integers(256, size=(20 * PATCH, 20 * PATCH), dtype=np.uint8)
    pictures = noise, cv2.GaussianBlur(noise, (0, 0), 3)
    tokens = np.concatenate([patch_features([picture], LAYERS)[0] for picture in pictures])
    return np.linalg.eigh(tokens.T @ tokens)[1][:, :-dropped_axes]


def _vote(
    layout: Layout,
    looks: Floats,
    tokens: Floats,
    to_image: Floats,
    *,
    smallest_window: float = 3.0,  # tokens
) -> list[Floats]:
    """Each node finds the token most like it, and pairs of them vote for the window."""
    flat = tokens.reshape(-1, tokens.shape[-1])
    rows, columns = np.divmod(
        (looks @ flat.T / np.linalg.norm(flat, axis=1).clip(1e-6)).argmax(axis=1), tokens.shape[1]
    )
    votes = pair_votes(layout, Matches(np.arange(len(looks)), np.column_stack([columns, rows]).astype(float)))
    votes = votes[(votes.scales > smallest_window) & (votes.scales < 2 * max(tokens.shape[:2]))]
    height, width = tokens.shape[:2]
    poses = [similarity(min(width, height), 0, (width / 2, height / 2))]  # lest there be none
    for cluster in clusters(votes.points, votes.covariances, most=TRIED) if votes else []:
        turns = votes.turns[cluster.members]
        poses.append(similarity(np.median(np.abs(turns)), -np.angle(turns.sum(), deg=True), cluster.centre))
    return [to_image @ pose for pose in poses]


def _sample(tokens: Floats, places: Floats) -> Floats:
    positions = places[None].astype(np.float32)
    return cv2.remap(tokens, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
