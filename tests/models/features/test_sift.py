import numpy as np
import pytest

from models.features.distances import chi_square, emd_l1, euclidean
from models.features.dncc import correlate, difference_of_gaussians
from models.features.sift import dense_sift

PICTURE = np.random.default_rng(0).integers(256, size=(61, 61), dtype=np.uint8)


def only(row, column, orientation):
    histogram = np.zeros((4, 4, 8))
    histogram[row, column, orientation] = 1
    return histogram.reshape(1, -1)


@pytest.mark.parametrize("step", [2, 3])
def test_a_half_turn_about_a_descriptor_reverses_its_cells_and_orientations(step):
    middle = 30 // step
    plain, turned = (
        dense_sift(p, step)[middle, middle].reshape(4, 4, 8) for p in (PICTURE, PICTURE[::-1, ::-1])
    )
    assert plain.sum() == pytest.approx(1)
    assert np.roll(turned[::-1, ::-1], 4, axis=2) == pytest.approx(plain, abs=2e-4)


def test_only_the_earth_mover_knows_how_far_mass_has_moved():
    here, near, far = only(0, 0, 0), only(0, 0, 7), only(3, 2, 4)
    assert [emd_l1(here, other)[0] for other in (here, near, far)] == pytest.approx([0, 1, 9])
    assert [chi_square(here, other)[0] for other in (here, near, far)] == pytest.approx([0, 1, 1])
    assert [euclidean(here, other)[0] for other in (near, far)] == pytest.approx([2**0.5] * 2)


def test_dncc_finds_a_patch_under_other_light():
    relit = PICTURE // 2 + np.arange(61, dtype=np.uint8)
    scores = correlate(difference_of_gaussians(relit), difference_of_gaussians(PICTURE)[15:26, 30:41])
    assert np.unravel_index(scores.argmax(), scores.shape) == (20, 35)
    assert scores.max() > 0.99
