"""Running each fold's model on the images that it has not seen, for the report and the confidences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from models.arrays import Floats
from models.examples import Example, Progress
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import apply, is_marked, scale_of, span_of
from models.landmarks.confidence import NEAR, Calibration, calibrate
from models.landmarks.detector import pyramid_for, refined
from models.landmarks.dinov2.locator import KINDRED, Dinov2Locator
from models.landmarks.locator import Locator
from models.landmarks.proposal import Proposal, best_apart
from models.landmarks.refine.refiner import TRUSTS, Refiner, choose_trust
from models.learning.augmentation import clutter, partly_covered, random_pose
from models.learning.training_set import TrainingSet

ERROR_CAP = 0.25  # spans; a lost object should not outweigh all the others
FOUND = 0.12  # mean error, in spans, below which a proposal is the object
DECOY = 0.6  # of the marked object's evidence
COVER_SHARE = 0.4  # what a covered object counts for, since most that are met in use are not
EMPTY_IMAGES = 12
PULLS = (0.1, 0.4, 0.8)
PULL_TRIALS = 48


@dataclass(frozen=True)
class HeldOut:
    """One marked object, and what a model that never saw its group made of its image."""

    example: Example
    index: int
    image_size: tuple[int, int]
    proposal: Proposal
    points: Floats
    cues: Floats
    decoy: float | None  # the evidence of the likeliest place in the image that is no marked object

    @property
    def truth(self) -> Floats:
        return self.example.objects[self.index]

    @property
    def errors(self) -> Floats:
        """In spans and capped; NaN where there is no label."""
        return capped_errors(self.points, self.truth)


def capped_errors(points: Floats, truth: Floats) -> Floats:
    return np.minimum(np.linalg.norm(points - truth, axis=-1) / span_of(truth), ERROR_CAP)


def hold_out(
    training_set: TrainingSet, locators: Sequence[Locator], refiners: Sequence[Refiner], progress: Progress
) -> list[HeldOut]:
    """Search every whole training image. Without folds, the models have seen them all."""
    images = {
        s.example.name: (s.example, fold)
        for s, fold in zip(training_set.specimens, training_set.folds, strict=True)
    }
    results: list[HeldOut] = []
    for done, (example, fold) in enumerate(images.values()):
        progress(done / len(images), "validating")
        image = pyramid_for(locators[0], example.load())
        marked = [index for index, truth in enumerate(example.objects) if span_of(truth) > 0]
        # Once it is known what a found object looks like, the search may stop at one, as it will in use.
        recent = [held.proposal.evidence for held in results[-50:]]
        sure = float(np.median(recent)) if len(recent) >= 50 else np.inf
        count = len(example.objects)
        ranked = best_apart(locators[1 + fold].propose(image, count), count + (sure == np.inf), sure)
        proposals, decoy = ranked[:count], ranked[count].evidence if len(ranked) > count else None
        costs = np.array(
            [[np.nanmean(capped_errors(p.points, example.objects[i])) for p in proposals] for i in marked]
        )
        chosen = costs.argmin(axis=1)
        rows, columns = linear_sum_assignment(costs)
        chosen[rows] = columns
        for index, choice in zip(marked, chosen, strict=True):
            points, cues = refined(refiners[1 + fold], image, proposals[choice])
            size = (image.width, image.height)
            results.append(HeldOut(example, index, size, proposals[choice], points, cues, decoy))
    return results


def choose_pull(
    training_set: TrainingSet,
    locators: Sequence[Locator],
    refiners: Sequence[Refiner],
    rng: np.random.Generator,
) -> list[Refiner]:
    """Pull towards likely shapes as strongly as suits the held-out objects."""
    errors = np.zeros(len(PULLS))
    for index in training_set.draw(PULL_TRIALS, rng):
        specimen, fit = training_set.specimens[index], 1 + training_set.folds[index]
        start = locators[fit].follow(specimen.crop, _rough(training_set.poses[index], rng), False).points
        ends = [replace(refiners[fit], pull=pull).refine(specimen.crop, start, False)[0] for pull in PULLS]
        errors += [np.nanmean(capped_errors(end, specimen.points)) for end in ends]
    errors[0] *= 0.97  # a near tie goes to what the image shows
    return [replace(refiner, pull=PULLS[errors.argmin()]) for refiner in refiners]


def _rough(pose: Floats, rng: np.random.Generator) -> Floats:
    """About as far off as the pose search leaves it."""
    return pose @ random_pose(rng, 0.05, 4, 0.02)


def weigh_refinement(
    refiners: Sequence[Refiner], held_out: Sequence[HeldOut]
) -> tuple[list[Refiner], list[HeldOut]]:
    """Keep as much of each landmark's refinement as helped the held-out objects."""
    moves = [(held.proposal.points, held.points - held.proposal.points, held.truth) for held in held_out]
    errors = [
        [capped_errors(start + share * move, truth) for start, move, truth in moves] for share in TRUSTS
    ]
    trust = choose_trust(np.array(errors))
    refiners = [replace(refiner, trust=trust) for refiner in refiners]
    return refiners, [
        replace(held, points=refiners[0].trusted(held.proposal.points, held.points)) for held in held_out
    ]


def fit_calibration(
    training_set: TrainingSet,
    locators: Sequence[Locator],
    refiners: Sequence[Refiner],
    held_out: Sequence[HeldOut],
    covers: int,
    rng: np.random.Generator,
) -> Calibration:
    """Calibrate on the held-out objects, on partly covered copies of them, and on pictures of nothing."""
    trials = [(held.cues, held.errors < NEAR, is_marked(held.truth)) for held in held_out[:400]]
    true = [held.proposal.evidence for held in held_out if np.nanmean(held.errors) < FOUND]
    false = [held.proposal.evidence for held in held_out if np.nanmean(held.errors) > 0.9 * ERROR_CAP]
    # A decoy that is nearly as good as the marked object may be one that nobody marked.
    false += [held.decoy for held in held_out if held.decoy and held.decoy < DECOY * held.proposal.evidence]
    if not training_set.fold_count:
        # A model knows its own images by heart; others give roughly half the evidence.
        true = [share * evidence for evidence in true for share in (0.4, 0.55, 0.7)]
        trials += [(cues * [0.5, 0.5, 0.4, 1, 1, 0.7], right, marked) for cues, right, marked in trials]
    for index in training_set.draw(covers, rng):
        fit = 1 + training_set.folds[index]
        trials.append(_covered_trial(training_set, index, locators[fit], refiners[fit], rng))
    for number in range(EMPTY_IMAGES):
        image = Pyramid(clutter(rng, _empty_image_size(training_set)))
        (proposal,) = best_apart(locators[0].propose(image, 1), 1)
        false.append(proposal.evidence)
        if number < 3:
            cues = refined(refiners[0], image, proposal)[1]
            trials.append((cues, np.zeros(len(cues), bool), np.ones(len(cues), bool)))
    if isinstance(locators[0], Dinov2Locator):
        false += [KINDRED] * EMPTY_IMAGES
    true = true or [max(false)]
    return calibrate(
        np.array(true), np.array(false), *(np.array(column) for column in zip(*trials, strict=True))
    )


def _empty_image_size(training_set: TrainingSet) -> int:
    return int(np.clip(1.6 * np.percentile(training_set.image_spans(), 25), 96, 480))


def _covered_trial(
    training_set: TrainingSet, index: int, locator: Locator, refiner: Refiner, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Cues, outcomes and shares with something laid over one landmark. A hidden one never counts as right."""
    crop, pose = training_set.specimens[index].crop, training_set.poses[index]
    truth, span = apply(pose, training_set.truths[index]), scale_of(pose)
    picture, cover = partly_covered(rng, crop.image, rng.choice(truth), span * 0.08 * 6 ** rng.random())
    image = Pyramid(picture)
    points, cues = refined(refiner, image, locator.follow(image, _rough(pose, rng), False))
    columns, rows = np.clip(truth.round().astype(int), 0, [crop.width - 1, crop.height - 1]).T
    right = (np.linalg.norm(points - truth, axis=1) < NEAR * span) & ~cover[rows, columns]
    return cues, right, COVER_SHARE * training_set.marked[index]
