import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.geometry.mean_shift import clusters, maximum_likelihood
from models.geometry.transforms import apply, similarity
from models.geometry.voting import Layout, Matches, pair_votes, single_votes, triple_votes

ROOT = np.array([3.0, -8.0])


def planted(view, count=12):
    places = np.random.default_rng(0).uniform(-50, 50, (count, 2))
    layout = Layout(ROOT - places, np.tile(np.diag([4.0, 1.0]), (count, 1, 1)))
    return layout, Matches(np.arange(count), apply(view, places))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(0.2, 5), st.floats(-179, 179))
def test_every_pair_votes_for_the_root_with_its_pose(scale, degrees):
    view = similarity(scale, degrees, (40, 7))
    votes = pair_votes(*planted(view))
    assert len(votes) == 66
    assert np.allclose(votes.points, apply(view, ROOT))
    assert np.allclose(votes.scales, scale)
    assert np.allclose(votes.rotations, degrees)
    assert np.allclose(votes.covariances, view[:2, :2] @ np.diag([4, 1]) @ view[:2, :2].T)


def test_only_triples_follow_an_affine_view():
    view = np.array([[1.2, 0.4, 5], [-0.1, 0.7, 9], [0, 0, 1]])
    votes = triple_votes(*planted(view))
    assert len(votes) > 100
    assert np.allclose(votes.points, apply(view, ROOT))
    assert not np.allclose(pair_votes(*planted(view)).points, apply(view, ROOT), atol=2)


def test_single_fragments_follow_a_shift():
    assert np.allclose(single_votes(*planted(similarity(1, 0, (5, 6)))).points, ROOT + np.array([5, 6]))


def test_many_pairs_are_sampled():
    votes = pair_votes(*planted(np.eye(3), count=300), most=200)
    assert 190 < len(votes) <= 200
    assert np.allclose(votes.points, ROOT)


@pytest.mark.parametrize("vote", [pair_votes, triple_votes])
def test_matches_of_one_fragment_cast_no_vote(vote):
    layout, matches = planted(np.eye(3))
    votes = vote(layout, Matches(np.zeros(12, int), matches.points))
    assert len(votes) == 0
    assert clusters(votes.points, votes.covariances) == []


def test_mean_shift_ignores_wrong_matches_that_drag_the_likelihood_away():
    layout, matches = planted(np.eye(3), count=20)
    matches.points[:10] = np.random.default_rng(1).uniform(0, 400, (10, 2))
    votes = pair_votes(layout, matches)
    (largest,) = clusters(votes.points, votes.covariances)
    assert np.allclose(largest.centre, ROOT, atol=0.2)
    assert largest.weight >= 45
    assert np.linalg.norm(maximum_likelihood(votes.points, votes.covariances) - ROOT) > 3


def test_clusters_are_modes_of_the_density_in_order_of_weight():
    rng = np.random.default_rng(2)
    points = np.vstack([rng.normal(0, 1, (60, 2)), rng.normal(30, 1, (30, 2))])
    variances = rng.uniform(2, 8, 90)
    covariances = variances[:, None, None] * np.eye(2)
    first, second = clusters(points, covariances, most=5)
    assert (list(first.members), list(second.members)) == (list(range(60)), list(range(60, 90)))

    def density(at):
        return (np.exp(-((points - at) ** 2).sum(axis=1) / variances / 2) / variances).sum()

    assert all(
        density(first.centre) > density(first.centre + step)
        for step in [*0.05 * np.eye(2), *-0.05 * np.eye(2)]
    )
    (heaviest,) = clusters(points, covariances, weights=np.repeat([1.0, 3.0], [60, 30]))
    assert heaviest.weight == 90
