import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from models.features.correlation import Correlator


@pytest.mark.parametrize(("height", "width", "across"), [(11, 11, 11), (32, 33, 11), (70, 25, 4)])
def test_the_scores_are_the_direct_sums(height, width, across):
    rng = np.random.default_rng(0)
    cells, templates = rng.random((height, width, 8), np.float32), rng.normal(size=(5, across, across, 8))
    direct = np.einsum("yxcij,tijc->yxt", sliding_window_view(cells, (across, across), (0, 1)), templates)
    np.testing.assert_allclose(Correlator(templates).correlate(cells), direct, atol=1e-3)
