import numpy as np

from app.demo.samples import fish_examples
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import span_of
from models.landmarks.refine.refiner import fit_refiners
from models.landmarks.training.mirroring import gather_training_set
from models.learning.specimens import cut_specimens


def test_near_starts_on_small_objects_take_one_step_and_still_gain():
    rng, (*marked, new) = np.random.default_rng(0), fish_examples(range(5), size=(200, 150))
    training_set, (truth,) = gather_training_set(cut_specimens(marked), rng), new.objects
    refiner, *_ = fit_refiners(training_set, rng.normal(0, 0.01, (200, *truth.shape)), False, rng)
    start = truth + rng.normal(0, 0.01 * span_of(truth), truth.shape)
    points, signs = refiner.refine(Pyramid(new.load()).grey, start, False)
    assert len(refiner.steps) == 1
    assert np.linalg.norm(points - truth) < 0.7 * np.linalg.norm(start - truth)
    assert signs[:, 0].mean() > 0.5
