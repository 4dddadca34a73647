import numpy as np

from models.landmarks.refine.refiner import TRUSTS, choose_trust


def test_refinement_is_trusted_where_it_helped():
    errors = np.stack([2 - TRUSTS, 1 + TRUSTS], axis=1)[:, None].repeat(20, axis=1)
    assert choose_trust(errors).tolist() == [1, 0]
