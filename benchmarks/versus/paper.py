"""The candidate experiment of Kamarainen and Ilonen, with no canonical space and with each kind."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from benchmarks.harness import posed
from benchmarks.versus.trial import Figures, Trial
from models.arrays import Floats, Image
from models.detection import Detection, DetectOptions
from models.evaluation import evaluate
from models.examples import Example
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import TransformKind, span_of
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts.candidates import Candidate, PartDetector
from models.landmarks.parts.gabor_training import fit_gabor_parts
from models.learning.specimens import cut_specimens
from models.learning.training_set import TrainingSet

LANDMARKS = 10  # scored of each set, evenly from the first to the last
RANKS = (1, 2, 5, 10, 20, 50, 100)
MOST_IMAGES = 20
VARIANTS = {kind: LandmarkOptions(transform=kind) for kind in ("none", *get_args(TransformKind))} | {
    "searched bank": LandmarkOptions(gabor="search")
}


@dataclass(frozen=True)
class _PartsAlone:
    """What `evaluate` needs of a model to score some landmarks' candidates."""

    names: tuple[str, ...]
    parts: PartDetector
    landmarks: list[int]
    uses_colour = False

    def detect(self, image: Image, options: DetectOptions) -> list[Detection]:
        return []

    def candidates(self, image: Image, count: int) -> list[list[Candidate]]:
        return self.parts.candidates(Pyramid(image), count, self.landmarks)


def paper(trial: Trial) -> Figures:
    """Trains on all rows, as they are and posed, since most sets come roughly aligned."""
    rows = trial.data.train
    plain = _cohort(rows)
    sizes = SizeRange.of(plain.image_spans(), np.array([np.prod(s.image_size) for s in plain.specimens]))
    turned = _cohort(posed(rows))
    return {
        "plain": {name: _matches(trial, plain, sizes, options) for name, options in VARIANTS.items()},
        "posed": {
            name: _matches(trial, turned, sizes, options)
            for name, options in VARIANTS.items()
            if options.gabor == "default"
        },
    }


def candidates(trial: Trial) -> Figures:
    """The default model's share of landmarks with one of ten candidates within 2.5% and 5% of the span."""
    figures = {}
    for name, examples in (("plain", trial.plain), ("posed", trial.posed)):
        nearest = np.concatenate([_nearest(trial, example) for example in examples[:MOST_IMAGES]])
        figures[name] = [np.mean(nearest[~np.isnan(nearest)] <= limit) for limit in (0.025, 0.05)]
    return figures


def _nearest(trial: Trial, example: Example) -> Floats:
    found, truth = trial.model.candidates(example.load(), 10), example.objects[0]
    nearest = [
        min(math.dist((place.x, place.y), point) for place in places)
        for places, point in zip(found, truth, strict=True)
    ]
    return np.array(nearest) / span_of(truth)


def _cohort(examples: Sequence[Example]) -> TrainingSet:
    return TrainingSet.of(cut_specimens(examples), np.random.default_rng(0))


def _matches(trial: Trial, training_set: TrainingSet, sizes: SizeRange, options: LandmarkOptions) -> Figures:
    names = trial.data.names
    parts = fit_gabor_parts(
        training_set.specimens, training_set.frame.shape, sizes, options, np.random.default_rng(0)
    )
    scored = np.unique(np.linspace(0, len(names) - 1, LANDMARKS).round().astype(int)).tolist()
    report = evaluate(_PartsAlone(tuple(names[i] for i in scored), parts, scored), trial.plain, names)
    return {
        "bank": vars(parts.bank),
        "components": float(parts.coarse.counts.mean()),
        "matches": {
            f"{match.of} {match.threshold}": {
                "cumulative": {str(rank): match.cumulative[rank - 1] for rank in RANKS},
                "bars": match.bars[-1].objects,
            }
            for match in report.candidates
        },
    }
