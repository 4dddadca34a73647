"""Real wings, partly hidden."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.harness import TRAINING_ROWS, WORST_ERROR, best_guess, read_set
from models.geometry.pyramid import to_grey
from models.geometry.transforms import span_of
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks

FOLDER = Path(__file__).parents[3] / "shared/data/fly-wings"
# Each has its axis, start and end in the landmarks' bounds: left, right, middle, top and bottom.
BANDS = (0, -0.1, 0.4), (0, 0.6, 1.1), (0, 0.3, 0.7), (1, -0.1, 0.4), (1, 0.6, 1.1)


def covered(image, truth, number):
    """The image under a band of grey, black, noise or its median, and the labels that are left visible."""
    axis, *ends = BANDS[number % 5]
    corners = np.array([[-0.1, -0.1], [1.1, 1.1]])
    corners[:, axis] = ends
    first, last = truth.min(axis=0) + corners * np.ptp(truth, axis=0)
    pixels = np.indices(image.shape)[::-1].transpose(1, 2, 0)
    band, hidden = (((first <= each) & (each <= last)).all(axis=-1) for each in (pixels, truth))
    noise = np.random.default_rng(number).integers(256, size=image.shape)
    painted = np.where(band, (128, 0, noise, np.median(image))[number % 4], image).astype(np.uint8)
    return painted, np.where(hidden[:, None], np.nan, truth)


@pytest.mark.skipif(not FOLDER.exists(), reason="the public data sets are not beside the project")
def test_wings_survive_a_cover():
    wings, errors = read_set(FOLDER), []
    model, _ = train_landmarks(wings.train[:TRAINING_ROWS], wings.names, LandmarkOptions(features="gradient"))
    for number, example in enumerate(wings.test * 2):
        image, truth = to_grey(example.load()), example.objects[0]
        views = (image, truth), covered(image, truth, number)
        misses = [best_guess(model, picture).points - labels for picture, labels in views]
        misses[0][np.isnan(misses[1])] = np.nan
        errors.append(np.minimum(100 * np.linalg.norm(misses, axis=2) / span_of(truth), WORST_ERROR))
    plain, under_cover = np.nanmean(errors, axis=(0, 2))
    assert under_cover <= 2 * plain
