"""Which of two like places a fragment's descriptor takes."""

import cv2
import numpy as np
import pytest

from models.context.voting.matching import UNIT, Cutout
from models.context.voting.sift_matcher import SiftMatcher
from models.geometry.pyramid import Pyramid
from models.geometry.transforms import similarity


def texture(seed):
    return cv2.resize(np.random.default_rng(seed).uniform(0, 255, (12, 12)), (72, 72))


@pytest.mark.parametrize(("unlike", "x"), [(0.45, 36), (1.0, 172)])
def test_another_size_must_match_clearly_better(unlike, x):
    """On the left the fragment has its usual size, and on the right twice that."""
    fragment = Cutout(Pyramid(texture(0).astype(np.uint8)), similarity(UNIT, 0, (36, 36)), 1, 1)
    picture = np.full((144, 244), 128, np.uint8)
    picture[36:108, :72] = (1 - unlike) * texture(0) + unlike * texture(1)
    picture[:, 100:] = cv2.resize(0.58 * texture(0) + 0.42 * texture(1), (144, 144))
    matches = SiftMatcher.of([[fragment]], "chi_square").match(Pyramid(picture), 1, 1)
    assert matches.points[0] == pytest.approx((x, 72), abs=3)
