"""How unlikely an object's way from one sighting to a later one is. Costs are negative log-likelihoods."""

import numpy as np

from models.arrays import Floats

COASTING = 30.0  # frames over which an unseen object is expected to come to rest
ANYWHERE = 12.0  # the cost of turning up at a place that has nothing to do with the last
NEWCOMER = 9.0  # the cost of being an object that was never seen before


def coasted(unseen: Floats | int) -> Floats:
    """For how many frames' worth of its last velocity an object travels, until the frame after `unseen`."""
    return COASTING * -np.expm1(-(unseen + 1) / COASTING)


def motion_cost(misses: Floats, turns: Floats, unseen: Floats) -> Floats:
    """Of being `misses` spans from the expected place and turned by `turns` radians, after frames unseen."""
    frames = np.minimum(unseen, COASTING)
    moving = surprise(misses, 0.08 + 0.02 * frames, 0.08, 2)
    turning = np.minimum(surprise(turns, 0.15 + 0.03 * frames, 0.15, 1), 5)  # models flip end for end
    return -np.logaddexp(-moving - turning, -ANYWHERE)


def newcomer_cost(unseen: Floats | float) -> Floats:
    """`unseen` is the shortest absence of a known object: one that comes as another goes is likely that."""
    return NEWCOMER + ANYWHERE * np.exp(-unseen / 2)


def surprise(
    departures: Floats, spreads: Floats | float, narrowest: Floats | float, dimensions: int
) -> Floats:
    """By Student's t with 3 degrees of freedom, since animals dart and points are sometimes wrong."""
    tail = (3 + dimensions) / 2 * np.log1p((departures / spreads) ** 2 / 3)
    return tail + dimensions * np.log(spreads / narrowest)
