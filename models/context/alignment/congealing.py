"""Bringing meshes on many images into step with each other, from a wide window down to the root."""

from collections.abc import Sequence

import numpy as np

from models.arrays import Floats
from models.context.alignment.mesh import NODES, Mesh, MeshAligner, pose_of
from models.geometry.pyramid import Pyramid

LONE_TRUST = 0.6  # how much of one image's descriptors another image is expected to share
# The window's rim holds more of the backdrop, and says less about the root.
_FOCUS = (1.3 * np.exp(-(NODES**2).sum(axis=1, keepdims=True) / (2 * 0.4**2))).astype(np.float32)


def template_for(image: Pyramid, meshes: Sequence[Mesh]) -> Floats:
    """The mean (nodes, dimensions) descriptors on the other images, so that no image vouches for itself.

    Where the images disagree the mean is short, and that node counts for little.
    """
    others = [mesh.descriptors for mesh in meshes if mesh.image is not image] or [meshes[0].descriptors]
    return _FOCUS * np.mean(others, axis=0) * (LONE_TRUST if len(others) == 1 else 1)


def congeal(aligner: MeshAligner, meshes: Sequence[Mesh], passes: int) -> list[Mesh]:
    """Bend each mesh to the mean of the others, `passes` times over."""
    for _ in range(passes):
        meshes = [aligner.bend(mesh.image, mesh.pose, template_for(mesh.image, meshes)) for mesh in meshes]
    return list(meshes)


def narrowed(
    kind: type[MeshAligner], meshes: Sequence[Mesh], centre: Floats, share: float, rng: np.random.Generator
) -> list[Mesh]:
    """Finer meshes, on the part of the window about `centre` whose side is `share` of the whole."""
    windows = [(m.image, pose_of(NODES, m.carry(centre + share * NODES), m.mirrored)) for m in meshes]
    aligner = kind.near(windows, rng)
    return congeal(aligner, [aligner.lay(*window) for window in windows], 3)
