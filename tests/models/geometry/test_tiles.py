import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from models.geometry.tiles import tiles_of


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(1, 150), st.integers(1, 150), st.integers(0, 10))
def test_every_window_lies_whole_in_some_tile_of_bounded_size(width, height, overlap):
    corners = np.zeros((max(1, height - overlap), max(1, width - overlap)), int)
    for (x, y), (across, down) in tiles_of((width, height), 24, overlap):
        assert across <= 24 and down <= 24 and x + across <= width and y + down <= height
        corners[y : y + max(1, down - overlap), x : x + max(1, across - overlap)] += 1
    assert (corners == 1).all()
