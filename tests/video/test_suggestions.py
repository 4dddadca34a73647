import numpy as np
import pytest

from models.geometry.transforms import apply, similarity
from models.tracking.suggestions import Suggester

FOLDED = np.array([(50, 0), (10, 0), (-40, 0), (-45, -6), (-45, 6)], float)
SPREAD = np.array([(50, 0), (10, 0), (-40, 0), (5, -55), (-45, 6)], float)


@pytest.mark.parametrize("labels", [2, 0])
def test_a_rare_pose_and_a_confident_slip_are_offered_before_more_of_the_same(labels):
    shapes = np.array([SPREAD if 100 <= t < 160 else FOLDED for t in range(400)])
    points = np.array([apply(similarity(1, t, (t, 0)), shape) for t, shape in enumerate(shapes)])
    points[300, 0] += 20
    confidences = np.where(np.arange(400) == 350, 0.3, 0.99)
    marked = np.array([FOLDED, np.where([[1], [1], [0], [1], [1]], 2 * FOLDED[:, ::-1], np.nan)])
    suggester = Suggester(marked[:labels], window=20)
    for start in (0, 200):
        part = slice(start, start + 200)
        suggester.add(start, points[part, None], np.ones((200, 1), bool), confidences[part])
    first, second, *others = suggester.choose(10, taken=[])
    assert (first.reason, 100 <= first.frame < 160) == ("new_pose", True)
    assert (second.reason, second.frame) == ("disagreement", 300)
    assert ("unsure", 350) in [(each.reason, each.frame) for each in others]
    assert {each.frame for each in suggester.choose(10, taken=[300, 351])} <= set(range(100, 160))
