"""Running each fold's model on the images that it has not seen, for the report and the confidences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from models.accuracy.comparison import CAP
from models.arrays import Floats, Mask
from models.examples import Example, Progress
from models.geometry.transforms import span_of
from models.landmarks.detector import pyramid_for, refined
from models.landmarks.locator import Locator
from models.landmarks.proposal import Proposal, best_apart
from models.landmarks.refine.refiner import TRUSTS, Refiner, choose_trust
from models.learning.augmentation import random_pose
from models.learning.training_set import TrainingSet

FOUND = 0.12  # mean error, in spans, below which a proposal is the object
SURE_AFTER = 12  # objects, whose images are searched to the end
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
    return np.minimum(np.linalg.norm(points - truth, axis=-1) / span_of(truth), CAP)


def validated(training_set: TrainingSet, locators: Sequence[Locator]) -> Mask:
    """(specimens,): those whose fold has a locator that was fitted without it. Without folds, all."""
    return np.asarray(1 + training_set.folds < len(locators))


def hold_out(
    training_set: TrainingSet, locators: Sequence[Locator], refiners: Sequence[Refiner], progress: Progress
) -> list[HeldOut]:
    """Search each whole image that can be validated on. Without folds, the models have seen them all."""
    specimens, folds = training_set.specimens, training_set.folds
    rows = np.flatnonzero(validated(training_set, locators)).tolist()
    images = {specimens[row].example.name: (specimens[row].example, folds[row]) for row in rows}
    results: list[HeldOut] = []
    for done, (example, fold) in enumerate(images.values()):
        progress(done / len(images), "validating")
        image = pyramid_for(locators[0], example.load())
        marked = [index for index, truth in enumerate(example.objects) if span_of(truth) > 0]
        # Once it is known what a found object looks like, the search may stop at one, as it will in use.
        recent = [held.proposal.evidence for held in results[-50:]]
        sure = float(np.median(recent)) if len(recent) >= SURE_AFTER else np.inf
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
        start = locators[fit].follow(specimen.crop, rough(training_set.poses[index], rng), False).points
        ends = [replace(refiners[fit], pull=pull).refine(specimen.crop, start, False)[0] for pull in PULLS]
        errors += [np.nanmean(capped_errors(end, specimen.points)) for end in ends]
    errors *= 1.05 ** np.arange(len(PULLS))  # a near tie goes to what the image shows
    return [replace(refiner, pull=PULLS[errors.argmin()]) for refiner in refiners]


def rough(pose: Floats, rng: np.random.Generator) -> Floats:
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
    # One more object, which does best with half of each, steadies the choice where few were held out.
    usual = np.ma.masked_invalid(errors).mean(axis=(0, 1)).filled(1)
    trust = choose_trust(np.concatenate([errors, usual * (1 + (TRUSTS[:, None, None] - 0.5) ** 2)], axis=1))
    refiners = [replace(refiner, trust=trust) for refiner in refiners]
    return refiners, [
        replace(held, points=refiners[0].trusted(held.proposal.points, held.points)) for held in held_out
    ]
