import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.geometry.pyramid import Pyramid
from models.geometry.sizes import SizeRange
from models.geometry.transforms import apply, similarity


@pytest.mark.parametrize("step", [0.5, 1, 2.7, 9])
def test_a_view_shows_a_spot_where_its_transform_says(step):
    spot = np.array([301.3, 188.6])
    y, x = np.mgrid[:400, :600]
    image = (255 * np.exp(-((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / (2 * (3 * step) ** 2))).astype(
        np.uint8
    )
    to_image = similarity(step, 33, (300, 190)) @ similarity(1, 0, (-20, -20))
    view = Pyramid(image).view(to_image, (40, 40))
    y, x = np.mgrid[:40, :40]
    centre = np.array([np.average(x, weights=view), np.average(y, weights=view)])
    assert np.linalg.norm(apply(to_image, centre) - spot) < 0.05 * step


def test_fine_stripes_do_not_alias_when_shrunk():
    stripes = np.tile(np.array([0, 0, 255, 255], np.uint8), (400, 100))
    small, _ = Pyramid(stripes).shrunk(7.3)
    assert small[2:-2, 2:-2].std() < 3


def test_sizes_cover_half_to_twice_in_pixels_and_in_share():
    spans = SizeRange.of(np.array([200.0]), np.array([640 * 480])).spans(3840, 2880, 3)
    assert spans[0] == pytest.approx(1200, rel=0.13)
    for wanted in (100, 400, 600, 2400):
        assert np.abs(np.log2(np.array(spans) / wanted)).min() <= 1 / 6 + 1e-9


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.floats(1, 5000), st.integers(1, 60_000), st.integers(1, 60_000))
def test_no_image_or_model_makes_a_bounded_search_large_or_empty(span, width, height):
    spans = SizeRange.of(np.array([span]), np.array([1e6])).spans(width, height, 3, most_across=40)
    assert 0 < len(spans) < 40
    assert max((width / each + 1) * (height / each + 1) for each in spans) <= 40**2 + 1
