import itertools

import numpy as np
import pytest

from models.landmarks.proposal import PATIENCE, Proposal, best_apart

SQUARE = np.array([[0.0, 0], [10, 0], [10, 10], [0, 10]])


def proposal(points, evidence, prior=1.0):
    return Proposal(points, False, evidence, np.zeros(len(points)), prior=prior)


def test_overlapping_proposals_give_way_and_a_sure_one_ends_the_search():
    proposals = [proposal(SQUARE, 0.5), proposal(SQUARE + 1, 0.9), proposal(SQUARE + 30, 0.3)]
    assert [kept.evidence for kept in best_apart(proposals, 3)] == [0.9, 0.3]
    remaining = iter(proposals)
    assert best_apart(remaining, 1, sure=0.8)[0].evidence == 0.9
    assert len(list(remaining)) == 1


def test_an_unusual_pose_wins_only_on_clear_evidence():
    usual, turned = proposal(SQUARE, 0.7), np.roll(SQUARE, 2, axis=0)
    assert best_apart([proposal(turned, 0.75, prior=0.82), usual], 1)[0].evidence == 0.7
    assert best_apart([proposal(turned, 0.95, prior=0.82), usual], 1)[0].evidence == 0.95


def test_rival_poses_make_a_proposal_ambiguous_and_repeats_do_not():
    corners = [proposal(np.roll(SQUARE, turn, axis=0), 0.8) for turn in range(4)]
    assert best_apart(corners * 2, 1)[0].ambiguity == pytest.approx(0.75)
    assert best_apart([corners[0], proposal(SQUARE + 0.1, 0.8)], 1)[0].ambiguity == 0


def test_the_search_for_many_objects_ends_soon_after_the_last_one():
    endless = (proposal(SQUARE + 30 * n, 0.9 if n in (0, 1, 4) else 0.1) for n in itertools.count())
    kept = best_apart(endless, 100, is_plausible=lambda each: each.evidence > 0.5)
    assert [each.evidence for each in kept[:4]] == [0.9, 0.9, 0.9, 0.1]
    assert len(kept) <= 5 + PATIENCE + 1
