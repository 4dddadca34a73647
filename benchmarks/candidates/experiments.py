"""Each experiment gives a table: its rows by title, and their cells by column."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, get_args

import numpy as np

from benchmarks.candidates.scoring import fit_gabor, gather, misses, percent_within
from benchmarks.harness import TRAINING_ROWS, DataSet, error_of, posed, take_turns
from models.arrays import Floats
from models.detection import DetectOptions
from models.examples import Example
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import TransformKind
from models.landmarks.model import LandmarkModel
from models.landmarks.options import LandmarkOptions

Rows = Iterator[tuple[str, dict[str, Any]]]
Train = Callable[[DataSet, int | None], LandmarkModel]  # on the first rows of a set, or on all
FACE_POINTS = ("p000", "p001", "p055", "p087", "p093")  # pupils, nose tip and mouth corners
THRESHOLDS = (0.05, 0.10, 0.25)
MOST_LANDMARKS = 10  # of a set, evenly from the first to the last, where only the Gabor detector is trained
MOST_IMAGES = 20


def faces(data: DataSet, train: Train) -> Rows:
    """The paper's faces, in units of the distance between the pupils."""
    model, points = train(data, None), [data.names.index(name) for name in FACE_POINTS]
    for title, refine in (("Coarse bank alone", False), ("Refined", True)):
        find = partial(model.part_detector.candidates, landmarks=points, mirrors=model.handed, refine=refine)
        yield title, _by_threshold(misses(find, data.test, lambda p: math.dist(*p[points[:2]]), points))


def motorbikes(data: DataSet, train: Train) -> Rows:
    """The paper's motorbikes, in units of the distance from the first landmark to the last."""
    model = train(data, None)
    for title, parts in (("gabor", fit_gabor(gather(data.train))), (model.features, model.part_detector)):
        yield title, _by_threshold(misses(parts.candidates, data.test, lambda p: math.dist(p[0], p[-1])))


def mixtures(data: DataSet, train: Train) -> Rows:
    """One Gaussian against a mixture, on Gabor features and all training rows."""
    training_set, landmarks = gather(data.train), _spread(data)
    one, several = fit_gabor(training_set, landmarks, most_components=1), fit_gabor(training_set, landmarks)
    cells = {
        title: percent_within(misses(parts.candidates, data.test, landmarks=landmarks), 0.05)
        for title, parts in (("One Gaussian", one), ("Mixture", several))
    }
    yield data.name, cells | {"Components": float(several.coarse.counts.mean())}


def registration(data: DataSet, train: Train) -> Rows:
    """Each kind of canonical space, trained on images as they are and posed."""
    rows, landmarks, test = data.train[: 3 * TRAINING_ROWS], _spread(data), data.test[:MOST_IMAGES]
    sets = {"Trained plain": gather(rows), "Trained posed": gather(posed(rows))}
    for kind in ("none", *get_args(TransformKind)):
        options, sizes = LandmarkOptions(transform=kind), sets["Trained plain"].sizes()
        fits = {title: fit_gabor(each, landmarks, options, sizes) for title, each in sets.items()}
        found = {title: misses(parts.candidates, test, landmarks=landmarks) for title, parts in fits.items()}
        yield kind, {title: percent_within(distances, 0.05) for title, distances in found.items()}


def models(data: DataSet, train: Train) -> Rows:
    """A model of twenty images, as a user calls it."""
    model, test = train(data, TRAINING_ROWS), data.test[:MOST_IMAGES]

    def within(examples: list[Example], *limits: float) -> list[list[float]]:
        distances = misses(lambda image, count: model.candidates(image.image, count), examples)
        return [percent_within(distances, limit) for limit in limits]

    (near, plain), (turned,) = within(test, 0.025, 0.05), within(posed(test), 0.05)
    cells = {"Locator": model.features, "Within 2.5%": near, "Within 5%": plain, "Posed, within 5%": turned}
    rivals = {"own": partial(model.candidates, count=10)}
    if model.features != "gradient":
        gabor = fit_gabor(gather(data.train[:TRAINING_ROWS]))
        find = partial(gabor.candidates, mirrors=model.handed)
        cells["Gabor, within 5%"] = percent_within(misses(find, test), 0.05)
        rivals["gabor"] = lambda image: find(Pyramid(image), 10)
    cells["CPU ms"] = list(take_turns(rivals, [example.load() for example in test[:5]]).values())
    searches = (DetectOptions(min_confidence=0, search=search) for search in ("parts", "whole"))
    cells["Error, parts / whole"] = " / ".join(f"{error_of(model, test, each):.1f}" for each in searches)
    yield data.name, cells


def _by_threshold(distances: Floats) -> dict[str, list[float]]:
    return {f"{limit:.2f}": percent_within(distances, limit) for limit in THRESHOLDS}


def _spread(data: DataSet) -> list[int]:
    return np.unique(np.linspace(0, len(data.names) - 1, MOST_LANDMARKS).round().astype(int)).tolist()
