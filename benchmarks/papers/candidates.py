"""The experiments of Kamarainen and Ilonen: how near a landmark's candidates come to its label."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benchmarks.harness import TRAINING_ROWS
from benchmarks.run import Figures, Run
from models.arrays import Floats
from models.examples import Example
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import is_marked
from models.landmarks.model import LandmarkModel
from models.landmarks.options import LandmarkOptions
from models.landmarks.parts.bank_search import default_bank
from models.landmarks.parts.candidates import Candidate
from models.landmarks.parts.gabor_detector import GaborPartDetector
from models.landmarks.parts.gabor_training import fit_with_bank
from models.learning.specimens import cut_specimens
from models.learning.training_set import TrainingSet

COUNT = 10
THRESHOLDS = (0.05, 0.10, 0.25)
FACE_POINTS = ("p000", "p001", "p055", "p087", "p093")  # pupils, nose tip and mouth corners
Find = Callable[[Pyramid, int], list[list[Candidate]]]


def faces(run: Run, name: str) -> Figures:
    """By features, in units of the distance between the pupils."""
    data, model = run.data(name), run.model(name)
    points = [data.names.index(name) for name in FACE_POINTS]
    find = partial(model.part_detector.candidates, landmarks=points, mirrors=model.handed)
    return {_features(model): _within(misses(find, data.test, lambda p: math.dist(*p[points[:2]]), points))}


def motorbikes(run: Run, name: str) -> Figures:
    """By features, in units of the distance from the first landmark to the last."""
    data, model = run.data(name), run.model(name)
    detectors = {"Gabor": _fit_gabor(data.train[:TRAINING_ROWS]), _features(model): model.part_detector}
    return {
        features: _within(misses(parts.candidates, data.test, lambda p: math.dist(p[0], p[-1])))
        for features, parts in detectors.items()
    }


def misses(
    find: Find, examples: Sequence[Example], unit: Callable[[Floats], float], landmarks: Sequence[int] = ()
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


def _within(distances: Floats) -> list[list[float]]:
    """For each threshold, the percentage of points matched by their best candidate, and by one of ten."""
    return [(100 * (distances[:, [0, -1]] <= limit).mean(axis=0)).tolist() for limit in THRESHOLDS]


def _features(model: LandmarkModel) -> str:
    return "Gabor" if isinstance(model.part_detector, GaborPartDetector) else model.features


def _fit_gabor(examples: Sequence[Example]) -> GaborPartDetector:
    rng = np.random.default_rng(0)
    marked = TrainingSet.of(cut_specimens(examples), rng)
    sizes = marked.sizes()
    return fit_with_bank(
        marked.specimens, marked.frame.shape, sizes, LandmarkOptions(), default_bank(sizes), rng
    )
