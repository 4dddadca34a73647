"""The best fits of a mesh to one image, from several starting poses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.context.alignment.mesh import Mesh, MeshAligner
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply, scale_of

OTHER_PLACE = 0.25  # of the window, between two poses' edges
CONVINCING = 0.45  # likeness that chance seldom reaches
CROSS = np.array([(-0.5, 0), (0.5, 0), (0, -0.5), (0, 0.5)])


@dataclass(frozen=True)
class MeshFit:
    mesh: Mesh
    likeness: float


@dataclass(frozen=True)
class BestFits:
    """The best fit to one image in each hand."""

    plain: MeshFit
    mirrored: MeshFit
    rival: float  # the likeness of the best fit by chance

    def best(self, mirror_weight: float = 1.0) -> MeshFit:
        """The better fit, once the mirrored one's likeness is multiplied by `mirror_weight`."""
        return self.mirrored if mirror_weight * self.mirrored.likeness > self.plain.likeness else self.plain


def fit_from(aligner: MeshAligner, image: Pyramid, poses: Sequence[Floats], template: Floats) -> BestFits:
    """Bend the mesh to the (nodes, dimensions) template from each 3x3 pose. Each hand must have one."""
    meshes = [aligner.bend(image, pose, template) for pose in poses]
    matches = sorted((MeshFit(mesh, mesh.likeness(template)) for mesh in meshes), key=lambda m: -m.likeness)
    plain, mirrored = ([match for match in matches if match.mesh.mirrored == hand] for hand in (False, True))
    best, *others = mirrored if matches[0].mesh.mirrored else plain
    others = [match for match in others if not is_same_pose(match.mesh.pose, best.mesh.pose, OTHER_PLACE)]
    rival = next((match for match in others if not _is_second(match, best)), (others or matches)[-1])
    return BestFits(plain[0], mirrored[0], rival.likeness)


def _is_second(match: MeshFit, best: MeshFit) -> bool:
    """Whether a fit is a further object, and so no measure of chance."""
    apart = np.linalg.norm(match.mesh.pose[:2, 2] - best.mesh.pose[:2, 2]) / scale_of(best.mesh.pose)
    return bool(apart > 0.5 and match.likeness > max(CONVINCING, 0.75 * best.likeness))


def is_same_pose(first: Floats, second: Floats, within: float) -> bool:
    """Whether two 3x3 poses of a window differ by less than the share `within` of its side."""
    apart = np.linalg.norm(apply(first, CROSS) - apply(second, CROSS), axis=1)
    return bool(apart.mean() < within * scale_of(first))
