"""From one box to the root's surround in every training image.

Matching the root alone can lock on to the wrong part. So a wide surround is matched, the surest images join
the drawn one to make a mean, and that mean looks for the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats
from models.context.alignment.congealing import congeal, template_for
from models.context.alignment.mesh import GradientMesher, Mesh, Mesher
from models.context.alignment.surround import Finding, SurroundSearch, examine
from models.context.alignment.token_mesher import TokenMesher
from models.examples import Progress, part_of
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import FLIP, apply, scale_of, similarity
from models.landmarks.options import Features

WINDOWS = (4.5, 7.0, 11.0, 2.5)  # sides in units, in the order of trial
NARROW_TRUST = 0.7  # the last holds so little that chance repeats it more easily
SMALLEST_WINDOW, LARGEST_WINDOW = 0.12, 0.9  # of the image's long side
JOINING = (0.3, 0.65, 1.0)  # share of the images that may join the mean, in each round
LEADS = (0.04, 0.08, 0.12)  # likeness above chance that they need
CLEAR = 0.24  # usual lead at which no other window is tried
HANDICAP = 1.25  # until the object is known to be handed, a mirrored fit must be this much better
SYMMETRIC = 0.86  # above this, mirror images are not looked for
# Where the mesh fits as well a little way off, as along an edge, it fixes no place.
_SLIDES = [similarity(1, 0, shift) for shift in ((0, 0), (0.4, 0), (-0.4, 0), (0, 0.4), (0, -0.4))]


@dataclass(frozen=True)
class Drawn:
    """A box that the user drew, in the pixels of a training pyramid."""

    centre: Floats
    size: Floats  # width and height

    @property
    def unit(self) -> float:
        return float(np.sqrt(self.size.prod()))


@dataclass(frozen=True)
class Placing:
    mesher: Mesher
    meshes: list[Mesh]  # those of the drawn images first; a symmetric object may have one in each hand
    agreements: list[float]  # each image's best likeness to the others
    lead: float  # over chance, of the median image or, if that is less, of the first drawn one
    handed: bool


def place(
    images: Sequence[Pyramid],
    drawn: Sequence[Drawn],
    features: Features,
    rng: np.random.Generator,
    progress: Progress,
) -> Placing:
    """The first images have the `drawn` boxes. Those that do not show the surround get no mesh."""
    tokens = TokenMesher.over(images, part_of(progress, 0.0, 0.8)) if features == "dinov2" else None
    start, windows = 0.8 if tokens else 0.0, _windows_about(images[0], drawn[0])
    trials: list[Placing] = []
    for window in windows:
        end = start + 0.6 * (1 - start)
        mesher = tokens or GradientMesher.near([(images[0], window)], rng)
        placing = _grow(mesher, images, drawn, window, rng, part_of(progress, start, end))
        trust = (tokens.trust if tokens else 1) * (NARROW_TRUST if window[0, 0] < windows[0][0, 0] else 1)
        placing = replace(placing, lead=trust * placing.lead)
        start, trials = end, [*trials, placing]
        # A wider window might do better still, but by holding more backdrop than object.
        if placing.lead > CLEAR:
            break
    return max(trials, key=lambda placing: placing.lead)


def _windows_about(image: Pyramid, drawn: Drawn) -> list[Floats]:
    """Poses of windows that hold the root, moved off the image's edges."""
    size = np.array([image.width, image.height])
    unit = max(drawn.unit, SMALLEST_WINDOW * size.max() / WINDOWS[0])
    windows = []
    for side in dict.fromkeys(np.minimum(unit * np.array(WINDOWS), LARGEST_WINDOW * size.max())):
        margin = np.minimum(side, size) / 2
        inward = np.clip(drawn.centre, margin, size - margin)
        windows.append(similarity(side, 0, np.clip(inward, drawn.centre - side / 4, drawn.centre + side / 4)))
    return windows


def _grow(
    mesher: Mesher,
    images: Sequence[Pyramid],
    drawn: Sequence[Drawn],
    window: Floats,
    rng: np.random.Generator,
    progress: Progress,
) -> Placing:
    meshes = [mesher.lay(images[0], window)]
    for done, (share, lead) in enumerate(zip(JOINING, LEADS, strict=True)):
        search = (
            mesher.search(meshes) if isinstance(mesher, TokenMesher) else SurroundSearch.of(meshes, rng).poses
        )
        findings = []
        for index, image in enumerate(images):
            progress((done + index / len(images)) / len(JOINING), "placing the root")
            known = [mesh.pose for mesh in meshes if mesh.image is image]
            poses = search(image) + [pose @ slide for pose in known for slide in _SLIDES]
            if 0 < index < len(drawn):
                poses = _poses_at(drawn[index], poses, meshes[0], drawn[0])
            findings.append(examine(mesher, image, poses, template_for(image, meshes)))
        chance = float(np.median([finding.rival for finding in findings]))
        best = [finding.best(HANDICAP) for finding in findings]
        order = sorted(range(len(drawn), len(images)), key=lambda index: -best[index].likeness)
        joining = [i for i in order[: round(share * len(images))] if best[i].likeness > chance + lead]
        meshes = congeal(mesher, [meshes[0], *(best[i].mesh for i in (*range(1, len(drawn)), *joining))], 2)
    return _settle(mesher, meshes[: len(drawn)], findings, chance)


def _poses_at(drawn: Drawn, found: Sequence[Floats], first: Mesh, first_drawn: Drawn) -> list[Floats]:
    """Poses that put the root in a drawn box, which tells its size but not its rotation or hand."""
    root, side = first.place_of(first_drawn.centre), scale_of(first.pose) * drawn.unit / first_drawn.unit
    turned = [
        similarity(side, degrees, drawn.centre) @ hand @ similarity(1, 0, -root)
        for degrees in range(0, 360, 20)
        for hand in (np.eye(3), FLIP)
    ]
    return turned + [p for p in found if np.linalg.norm(apply(p, root) - drawn.centre) < drawn.unit / 2]


def _settle(mesher: Mesher, drawn: Sequence[Mesh], findings: Sequence[Finding], chance: float) -> Placing:
    """Decide whether the object is handed, and keep the fits that are well above chance."""
    agreements = [max(finding.best().likeness, 0.0) for finding in findings]
    enough = chance + LEADS[-1]
    handed = _symmetry([f for f in findings if f.best().likeness > enough] or findings) < SYMMETRIC
    others = findings[len(drawn) :]
    if handed:
        matches = [finding.best() for finding in others]
    else:
        matches = [f.plain if mesh.mirrored else f.mirrored for mesh, f in zip(drawn, findings, strict=False)]
        matches += [match for finding in others for match in (finding.plain, finding.mirrored)]
    meshes = [*drawn, *(match.mesh for match in matches if match.likeness > enough)]
    # A mean that has drifted to some commoner part no longer fits the box that it began with.
    own = drawn[0].likeness(template_for(drawn[0].image, meshes))
    lead = min(float(np.median(agreements[1:])), own) - chance
    return Placing(mesher, congeal(mesher, meshes, 3), agreements, lead, handed)


def _symmetry(findings: Sequence[Finding]) -> float:
    """How well the worse hand fits beside the better, in the most even images: light and view favour one."""
    worse, better = np.sort([(f.plain.likeness, f.mirrored.likeness) for f in findings]).T
    return float(np.percentile(worse / better.clip(1e-6), 75))
