"""Finding left and right in names and in planted shapes."""

import numpy as np
import pytest

from models.geometry.twins import change_sides, named_pairs, symmetry_of

# Head, tail, two eyes, two wing tips and two feet.
FLY = np.array(
    [(0.5, 0), (-0.5, 0), (0.4, -0.1), (0.4, 0.1), (-0.6, -0.2), (-0.6, 0.2), (0.2, -0.4), (0.2, 0.4)]
)
TWINS = [0, 1, 3, 2, 5, 4, 7, 6]


@pytest.mark.parametrize(
    "pair",
    [
        ("left_eye", "right_eye"),
        ("Ear Left", "Ear Right"),
        ("leftear", "rightear"),
        ("wingL", "wingR"),
        ("forelegL4", "forelegR4"),
        ("LShoulder", "RShoulder"),
        ("l_hind_foot", "r_hind_foot"),
        ("paw.l", "paw.r"),
        ("LEFT_EAR", "RIGHT_EAR"),
    ],
)
def test_names_that_differ_only_in_their_side_are_twins(pair):
    assert named_pairs(["tail", *pair[::-1], "left_horn"]) == [(2, 1)]


def test_an_animal_that_favours_one_side_still_has_twins():
    shapes = FLY + np.random.default_rng(0).normal(0, 0.01, (20, *FLY.shape))
    shapes[:4, 4] = (0, -0.55)  # only ever the left wing is spread
    shapes[:, 6:] += np.random.default_rng(1).normal(0, 0.08, (20, 2, 2)) + np.array([(-0.06, 0), (0.06, 0)])
    assert symmetry_of(shapes).tolist() == TWINS
    assert symmetry_of(shapes, [(4, 5)]).tolist() == TWINS


def test_pairs_that_the_labels_contradict_give_no_symmetry():
    assert symmetry_of(np.array([FLY] * 5), [(2, 5), (3, 6)]) is None


@pytest.mark.parametrize("by_anatomy", [True, False])
def test_the_near_leg_is_the_left_one_only_if_the_labels_say_so(by_anatomy):
    shapes = np.random.default_rng(0).normal(0, (0.1, 0.005), (20, 2, 2)) + np.array([(0, 0.03), (0, 0)])
    mirrored = np.arange(20) % 2 == 1
    if by_anatomy:
        shapes[mirrored] = shapes[mirrored, ::-1]
    assert change_sides(shapes, mirrored, [(0, 1)]) == by_anatomy
    assert not change_sides(shapes, np.zeros(20, bool), [(0, 1)])
