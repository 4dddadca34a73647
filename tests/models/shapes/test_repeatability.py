"""Repeatability and a person's error, against planted variances."""

import numpy as np
import pytest
from scipy.stats import f_oneway

from app.demo.samples import NAMES, fish_examples
from models.accuracy.agreement import Measuring
from models.accuracy.comparison import Comparison, Pair
from models.accuracy.repeats import compare_repeats
from models.shapes.procrustes import align
from models.shapes.repeatability import procrustes_anova

FISH = fish_examples([0])[0].objects[0]


def planted(counts, own, slip):
    """Specimens differ by `own` pixels and markings by `slip`. Each is moved, turned and scaled."""
    rng, repeats = np.random.default_rng(0), []
    for count in counts:
        marks = FISH + rng.normal(0, own, FISH.shape) + rng.normal(0, slip, (count, *FISH.shape))
        moved = marks @ [1, 1j] * np.exp(rng.uniform(-1, 1) + 6j * rng.random()) + 99 * rng.random()
        repeats.append(np.stack([moved.real, moved.imag], axis=-1))
    return repeats


@pytest.mark.parametrize(("own", "slip"), [(3, 1), (1, 1), (1, 2)])
@pytest.mark.parametrize("counts", [[2] * 300, [2, 3, 7] * 100], ids=["even", "uneven"])
def test_repeatability_is_the_planted_share_of_variance(counts, own, slip):
    anova = procrustes_anova(planted(counts, own, slip))
    assert anova.repeatability == pytest.approx(own**2 / (own**2 + slip**2), abs=0.03)
    assert (anova.among.df, anova.within.df) == (len(counts) - 1, sum(counts) - len(counts))


def test_f_pools_the_ordinary_anovas_of_the_aligned_coordinates():
    repeats = planted([2, 3, 4, 2, 3], 2, 1)
    aligned = align(np.concatenate(repeats)).reshape(14, -1)
    groups = np.split(aligned, [2, 5, 9, 11])
    within = sum(each.var(axis=0) * len(each) for each in groups)
    assert procrustes_anova(repeats).f == pytest.approx(
        np.average(f_oneway(*groups).statistic, weights=within)
    )
    assert procrustes_anova(repeats[:2]) is None


def test_the_person_and_the_model_are_each_measured_to_single_markings():
    marks = FISH + np.array([[[-3.0, 0]], [[3, 0]]])
    marks[1, 0] = np.nan
    mean, visible = np.nanmean(marks, axis=0), np.ones(len(FISH), bool)
    answers = [("a", FISH + 500, FISH), ("a", mean, np.add(FISH, (0, 4)))]
    comparison = Comparison.of(Pair(name, (9, 9), 300, *pair, visible, 1) for name, *pair in answers)
    repeats = {"a": [marks], "copied": [np.stack([FISH, FISH])]}
    found = compare_repeats(repeats, comparison, NAMES, Measuring())
    assert (found.specimens, found.markings, found.model_specimens, found.at_odds) == (1, 2, 1, [])
    assert (found.person.mean.pixels, found.model.mean.pixels) == pytest.approx((6, 5))
    assert found.person.lost == 0
    marks[1, 1] += 400
    assert compare_repeats(repeats, None, NAMES, Measuring()).at_odds == ["a"]
