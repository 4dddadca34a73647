"""Who is who, with planted paths and looks."""

import numpy as np
import pytest

from models.detection import Placement
from models.geometry.frame import Frame
from models.geometry.transforms import apply, similarity
from models.tracking.identities import Identities
from models.tracking.individuals import Individuals
from models.tracking.looks import Portraitist
from models.tracking.pieces import MOMENT, Pieces
from models.tracking.who import identify

SHAPE = np.array([(-50, 0), (-30, 8), (-30, -8), (50, 0)], float)
MARKS = dict(zip("abcde", np.random.default_rng(1).normal(0, 1.5, (5, 30)), strict=True))


def look_of(name, random, alike=False):
    return random.normal(0, 1, 30) + (0 if alike else MARKS[name])


def joined(frames, most, alike=False, **known):
    """`frames` hold (x, y, degrees) by animal, which are shuffled. Gives tracks by animal."""
    random, pieces, seen = np.random.default_rng(0), Pieces(), []
    for start in range(0, len(frames), 50):
        rows = [
            (number, name, *frame[name])
            for number, frame in enumerate(frames[start : start + 50], start)
            for name in random.permutation(list(frame)).tolist()
        ]
        moments = [
            (n, x + 1j * y + random.normal(0, 0.5), 100, np.radians(turn), 0) for n, _, x, y, turn in rows
        ]
        looks = np.reshape([look_of(row[1], random, alike) for row in rows], (-1, 30))
        seen += zip([row[1] for row in rows], pieces.add(np.array(moments, MOMENT), looks), strict=True)
    who, numbers = identify(pieces, most, **known), {}
    for name, piece in seen:
        numbers.setdefault(name, set()).add(int(who.tracks[piece]))
    return numbers, who


def with_hindsight(frames, most):
    return joined(frames, most, alike=True)[0]


def live(frames, most):
    identities, numbers = Identities(most), {}
    for frame in frames:
        objects = [
            Placement(apply(similarity(1, turn, (x, y)), SHAPE), False) for x, y, turn in frame.values()
        ]
        for name, track in zip(frame, identities.assign(objects), strict=True):
            numbers.setdefault(name, set()).add(track.number)
    return numbers


def are_apart(numbers):
    return sorted(map(sorted, numbers.values())) == [[n + 1] for n in range(len(numbers))]


def turning_back(hidden=4):
    """They meet, and each leaves the way that it came. By motion alone they have passed each other."""
    return [
        {"a": (-4 * abs(t), 0, 0)} | ({"b": (4 * abs(t), 0, 0)} if abs(t) > hidden else {})
        for t in range(-60, 60)
    ]


def named(*names):
    random = np.random.default_rng(2)
    return Individuals.of([(name.upper(), look_of(name, random)) for name in names for _ in range(10)])


@pytest.mark.parametrize("track", [with_hindsight, live])
@pytest.mark.parametrize("most", [2, 100])
@pytest.mark.parametrize("hidden", [0, 4, 12])
def test_twins_that_cross_keep_their_numbers(track, most, hidden):
    frames = [
        {"a": (5 * t, 0, 0)} | ({} if abs(t) < hidden else {"b": (-5 * t, 3, 0)}) for t in range(-40, 40)
    ]
    assert are_apart(track(frames, most))


@pytest.mark.parametrize("track", [with_hindsight, live])
@pytest.mark.parametrize("absence", [10, 70])
def test_a_newcomer_gets_a_free_number_and_one_that_comes_back_keeps_its_own(track, absence):
    frames = [
        {"a": (0, 0, 0)}
        | ({"b": (0, 150, 0)} if t < 20 or t > 60 + absence else {})
        | ({"c": (200, 200, 140)} if t >= 20 + absence else {})
        for t in range(170)
    ]
    assert are_apart(track(frames, 10))


def test_animals_that_meet_and_turn_back_are_told_by_their_looks():
    numbers, who = joined(turning_back(), 2)
    assert are_apart(numbers)
    assert who.crossings[0].confidence > 0.9


def test_twins_that_rest_on_each_other_are_the_first_doubt():
    def gap(t):
        return max(0, abs(t - 150) - 20) * 4 if t > 80 else 5 * abs(t - 40) + 30

    frames = [{"a": (0, 0, 0)} | ({"b": (0, gap(t), 0)} if gap(t) else {}) for t in range(220)]
    frames[171:] = [{"a": (-4 * t, 0, 0), "b": (4 * t, 0, 0)} for t in range(3, 52)]
    first, *others = joined(frames, 2, alike=True)[1].crossings
    assert (first.frame, first.tracks, first.confidence < 0.9) == (171, (1, 2), True)
    assert all(each.confidence > 0.9 for each in others if each.frame < 100)


@pytest.mark.parametrize("gap", [0, 100])
def test_five_animals_are_known_again_after_a_cut(gap):
    before = [{name: (300 * n, t, 0) for n, name in enumerate("abcde")} for t in range(70)]
    after = [{name: (300 * n, 500 - t, 180) for n, name in enumerate("caedb")} for t in range(70)]
    numbers, who = joined(before + [{}] * gap + after, 100, open_ended=True)
    assert are_apart(numbers)
    assert {frame for frame, _ in who.leaps} == (set() if gap else {70})


def test_an_animal_that_is_found_twice_for_a_moment_makes_no_third_track():
    frames = [
        {"a": (t, 0, 0), "b": (t, 90, 0)} | ({"c": (t + 30, 10, 0)} if 50 < t < 55 else {}) for t in range(99)
    ]
    numbers, _ = joined(frames, 100, open_ended=True)
    assert numbers.pop("c") == {0}
    assert are_apart(numbers)


def test_a_false_find_opens_no_track_for_an_animal_whose_look_then_changes(monkeypatch):
    monkeypatch.setitem(MARKS, "a later", MARKS["a"] + MARKS["d"])
    frames = [
        {"a" if t < 200 else "a later": (t, 0, 0), "b": (t, 90, 0)}
        | ({"c": (t + 9, 0, 0)} if t == 200 else {})
        for t in range(260)
    ]
    numbers, who = joined(frames, 100, open_ended=True)
    assert (len(who.names), numbers["a later"] - {0}) == (2, numbers["a"])


def test_names_go_by_looks_and_decide_the_numbers():
    numbers, who = joined(turning_back(), 100, named=named("b", "c", "a"))
    assert numbers == {"b": {1}, "a": {2}}
    assert [(name, confidence > 0.9) for name, confidence in who.names] == [("B", True), ("A", True)]


def test_names_hold_in_another_light_and_a_stranger_gets_none():
    def names(individuals, *looks):
        namer = individuals.namer()
        return [name for name, _ in namer.name(namer.traits(np.array(looks)), np.full(len(looks), 99))]

    a, b, _, _, e = MARKS.values()
    assert names(named("a", "b"), b + 0.8 * (a - b), a + 0.8 * (a - b)) == ["B", "A"]
    assert names(named("a", "b"), e, a, b) == ["", "A", "B"]
    namer = named("a", "b", "c", "d").namer()
    assert namer.name(namer.traits(e[None]), np.ones(1))[0][1] < 0.9


def test_one_named_animal_is_picked_out_from_the_others():
    numbers, who = joined(turning_back(), 2, named=named("b"))
    assert (numbers["b"], [name for name, _ in who.names]) == ({1}, ["B", ""])


def test_names_that_were_given_at_random_are_not_trusted():
    random = np.random.default_rng(0)
    mixed = Individuals.of([(str(random.integers(2)), look_of(name, random)) for name in "ab" * 30])
    assert (mixed.consistency() < 0.3, named("a", "b").consistency()) == (True, 1)


def test_a_look_follows_the_markings_and_not_the_pose():
    import cv2

    shape = np.array([(-0.5, 0), (0, 0.2), (0, -0.2), (0.5, 0)])
    portraitist = Portraitist.of(Frame(shape, np.full(4, 0.25)), colour=False)

    def look(spot, degrees):
        image, pose = np.full((300, 300), 90, np.uint8), similarity(160, degrees, (150, 140))
        cv2.fillConvexPoly(image, apply(pose, shape[[0, 1, 3, 2]]).round().astype(int), 200)
        cv2.circle(image, apply(pose, np.array([spot, 0])).round().astype(int), 12, 20, -1)
        return portraitist.look(image, apply(pose, shape), False)

    assert np.linalg.norm(look(0.1, 0) - look(0.1, 130)) < 0.2 * np.linalg.norm(look(0.1, 0) - look(-0.1, 0))
