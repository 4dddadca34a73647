"""A landmark stays the same anatomy, whatever it is called and wherever it stands."""

import numpy as np
import pytest

from runtime.errors import Conflict, Invalid
from store.datasets.landmarks import in_model_names
from store.datasets.skeleton import set_skeleton
from tests.store.sets import HEIGHT, add, exported, labels, mark, pictures
from tests.store.test_label_history import take_back

WING = {"tip": (36, 10), "notch": (20, 5), "hinge": (8, 22), "base": (3, 14)}


def tps(image, points):
    return f"LM={len(points)}\n" + "".join(f"{x} {HEIGHT - 1 - y}\n" for x, y in points) + f"IMAGE={image}\n"


def by_name(datasets, image="a.png"):
    return dict(zip(datasets.open("set").landmarks(), labels(datasets)[image][0], strict=True))


@pytest.fixture(autouse=True)
def wings(datasets):
    add(datasets, pictures("a.png", "b.png") | {"t.tps": tps("a.png", WING.values())})
    datasets.set_landmarks("set", list(WING))  # which names lm01 to lm04


@pytest.mark.parametrize(
    "names", [["alula", "wing tip", "notch", "base", "hinge"], ["alula", "notch", "hinge", "base"]]
)
def test_a_rename_is_never_guessed(datasets, names):
    with pytest.raises(Conflict, match=r"'tip' has been placed.*renames"):
        datasets.set_landmarks("set", names)
    datasets.set_landmarks("set", names, discard=True)
    assert by_name(datasets) == {name: WING.get(name) for name in names}


def test_a_rename_that_is_said_keeps_points_and_skeleton(datasets):
    with datasets.editing("set") as (_, index):
        set_skeleton(index, [("tip", "base")])
    summary = datasets.set_landmarks("set", ["tip", "apex", "notch", "base", "hinge"], {"tip": "apex"})
    assert by_name(datasets) == WING | {"apex": WING["tip"], "tip": None}
    assert summary.skeleton == [("apex", "base")]
    layouts = datasets.open("set").layouts()
    old_model = in_model_names(layouts, [dict(zip(layouts[1].ids, WING, strict=True))])
    assert old_model == in_model_names(
        layouts, [{name: name for name in WING}]
    )  # as from another set, or format 1
    assert old_model == ("tip (new)", "tip", "notch", "base", "hinge")


@pytest.mark.parametrize(
    ("renames", "refusal"),
    [
        ({"top": "apex"}, Invalid),
        ({"tip": "top"}, Invalid),
        ({"tip": "apex", "base": "apex"}, Invalid),
        ({"tip": "base"}, Conflict),
    ],
)
def test_renames_that_make_no_sense_are_refused(datasets, renames, refusal):
    with pytest.raises(refusal):
        datasets.set_landmarks("set", ["apex", "notch", "hinge", "base"], renames)


def test_dropped_points_come_back_and_added_ones_are_not_undone_away(datasets):
    take_back(datasets, datasets.set_landmarks("set", ["base", "tip"], discard=True).change)
    assert list(by_name(datasets).items()) == list(WING.items())
    adding = datasets.set_landmarks("set", [*WING, "alula"]).change
    placing = mark(datasets, "a.png", [[*WING.values(), (1, 1)]])
    with pytest.raises(Conflict, match="Undo the later changes first"):
        take_back(datasets, adding)
    for change in (placing, adding):
        take_back(datasets, change)
    assert by_name(datasets) == WING


@pytest.mark.parametrize("order", [["base", "tip", "notch", "hinge"], ["tip", "notch", "base", "hinge"]])
def test_a_tps_file_means_the_same_in_the_old_order_and_the_new(datasets, order):
    datasets.set_landmarks("set", order)
    for text in (tps("a.png", WING.values()), exported(datasets, "tps")):
        reply = add(datasets, {"t.tps": text})
        assert (reply.replaced, "Take note" in reply.warning_names, by_name(datasets)) == ([], False, WING)


def another_wing(seed):
    """Turned, at half the size, and a little different."""
    jitter = np.random.default_rng(seed).normal(0, 0.1, (len(WING), 2))
    points = np.round([(0.5 * y + 9, 25 - 0.5 * x) for x, y in WING.values()] + jitter).tolist()
    return dict(zip(WING, map(tuple, points), strict=True))


@pytest.mark.parametrize("order", [["base", "tip", "notch", "hinge"], ["tip", "notch", "base", "hinge"]])
def test_shape_tells_the_order_for_a_new_image_once_the_set_shows_how_shapes_vary(datasets, order):
    for seed in range(8):
        add(datasets, pictures(f"{seed}.png") | {"t.tps": tps(f"{seed}.png", another_wing(seed).values())})
    datasets.set_landmarks("set", order)
    wing = another_wing(9)
    for image, names in (("old.png", WING), ("new.png", order)):
        add(datasets, pictures(image) | {"u.tps": tps(image, [wing[name] for name in names])})
        assert by_name(datasets, image) == wing


def test_a_file_whose_order_nothing_tells_is_refused_until_it_is_stated(datasets):
    datasets.set_landmarks("set", ["tip", "notch", "base", "hinge"])
    file = {"u.tps": tps("b.png", points := [(5, 5), (30, 25), (6, 5), (30, 24)])}
    with pytest.raises(Invalid) as refusal:
        add(datasets, file)
    assert refusal.value.code == "landmark_order_needed"
    assert refusal.value.detail.splitlines()[1:] == [
        "landmark_order=present: The present order, in which point 3 is base, point 4 is hinge",
        "landmark_order=3: An earlier order, in which point 3 is hinge, point 4 is base",
    ]
    mistake = add(datasets, file, landmark_order="present").change
    assert labels(datasets)["b.png"] == [points]
    take_back(datasets, mistake)
    with pytest.raises(Invalid, match="which order"):  # what was undone is no evidence
        add(datasets, file)
    add(datasets, file, landmark_order=3)
    assert by_name(datasets, "b.png") == dict(zip(WING, points, strict=True))
    with pytest.raises(Invalid, match="no order 9"):
        add(datasets, file, landmark_order=9)


def test_a_stated_order_does_not_scramble_an_older_file_beside_the_new_one(datasets):
    datasets.set_landmarks("set", list(WING)[::-1])
    files = {"t.tps": tps("a.png", WING.values()), "u.tps": tps("b.png", list(WING.values())[::-1])}
    reply = add(datasets, files, landmark_order="present")
    assert by_name(datasets) == by_name(datasets, "b.png") == WING
    assert "t.tps was read in order 3" in reply.warning_names["Take note"][0]


def test_a_table_with_former_names_is_read_after_they_were_exchanged(datasets):
    before = exported(datasets, "csv")
    datasets.set_landmarks("set", ["base", "notch", "hinge", "tip"], {"tip": "base", "base": "tip"})
    exchanged = WING | {"tip": WING["base"], "base": WING["tip"]}
    for text in (before, exported(datasets, "csv")):
        assert add(datasets, {"t.csv": text}).replaced == []
        assert by_name(datasets) == exchanged


def test_points_sent_under_an_old_models_names_go_to_the_same_landmarks(datasets):
    datasets.set_landmarks("set", ["base", "apex", "alula", "hinge"], {"tip": "apex"}, discard=True)
    mark(datasets, "b.png", [list(WING.values())], list(WING))
    assert by_name(datasets, "b.png") == by_name(datasets)
