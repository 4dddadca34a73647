"""The trials that confidences and visibility are fitted to. Each is an answer on an unseen picture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Floats, Mask
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply, is_inside, is_marked, is_mirroring, scale_of
from models.landmarks.confidence import NEAR, Calibration, ObjectTrials, calibrate
from models.landmarks.detector import pyramid_for, refined
from models.landmarks.locator import Locator
from models.landmarks.locators import Method
from models.landmarks.proposal import best_apart, overlap
from models.landmarks.refine.refiner import Refiner
from models.landmarks.training.validation import FOUND, HeldOut, capped_errors, rough, validated
from models.landmarks.visibility import Visibility, fit_visibility
from models.learning.augmentation import partly_covered
from models.learning.negatives import collage
from models.learning.training_set import TrainingSet

MOST_HELD_OUT = 400
UNMARKED = 0.6  # of a marked object's evidence, from which a decoy may be an object that nobody marked
AMBIGUOUS = 0.25
EMPTY_IMAGES = 12
COVER_SIZES = (0.04, 0.7)  # spans
UNVALIDATED = 0.55  # of the evidence for its own images, what a model gives for others


@dataclass(frozen=True)
class Trial:
    evidence: float
    is_found: bool
    cues: Floats  # (landmarks, CUES)
    right: Mask  # (landmarks,)
    marked: Mask  # (landmarks,)


def fit_calibration(
    training_set: TrainingSet,
    locators: Sequence[Locator],
    refiners: Sequence[Refiner],
    held_out: Sequence[HeldOut],
    method: Method,
    rng: np.random.Generator,
) -> Calibration:
    """Calibrate on the held-out objects, on partly covered copies, and on pictures of nothing."""
    plain = [
        Trial(
            held.proposal.evidence,
            _is_object(held),
            held.cues,
            held.errors < NEAR,
            is_marked(held.truth),
        )
        for held in held_out[:MOST_HELD_OUT]
    ]
    covered = list(_covered_trials(training_set, locators, refiners, method.covers, rng))
    empty = list(_empty_trials(training_set, locators[0], refiners[0], rng))
    decoys = [
        held.decoy for held in held_out if held.decoy and held.decoy < UNMARKED * held.proposal.evidence
    ]
    chance = [*decoys, *(trial.evidence for trial in empty)]
    # A covered trial starts at the truth, and stays there even if it sees nothing. It counts only if it
    # shows more of an object than of chance.
    midway = (max(chance) + np.median([trial.evidence for trial in plain])) / 2
    share = 1 if training_set.fold_count else UNVALIDATED
    objects = ObjectTrials(
        share * np.array([trial.evidence for trial in plain if trial.is_found]),
        share * np.array([trial.evidence for trial in plain if not trial.is_found]),
        share * np.array([each.evidence for each in covered if each.is_found and each.evidence > midway]),
        np.array(chance),
    )
    if not training_set.fold_count:
        plain = [replace(each, cues=each.cues * [share, share, 0.4, 1, 1, 0.7]) for each in plain]
    trials = plain + covered + empty[:3]
    cues, right, marked = (
        np.array(column) for column in zip(*((t.cues, t.right, t.marked) for t in trials), strict=True)
    )
    return calibrate(objects, cues, right, marked, np.arange(len(trials)) < len(plain), method.credit)


def learn_visibility(
    training_set: TrainingSet, held_out: Sequence[HeldOut], calibration: Calibration
) -> Visibility | None:
    """None where training has no missing points, or too few images to tell what they mean."""
    found = [held for held in held_out if _is_found(held.errors)]
    if not (training_set.fold_count and found):
        return None
    return fit_visibility(
        calibration.shortfalls(np.array([held.cues for held in found])),
        np.array([held.proposal.presence + np.zeros(len(held.points)) for held in found]),
        np.array([is_marked(held.truth) for held in found]),
        np.array([is_inside(held.points, *held.image_size) for held in found]),
        (~training_set.marked).sum(axis=0) >= 2,
    )


def _is_object(held: HeldOut) -> bool:
    """An object that is alike in several poses is there, even if the names went to the wrong points."""
    ambiguous = held.proposal.ambiguity > AMBIGUOUS and overlap(
        held.points, held.truth[is_marked(held.truth)]
    )
    return ambiguous or _is_found(held.errors)


def _is_found(errors: Floats) -> bool:
    return bool(np.nanmean(errors) < FOUND)


def _covered_trials(
    training_set: TrainingSet,
    locators: Sequence[Locator],
    refiners: Sequence[Refiner],
    count: int,
    rng: np.random.Generator,
) -> Iterator[Trial]:
    """With something laid over one landmark. A hidden one never counts as right."""
    rows = np.flatnonzero(validated(training_set, locators))
    for number, index in enumerate(np.sort(np.resize(rng.permutation(rows), count)).tolist()):
        specimen, pose, fit = (
            training_set.specimens[index],
            training_set.poses[index],
            1 + training_set.folds[index],
        )
        picture, truth = specimen.crop.image, specimen.points
        if locators[fit].uses_colour:
            picture, pose, truth = (
                specimen.example.load(),
                specimen.to_image @ pose,
                apply(specimen.to_image, truth),
            )
        low, high = COVER_SIZES
        size = scale_of(pose) * low * (high / low) ** rng.random() ** 0.7
        covered, cover = partly_covered(rng, picture, rng.choice(truth[is_marked(truth)]), size)
        if number % 3 == 0 and cover.any():  # as glare or a bubble does, it wipes out and adds no edge
            covered[cover] = np.median(picture[cover], axis=0)
        image = Pyramid(covered)
        proposal = locators[fit].follow(image, rough(pose, rng), is_mirroring(pose))
        points, cues = refined(refiners[fit], image, proposal)
        columns, rows = (
            np.nan_to_num(truth).round().clip(0, [image.width - 1, image.height - 1]).astype(int).T
        )
        errors = capped_errors(points, truth)
        yield Trial(
            proposal.evidence,
            _is_found(errors),
            cues,
            (errors < NEAR) & ~cover[rows, columns],
            is_marked(truth),
        )


def _empty_trials(
    training_set: TrainingSet, locator: Locator, refiner: Refiner, rng: np.random.Generator
) -> Iterator[Trial]:
    """On collages, which any object would fit in."""
    side = int(np.clip(1.6 * locator.sizes.pixels[1], 96, 480))
    sources = [specimen.crop for specimen in training_set.specimens]
    for _ in range(EMPTY_IMAGES):
        image = pyramid_for(locator, collage(rng, (side, side), sources if locator.uses_colour else []))
        (proposal,) = best_apart(locator.propose(image, 1), 1)
        cues = refined(refiner, image, proposal)[1]
        yield Trial(proposal.evidence, False, cues, np.zeros(len(cues), bool), np.ones(len(cues), bool))
