"""Which version a training goes on from, and what it is then validated on."""

import numpy as np
import pytest

from app.demo.samples import fish_examples
from models.geometry.transforms import is_mirroring
from models.landmarks.training.mirroring import gather_training_set
from models.landmarks.training.retraining import _to_hold_out
from models.learning.specimens import cut_specimens


def test_whole_new_groups_are_held_out_before_new_images_of_old_groups():
    groups = {"old": "a", "beside": "a", "b1": "b", "b2": "b", "c1": "c", "c2": "c", "d1": "d"}
    assert _to_hold_out(groups, list(groups)[1:]) == {"b1", "b2", "c1", "c2"}
    one_video = dict.fromkeys("abcdefghij", "clip")
    assert _to_hold_out(one_video, list("efghij")) < set("efghij")


def test_the_frame_stays_the_parents_when_most_objects_now_have_another_hand_and_rotation():
    first = fish_examples(range(3), rotation=0, mirrored=False)
    later = fish_examples(range(3, 8), rotation=90, mirrored=True)
    rng = np.random.default_rng(0)
    parent = gather_training_set(cut_specimens(first), rng).frame.shape
    child = gather_training_set(cut_specimens(first + later), rng, like=parent)
    assert child.frame.shape == pytest.approx(parent, abs=0.03)
    assert [is_mirroring(each.to_image) for each in child.specimens] == [False] * 3 + [True] * 5
