"""Finding objects by deep features: scout, try poses with a coarse marker, and finish with a fine one."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from models.arrays import Floats, require_range, require_shape
from models.examples import Progress, part_of
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply, scale_of, similarity
from models.landmarks.cohort import Cohort
from models.landmarks.deep_marker import Lesson, Marker
from models.landmarks.deep_readout import Regression
from models.landmarks.deep_scout import SIDE, SPANS, Scout, Sighting, fit_scouts
from models.landmarks.deep_tokens import Grid, centred
from models.landmarks.frame import Frame
from models.landmarks.mirroring import LOOKS_SYMMETRIC
from models.landmarks.proposal import Proposal, overlap

COARSE = Lesson(110, 0.28, 0.16, 240, Regression((9, 12), 2, 1e-5, 1536))
FINE = Lesson(280, 0.2, 0.06, 200, Regression((9, 12), 2, 1e-5, 2048))
MOST_TOKENS = 1600  # in one look at the whole image
CLEAR = 0.7  # evidence at which other poses, and other places, are not tried
HOPELESS = 0.3  # evidence below which a pose is not worth another pass
FAINT = 0.12  # a sighting's strength below which it is not followed
SETTLED = 0.12  # spans that a pose may move without being marked again
TRIALS = 12  # specimens that are looked at in a mirror


@dataclass(frozen=True)
class Stage:
    marker: Marker
    usual: float  # the marker's evidence for a held-out object, which is the unit of a proposal's

    def __post_init__(self) -> None:
        require_range("usual evidence", self.usual, 1e-4, 1e4)

    def mark(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        points, evidence = self.marker.mark(image, pose)
        return Proposal(points, mirrored, float(evidence.mean() / self.usual), evidence / self.usual)


@dataclass(frozen=True)
class DeepLocator:
    frame: Frame
    sizes: SizeRange
    handed: bool
    scout: Scout
    coarse: Stage
    fine: Stage

    def __post_init__(self) -> None:
        for stage in (self.coarse, self.fine):
            require_shape("a marker's shape", stage.marker.shape, *self.frame.shape.shape)

    def propose(self, image: Pyramid, objects: int) -> Iterator[Proposal]:
        """Proposals for up to `objects` objects, made lazily so that a caller who is sure saves the rest."""
        clear: list[Proposal] = []
        for look, (to_image, grid) in enumerate(self._looks(image)):
            for rank, sighting in enumerate(islice(self.scout.look(image, to_image, grid), 2 * objects + 1)):
                if sighting.strength < FAINT and (look or rank):
                    break
                if any(overlap(apply(sighting.poses[0], self.frame.shape), each.points) for each in clear):
                    continue
                yield (proposal := self._finish(image, self._examine(image, sighting)))
                if proposal.evidence >= CLEAR and not any(overlap(proposal.points, p.points) for p in clear):
                    clear.append(proposal)
                if len(clear) == objects:
                    return

    def follow(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        """Where the markers lead from a rough pose, and how it looks there."""
        return self._finish(image, self._settle(image, pose, mirrored))

    def _looks(self, image: Pyramid) -> Iterator[tuple[Floats, Grid]]:
        """Grids over the whole image: one for objects of the usual size, then finer ones for small ones."""
        size, side = np.array([image.width, image.height]), math.sqrt(image.width * image.height)
        smallest = min(self.sizes.spans(image.width, image.height, 2))
        finest = max(side / math.sqrt(MOST_TOKENS), size.max() / 100)
        step = max(finest, min(side / SIDE, self.sizes.shares[1] * side / 3.5))
        while step >= finest:
            columns, rows = np.maximum(2, np.round(size / step)).astype(int).tolist()
            yield centred((columns, rows), (size - 1) / 2, step), (columns, rows)
            if smallest >= SPANS[0] * step:
                return
            step /= 1.8

    def _examine(self, image: Pyramid, sighting: Sighting) -> Proposal:
        """The best of the poses that a sighting may stand for, likeliest first."""
        if sighting.tokens_across < 1.2 * SPANS[0]:
            pose, grid = sighting.poses[0], (SIDE - 2, SIDE - 2)
            closer = centred(grid, pose[:2, 2], scale_of(pose) / 5)
            sighting = next(self.scout.look(image, closer, grid))
        hands = [False, True] if self.handed else [False]
        hands.sort(key=lambda mirrored: -sighting.fits[mirrored])
        poses = [(sighting.poses[mirrored], mirrored) for mirrored in hands]
        poses += [(poses[0][0] @ similarity(1, degrees), hands[0]) for degrees in (120, 240)]
        tried = []
        for pose, mirrored in poses if sighting.strength >= FAINT else poses[:1]:
            tried.append(self._settle(image, pose, mirrored))
            if tried[-1].evidence >= CLEAR:
                break
        return max(tried, key=lambda proposal: proposal.evidence)

    def _settle(self, image: Pyramid, pose: Floats, mirrored: bool) -> Proposal:
        for _ in range(3):
            proposal = self.coarse.mark(image, pose, mirrored)
            before, pose = pose, self._pose_of(proposal)
            moves = apply(np.linalg.inv(before) @ pose, self.frame.shape) - self.frame.shape
            if np.linalg.norm(moves, axis=1).mean() < SETTLED or proposal.evidence < HOPELESS:
                break
        return proposal

    def _finish(self, image: Pyramid, rough: Proposal) -> Proposal:
        if rough.evidence < HOPELESS:
            return rough
        return self.fine.mark(image, self._pose_of(rough), rough.mirrored)

    def _pose_of(self, proposal: Proposal) -> Floats:
        return self.frame.align(proposal.points, proposal.mirrored)[0]


def fit_deep_locators(
    cohort: Cohort, handed: bool | None, rng: np.random.Generator, progress: Progress
) -> tuple[list[DeepLocator], Floats]:
    """The locators, and a sample of the (n, landmarks, 2) errors that they leave, in the frame."""
    sizes = SizeRange.of(cohort.image_spans(), np.array([np.prod(s.image_size) for s in cohort.specimens]))
    scouts = fit_scouts(cohort, False, rng, part_of(progress, 0.0, 0.3))
    coarse, _ = _fit_stages(COARSE, cohort, rng, part_of(progress, 0.3, 0.5))
    fine, errors = _fit_stages(FINE, cohort, rng, part_of(progress, 0.5, 1.0))

    def assemble(handed: bool) -> list[DeepLocator]:
        return [
            DeepLocator(cohort.frame, sizes, handed, *fit) for fit in zip(scouts, coarse, fine, strict=True)
        ]

    return assemble(_is_handed(cohort, assemble(False), rng) if handed is None else handed), errors


def _fit_stages(
    lesson: Lesson, cohort: Cohort, rng: np.random.Generator, progress: Progress
) -> tuple[list[Stage], Floats]:
    markers, errors, evidence = lesson.fit(cohort, rng, progress)
    # A marker knows its own images by heart; others give roughly half the evidence.
    usual = float(np.median(evidence)) * (1 if cohort.fold_count else 0.5)
    return [Stage(marker, usual) for marker in markers], errors


def _is_handed(cohort: Cohort, locators: list[DeepLocator], rng: np.random.Generator) -> bool:
    """Whether a locator that knows one hand finds held-out objects clearly fainter in a mirror."""
    if not cohort.fold_count:
        return False
    reflected = []
    for index in np.unique(cohort.draw(TRIALS, rng)):
        specimen, locator = cohort.specimens[index], locators[1 + cohort.folds[index]]
        mirror = specimen.mirrored()
        reflected.append(next(locator.propose(mirror.crop, 1)).evidence)
    return bool(np.median(reflected) < LOOKS_SYMMETRIC)
