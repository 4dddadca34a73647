"""How near a part detector's candidates come to the labels."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from models.arrays import Floats
from models.examples import Example
from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import is_marked, span_of
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts.bank_search import default_bank
from models.landmarks.parts.candidates import Candidate
from models.landmarks.parts.gabor_detector import GaborPartDetector
from models.landmarks.parts.gabor_training import fit_with_bank
from models.landmarks.parts.likelihoods import MOST_COMPONENTS
from models.learning.specimens import cut_specimens
from models.learning.training_set import TrainingSet

COUNT = 10
Find = Callable[[Pyramid, int], list[list[Candidate]]]


def misses(
    find: Find,
    examples: Sequence[Example],
    unit: Callable[[Floats], float] = span_of,
    landmarks: Sequence[int] = (),
) -> Floats:
    """(labelled points, COUNT): distances, in each object's unit, of the nearest of the first 1, 2..."""
    rows = []
    for example in examples:
        points, length = example.objects[0][list(landmarks) or slice(None)], unit(example.objects[0])
        for places, point in zip(find(Pyramid(example.load()), COUNT), points, strict=True):
            if is_marked(point):
                distances = [math.dist((place.x, place.y), point) / length for place in places]
                rows.append(np.minimum.accumulate(distances + [math.inf] * (COUNT - len(distances))))
    return np.array(rows)


def percent_within(distances: Floats, limit: float) -> list[float]:
    """Of the points, those matched by their best candidate and by one of their best ten."""
    return (100 * (distances[:, [0, -1]] <= limit).mean(axis=0)).tolist()


def gather(examples: Sequence[Example]) -> TrainingSet:
    return TrainingSet.of(cut_specimens(examples), np.random.default_rng(0))


def fit_gabor(
    training_set: TrainingSet,
    landmarks: Sequence[int] = (),
    options: LandmarkOptions | None = None,
    sizes: SizeRange | None = None,
    most_components: int = MOST_COMPONENTS,
) -> GaborPartDetector:
    """The Gabor detector alone, of all landmarks or of those listed."""
    chosen, sizes = list(landmarks) or slice(None), sizes or training_set.sizes()
    specimens = [replace(specimen, points=specimen.points[chosen]) for specimen in training_set.specimens]
    shape, rng = training_set.frame.shape[chosen], np.random.default_rng(0)
    return fit_with_bank(
        specimens,
        shape,
        sizes,
        options or LandmarkOptions(),
        default_bank(sizes),
        rng,
        most_components=most_components,
    )
