"""From one box to the root's surround in every training image.

Matching the root alone can lock on to the wrong part. So a wide surround is matched, the surest images join
the drawn one to make a mean, and that mean looks for the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.arrays import Floats
from models.context.congealing import congeal, template_for
from models.context.mesh import Mesh, Mesher
from models.context.surround import Match, SurroundSearch, same_pose, verify
from models.examples import Progress
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply, scale_of, similarity
from models.landmarks.frame import FLIP

WINDOWS = (4.5, 7.0, 3.0, 11.0)  # sides in units, in the order of trial
SMALLEST_WINDOW, LARGEST_WINDOW = 0.12, 0.9  # of the image's long side
PROBES = 8  # images on which a window is tried
DISTINCT = 0.18  # lead in likeness at which no other window is tried
JOINING = (0.3, 0.65, 1.0)  # share of the images that may join the mean, in each round
LEAD = (0.04, 0.08, 0.12)  # likeness above chance that they need
HANDICAP = 1.25  # until the object is known to be handed, a mirrored fit must be this much better
SYMMETRIC = 0.86  # above which mirror images are not looked for
OTHER_PLACE = 0.25  # of the window


@dataclass(frozen=True)
class Drawn:
    """A box that the user drew, in the pixels of a training pyramid."""

    centre: Floats
    size: Floats  # width and height

    @property
    def unit(self) -> float:
        return float(np.sqrt(self.size.prod()))


@dataclass(frozen=True)
class Finding:
    """The best fit to one image in each hand."""

    plain: Match
    mirrored: Match
    rival: float  # the likeness of the best fit somewhere else

    @classmethod
    def of(cls, matches: Sequence[Match]) -> "Finding":
        plain, mirrored = (next(m for m in matches if m.mesh.mirrored == hand) for hand in (False, True))
        best = matches[0].mesh
        rivals = (
            match.likeness
            for match in matches
            if match.mesh.mirrored == best.mirrored and not same_pose(match.mesh.pose, best.pose, OTHER_PLACE)
        )
        return cls(plain, mirrored, next(rivals, matches[-1].likeness))

    def best(self, handicap: float = 1.0) -> Match:
        return self.mirrored if self.mirrored.likeness > handicap * self.plain.likeness else self.plain


@dataclass(frozen=True)
class Placing:
    meshes: list[Mesh]  # the first drawn image's comes first; a symmetric object may have one in each hand
    agreements: list[float]  # each image's best likeness to the others
    handed: bool


def place(
    images: Sequence[Pyramid], drawn: Sequence[Drawn], rng: np.random.Generator, progress: Progress
) -> Placing:
    """The first images have the `drawn` boxes. Those that do not show the surround get no mesh."""
    progress(0.0, "choosing the surround")
    mesher, first = _choose_window(images, drawn[0], rng)
    meshes = [first]
    for done, (share, lead) in enumerate(zip(JOINING, LEAD, strict=True), start=1):
        search, findings = SurroundSearch.of(meshes, rng), []
        for index, image in enumerate(images):
            progress((done + index / len(images)) / (1 + len(JOINING)), "placing the root")
            poses = search.poses(image) + [mesh.pose for mesh in meshes if mesh.image is image]
            if index < len(drawn):
                poses = _poses_at(drawn[index], poses, meshes[0], drawn[0])
            findings.append(Finding.of(verify(mesher, image, poses, template_for(image, meshes))))
        enough = float(np.median([finding.rival for finding in findings])) + lead
        best = [finding.best(HANDICAP) for finding in findings]
        order = sorted(range(len(drawn), len(images)), key=lambda index: -best[index].likeness)
        joining = [index for index in order[: round(share * len(images))] if best[index].likeness > enough]
        joined = [*range(1, len(drawn)), *sorted(joining)]
        meshes = congeal(mesher, [meshes[0], *(best[index].mesh for index in joined)], 2)

    symmetry = _symmetry([findings[index] for index in (0, *joined)])
    handed, meshes = symmetry < SYMMETRIC, [meshes[0], *meshes[1 : len(drawn)]]
    for index, finding in enumerate(findings):
        if index < len(drawn):
            matches = [] if handed else [finding.plain if meshes[index].mirrored else finding.mirrored]
        else:
            matches = [finding.best()] if handed else [finding.plain, finding.mirrored]
        meshes += [match.mesh for match in matches if match.likeness > enough]
    agreements = [max(finding.best().likeness, 0.0) for finding in findings]
    return Placing(congeal(mesher, meshes, 3), agreements, handed)


def _poses_at(drawn: Drawn, found: Sequence[Floats], first: Mesh, first_drawn: Drawn) -> list[Floats]:
    """Poses that put the root in a drawn box, which tells its size but not its rotation or hand."""
    root, side = first.place_of(first_drawn.centre), scale_of(first.pose) * drawn.unit / first_drawn.unit
    turned = [
        similarity(side, degrees, drawn.centre) @ hand @ similarity(1, 0, -root)
        for degrees in range(0, 360, 20)
        for hand in (np.eye(3), FLIP)
    ]
    return turned + [p for p in found if np.linalg.norm(apply(p, root) - drawn.centre) < drawn.unit / 2]


def _symmetry(findings: Sequence[Finding]) -> float:
    """How well the worse hand fits beside the better, in the most even images: light and view favour one."""
    worse, better = np.sort([(f.plain.likeness, f.mirrored.likeness) for f in findings]).T
    return float(np.percentile(worse / better.clip(1e-6), 75))


def _choose_window(images: Sequence[Pyramid], drawn: Drawn, rng: np.random.Generator) -> tuple[Mesher, Mesh]:
    """A window that stands out in other images. A wider one might hold more backdrop than object."""
    size = np.array([images[0].width, images[0].height])
    unit = np.clip(drawn.unit, SMALLEST_WINDOW * size.max() / WINDOWS[0], None)
    sides = dict.fromkeys(np.minimum(unit * np.array(WINDOWS), LARGEST_WINDOW * size.max()))
    trials = []
    for side in sides:
        inward = np.clip(drawn.centre, np.minimum(side, size) / 2, size - np.minimum(side, size) / 2)
        pose = similarity(side, 0, np.clip(inward, drawn.centre - side / 4, drawn.centre + side / 4))
        mesher = Mesher.near([(images[0], pose)], rng)
        first = mesher.lay(images[0], pose)
        search, leads = SurroundSearch.of([first], rng), []
        for image in images[1 : 1 + PROBES]:
            finding = Finding.of(verify(mesher, image, search.poses(image), template_for(image, [first])))
            leads.append(finding.best().likeness - finding.rival)
        trials.append((np.percentile(leads, 70), mesher, first))
        if trials[-1][0] > DISTINCT:
            break
    return max(trials, key=lambda trial: trial[0])[1:]
