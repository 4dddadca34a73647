"""From one box to the root's surround in every training image.

Matching the root alone can lock on to the wrong part. So a wide surround is matched, the surest images join
the drawn one to make a mean, and that mean looks for the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats
from models.context.alignment.congealing import congeal, template_for
from models.context.alignment.fits import BestFits, fit_from
from models.context.alignment.gradient_aligner import GradientAligner
from models.context.alignment.mesh import Mesh, MeshAligner
from models.context.alignment.token_aligner import TokenAligner
from models.examples import Progress, part_of
from models.geometry.hands import LOOKS_SYMMETRIC, Hands
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import FLIP, apply, scale_of, similarity
from models.landmarks.options import Features

WINDOWS = (4.5, 7.0, 11.0, 2.5)  # sides in units, in the order of trial
NARROW_TRUST = 0.7  # the last holds so little that chance repeats it more easily
SMALLEST_WINDOW, LARGEST_WINDOW = 0.12, 0.9  # of the image's long side
# In each round, the share of the images that may join the mean, and the likeness above chance that they need
ROUNDS = ((0.3, 0.04), (0.65, 0.08), (1.0, 0.12))
CLEAR_MARGIN = 0.24  # usual margin at which no other window is tried
# Where the mesh fits as well a little way off, as along an edge, it fixes no place.
_SLIDES = [similarity(1, 0, shift) for shift in ((0, 0), (0.4, 0), (-0.4, 0), (0, 0.4), (0, -0.4))]


@dataclass(frozen=True)
class DrawnBox:
    """A box that the user drew, in the pixels of a training pyramid."""

    centre: Floats
    size: Floats  # width and height

    @property
    def unit(self) -> float:
        """The side of a square that is as large as the box."""
        return float(np.sqrt(self.size.prod()))


@dataclass(frozen=True)
class Placing:
    aligner: MeshAligner
    meshes: list[Mesh]  # those of the drawn images first; a symmetric object may have one in each hand
    agreements: list[float]  # each image's best likeness to the others
    margin: float  # over chance, of the median image or, if that is less, of the first drawn one
    handed: bool


def place(
    images: Sequence[Pyramid],
    drawn: Sequence[DrawnBox],
    features: Features,
    rng: np.random.Generator,
    progress: Progress,
    hands: Hands | None = None,
) -> Placing:
    """The first images have the `drawn` boxes. Those that do not show the surround get no mesh."""
    tokens = TokenAligner.over(images, part_of(progress, 0.0, 0.8)) if features == "dinov2" else None
    start, windows = 0.8 if tokens else 0.0, _windows_about(images[0], drawn[0])
    trials: list[Placing] = []
    for window in windows:
        end = start + 0.6 * (1 - start)
        aligner = tokens or GradientAligner.near([(images[0], window)], rng)
        placing = _place_in_window(aligner, images, drawn, window, hands, rng, part_of(progress, start, end))
        trust = aligner.trust * (NARROW_TRUST if window[0, 0] < windows[0][0, 0] else 1)
        placing = replace(placing, margin=trust * placing.margin)
        start, trials = end, [*trials, placing]
        # A wider window might do better still, but by holding more backdrop than object.
        if placing.margin > CLEAR_MARGIN:
            break
    return max(trials, key=lambda placing: placing.margin)


def _windows_about(image: Pyramid, drawn: DrawnBox) -> list[Floats]:
    """Poses of windows that hold the root, moved off the image's edges."""
    size = np.array([image.width, image.height])
    unit = max(drawn.unit, SMALLEST_WINDOW * size.max() / WINDOWS[0])
    windows = []
    for side in dict.fromkeys(np.minimum(unit * np.array(WINDOWS), LARGEST_WINDOW * size.max())):
        half = np.minimum(side, size) / 2
        inward = np.clip(drawn.centre, half, size - half)
        windows.append(similarity(side, 0, np.clip(inward, drawn.centre - side / 4, drawn.centre + side / 4)))
    return windows


def _place_in_window(
    aligner: MeshAligner,
    images: Sequence[Pyramid],
    drawn: Sequence[DrawnBox],
    window: Floats,
    hands: Hands | None,
    rng: np.random.Generator,
    progress: Progress,
) -> Placing:
    meshes = [aligner.lay(images[0], window)]
    # Until the object is known to differ from its mirror image, a mirrored fit must be clearly better.
    mirror_weight = 0.0 if hands == "one" else LOOKS_SYMMETRIC
    for done, (share, margin) in enumerate(ROUNDS):
        search, all_fits = aligner.search(meshes, rng), []
        for index, image in enumerate(images):
            progress((done + index / len(images)) / len(ROUNDS), "placing the root")
            known = [mesh.pose for mesh in meshes if mesh.image is image]
            poses = search(image) + [pose @ slide for pose in known for slide in _SLIDES]
            if 0 < index < len(drawn):
                poses = _poses_at(drawn[index], poses, meshes[0], drawn[0])
            all_fits.append(fit_from(aligner, image, poses, template_for(image, meshes)))
        chance = float(np.median([fits.rival for fits in all_fits]))
        best = [fits.best(mirror_weight) for fits in all_fits]
        order = sorted(range(len(drawn), len(images)), key=lambda index: -best[index].likeness)
        joining = [i for i in order[: round(share * len(images))] if best[i].likeness > chance + margin]
        meshes = congeal(aligner, [meshes[0], *(best[i].mesh for i in (*range(1, len(drawn)), *joining))], 2)
    return _keep_clear_fits(aligner, meshes[: len(drawn)], all_fits, chance, hands)


def _poses_at(drawn: DrawnBox, found: Sequence[Floats], first: Mesh, first_drawn: DrawnBox) -> list[Floats]:
    """Poses that put the root in a drawn box, which tells its size but not its rotation or hand."""
    root, side = first.place_of(first_drawn.centre), scale_of(first.pose) * drawn.unit / first_drawn.unit
    turned = [
        similarity(side, degrees, drawn.centre) @ hand @ similarity(1, 0, -root)
        for degrees in range(0, 360, 20)
        for hand in (np.eye(3), FLIP)
    ]
    return turned + [p for p in found if np.linalg.norm(apply(p, root) - drawn.centre) < drawn.unit / 2]


def _keep_clear_fits(
    aligner: MeshAligner,
    drawn: Sequence[Mesh],
    all_fits: Sequence[BestFits],
    chance: float,
    hands: Hands | None,
) -> Placing:
    """Decide whether the object is handed, and keep the fits that are well above chance."""
    agreements = [max(fits.best().likeness, 0.0) for fits in all_fits]
    enough = chance + max(margin for _, margin in ROUNDS)
    clear = [fits for fits in all_fits if fits.best().likeness > enough]
    handed = hands == "both" or _symmetry(clear or all_fits) < LOOKS_SYMMETRIC
    others = all_fits[len(drawn) :]
    if handed:
        matches = [fits.plain if hands == "one" else fits.best() for fits in others]
    else:
        matches = [f.plain if mesh.mirrored else f.mirrored for mesh, f in zip(drawn, all_fits, strict=False)]
        matches += [match for fits in others for match in (fits.plain, fits.mirrored)]
    meshes = [*drawn, *(match.mesh for match in matches if match.likeness > enough)]
    # A mean that has drifted to some commoner part no longer fits the box that it began with.
    own = drawn[0].likeness(template_for(drawn[0].image, meshes))
    margin = min(float(np.median(agreements[1:])), own) - chance
    return Placing(aligner, congeal(aligner, meshes, 3), agreements, margin, handed)


def _symmetry(all_fits: Sequence[BestFits]) -> float:
    """How well the worse hand fits beside the better, in the most even images: light and view favour one."""
    worse, better = np.sort([(f.plain.likeness, f.mirrored.likeness) for f in all_fits]).T
    return float(np.percentile(worse / better.clip(1e-6), 75))
