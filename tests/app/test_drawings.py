import numpy as np
import pytest

from app.demo.fish import NAMES, draw_fish
from app.demo.water import draw_water
from models.geometry.transforms import apply, similarity, span_of


def test_a_seed_fixes_the_picture():
    assert np.array_equal(draw_fish(1).image, draw_fish(1).image)
    assert not np.array_equal(draw_fish(1).image, draw_fish(2).image)


def test_a_pose_mirrors_then_turns_the_same_fish():
    upright = draw_fish(3, rotation=0, span=100, centre=(0, 0)).points
    posed = draw_fish(3, rotation=70, span=200, centre=(240, 180), mirrored=True).points
    assert span_of(posed) == pytest.approx(200)
    assert posed == pytest.approx(apply(similarity(2, 70, (240, 180)), upright * (-1, 1)))


@pytest.mark.parametrize("seed", range(5))
def test_landmarks_lie_on_the_fish(seed):
    drawing = draw_fish(seed)
    painted = (drawing.image != draw_water(seed)).any(axis=2)
    x, y = np.rint(drawing.points).astype(int).T
    assert painted[y, x].all()
    assert not painted[y[NAMES.index("dorsal_tip")] - 5, x[NAMES.index("dorsal_tip")]]
