"""Hand edits win, IDs stay with their specimens, and changes can be undone."""

import re

import numpy as np
import pytest

from runtime.errors import Conflict, NotFound, TooLarge
from runtime.settings import Settings
from store.datasets.edits import Edit
from store.datasets.history import list_changes
from store.datasets.store import DatasetStore
from store.datasets.undo import undo
from tests.store.sets import add, exported, labels, mark, picture, pictures

FOLDER = pictures("a.png", "b.png", "c.png") | {"t.csv": "image,p_x,p_y\na.png,1,1\nb.png,2,2\nc.png,3,3"}
TWO_SPECIMENS = (
    "LM=2\n2 9\n6 9\nIMAGE=a.png\nID=left\nSCALE=2\nLM=2\n30 9\n34 9\nIMAGE=a.png\nID=right\nSCALE=3\n"
)
LEFT, RIGHT = [(2, 21), (6, 20)], [(30, 20), (34, 21)]


def take_back(datasets, change, **options):
    with datasets.editing("set") as (_, index):
        return undo(index, change, **options)


def changes(datasets, image=None):
    with datasets.editing("set") as (_, index):
        return list_changes(index, image, 0, 100).items


def ids(datasets):
    return re.findall(r"^ID=(.*)", exported(datasets, "tps", unscaled="pixels"), re.MULTILINE)


def test_the_same_folder_again_keeps_hand_edits_and_lists_only_what_differs(datasets):
    add(datasets, FOLDER)
    again = add(datasets, FOLDER)
    assert (again.replaced, again.kept, again.change, again.warnings) == ([], [], None, [])
    mark(datasets, "a.png", [[(9, 9)]])
    mark(datasets, "b.png", [[(2, 2)]])
    again = add(datasets, FOLDER)
    assert (again.replaced, again.kept, labels(datasets)["a.png"]) == ([], ["a.png"], [[(9, 9)]])
    forced = add(datasets, FOLDER, overwrite=True)
    assert (forced.replaced, forced.kept, labels(datasets)["a.png"]) == (["a.png"], [], [[(1, 1)]])
    assert take_back(datasets, forced.change).restored == ["a.png"]
    assert labels(datasets)["a.png"] == [[(9, 9)]]
    assert add(datasets, FOLDER).kept == ["a.png"]


def test_clearing_and_removing_are_hand_edits_too(datasets):
    add(datasets, FOLDER)
    mark(datasets, "a.png", [])
    datasets.set_labels("set", "b.png", None)
    assert add(datasets, FOLDER).kept == ["a.png", "b.png"]
    assert add(datasets, {"mended.csv": "image,p_x,p_y\na.png,5,5\nb.png,6,6"}).kept == ["a.png"]
    assert labels(datasets) == {"a.png": [], "b.png": [[(6, 6)]], "c.png": [[(3, 3)]]}


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_record_without_points_wipes_nothing_but_gives_its_id_and_scale(datasets, overwrite):
    add(datasets, FOLDER | {"u.csv": "image,p_x,p_y\nlate.png,4,4"})
    mark(datasets, "a.png", [[(9, 9)]])
    blank = "".join(f"LM=0\nIMAGE={name}.png\nID=fly {name}\nSCALE=0.5\n" for name in ("a", "b", "late"))
    reply = add(datasets, {"u.csv": blank}, overwrite=overwrite)
    add(datasets, pictures("late.png"))
    assert (reply.replaced, reply.kept) == ([], [])
    assert list(labels(datasets).values()) == [[[(9, 9)]], [[(2, 2)]], [[(3, 3)]], [[(4, 4)]]]
    assert ids(datasets) == ["fly a", "fly b", "c", "fly late"]
    assert exported(datasets, "tps", unscaled="omit").count("SCALE=0.5") == 3


def test_an_id_stays_with_its_specimen(datasets):
    add(datasets, folder := pictures("a.png") | {"a.tps": TWO_SPECIMENS})
    for objects, expected in [
        ([[None, None], RIGHT], ["right"]),
        ([RIGHT, [LEFT[0], None]], ["right", "left"]),
        ([RIGHT, [(18, 2), (22, 2)]], ["right", "a"]),
        ([LEFT], ["left"]),
    ]:
        mark(datasets, "a.png", objects)
        assert ids(datasets) == expected
        add(datasets, folder)
        assert ids(datasets) == expected
    datasets.set_labels("set", "a.png", None)
    mark(datasets, "a.png", [RIGHT])
    assert exported(datasets, "tps").endswith("ID=right\nIMAGE=a.png\nSCALE=3\n")


def test_a_generated_id_stays_with_its_specimen(datasets):
    add(datasets, folder := pictures("a.png") | {"a.tps": re.sub("ID=.*\n", "", TWO_SPECIMENS)})
    assert ids(datasets) == ["a", "a.2"]
    mark(datasets, "a.png", [RIGHT])
    add(datasets, folder)
    assert ids(datasets) == ["a.2"]


def test_ids_follow_their_specimens_into_a_file_that_has_none(datasets):
    add(datasets, pictures("a.png") | {"a.tps": TWO_SPECIMENS})
    add(datasets, {"t.csv": "image,lm01_x,lm01_y,lm02_x,lm02_y\na.png,30,21,34,20\na.png,2,21,6,20"})
    assert ids(datasets) == ["right", "left"]


def test_a_generated_id_does_not_change_when_namesakes_come_and_go(datasets):
    add(datasets, pictures("m/a.png") | {"t.csv": "image,p_x,p_y\nm/a.png,1,1"})
    add(datasets, pictures("f/a.png", "z/a.png"))
    assert ids(datasets) == ["a#2", "a", "a#3"]
    datasets.remove_image("set", "f/a.png")
    assert ids(datasets) == ["a", "a#3"]


def test_undo_leaves_later_edits_alone_and_can_be_redone(datasets):
    add(datasets, FOLDER)
    wrong = add(datasets, {"u.csv": "image,p_x,p_y\na.png,7,7\nb.png,7,7\nabsent.png,7,7"}).change
    mark(datasets, "b.png", [[(8, 8)]])
    undone = take_back(datasets, wrong)
    assert (undone.restored, undone.kept) == (["a.png"], ["b.png"])
    assert list(labels(datasets).values()) == [[[(1, 1)]], [[(8, 8)]], [[(3, 3)]]]
    assert datasets.summary("set").labels_without_image == []
    with pytest.raises(Conflict, match="has been undone"):
        take_back(datasets, wrong)
    take_back(datasets, undone.change)
    assert labels(datasets)["a.png"] == [[(7, 7)]]
    assert datasets.summary("set").labels_without_image == ["absent.png"]
    assert [each.undone for each in changes(datasets)] == [False, True, False, False, False]
    take_back(datasets, wrong, image="b.png", overwrite=True)
    assert list(labels(datasets).values()) == [[[(7, 7)]], [[(2, 2)]], [[(3, 3)]]]
    assert [each.kind for each in changes(datasets, "b.png")] == ["undo", "edit", "upload", "upload"]


def test_a_removed_image_comes_back_but_never_over_another_picture(datasets):
    add(datasets, FOLDER)
    mark(datasets, "a.png", [[(9, 9)]])
    take_back(datasets, datasets.remove_image("set", "a.png"))
    assert labels(datasets)["a.png"] == [[(9, 9)]]
    assert datasets.open("set").read_file(datasets.open("set").find_image("a.png")) == FOLDER["a.png"]
    removal = datasets.remove_image("set", "a.png")
    add(datasets, {"a.png": picture("another")})
    with pytest.raises(Conflict):
        take_back(datasets, removal, overwrite=True)
    assert labels(datasets)["a.png"] == []


def test_forgetting_the_history_frees_removed_images(datasets):
    add(datasets, FOLDER | {"twin.png": FOLDER["b.png"]})
    removals = [datasets.remove_image("set", name) for name in ("a.png", "b.png")]
    datasets.forget_history("set")
    assert len(list((datasets.open("set").folder / "images").iterdir())) == 2
    with pytest.raises(NotFound):
        take_back(datasets, removals[0])


def test_labels_of_another_kind_that_replaced_them_all_can_be_undone(datasets):
    add(datasets, FOLDER)
    before = labels(datasets)
    other = add(datasets, {"u.csv": "image,q_x,q_y\na.png,1,1\nb.png,5,5\nc.png,6,6"}, overwrite=True)
    assert (other.landmarks, len(other.replaced)) == (["q"], 3)
    take_back(datasets, other.change)
    assert (datasets.open("set").landmarks(), labels(datasets)) == (("p",), before)


def test_a_deleted_set_is_kept_for_a_time_if_it_holds_hand_edits(datasets, monkeypatch):
    add(datasets, FOLDER)
    datasets.delete("set")
    assert datasets.deleted_sets() == []
    add(datasets, FOLDER)
    mark(datasets, "a.png", [[(9, 9)]])
    datasets.delete("set")
    add(datasets, FOLDER)
    datasets.discard_expired()
    (gone,) = datasets.deleted_sets()
    with pytest.raises(Conflict, match="Give another name"):
        datasets.restore(gone.id)
    datasets.restore(gone.id, "back")
    assert labels(datasets, "back")["a.png"] == [[(9, 9)]]
    datasets.delete("back")
    assert [each.name for each in datasets.summaries()] == ["set"]
    monkeypatch.setattr("store.datasets.deleted.KEPT_FOR", gone.deleted_at - gone.deleted_at)
    datasets.discard_expired()
    assert datasets.deleted_sets() == []


def test_too_many_objects_in_one_image_are_refused(tmp_path):
    datasets = DatasetStore(Settings(data_dir=tmp_path / "data", max_labelled_objects=2))
    add(datasets, FOLDER)
    with pytest.raises(TooLarge, match=r"a\.png.*LANDMARKD_MAX_LABELLED_OBJECTS"):
        add(datasets, {"u.csv": "image,p_x,p_y\na.png,1,1\na.png,2,2\na.png,3,3"})
    with pytest.raises(TooLarge, match=r"a\.png.*LANDMARKD_MAX_LABELLED_OBJECTS"):
        mark(datasets, "a.png", [[(1, 1)]] * 3)


def test_the_data_folder_is_closed_to_other_users(datasets, tmp_path):
    add(datasets, FOLDER)
    assert (tmp_path / "data").stat().st_mode & 0o707 == 0o700


def test_clicks_extend_one_change_until_one_takes_much_away(datasets):
    add(datasets, pictures("a.png", "b.png"))
    datasets.set_landmarks("set", ["p", "q"])
    gap = (np.nan, np.nan)

    def click(points, extends, image="a.png"):
        return datasets.set_labels("set", image, Edit([points], extends=extends)).change

    first = click([(1, 1), gap], None)
    assert click([(5, 5), gap], first, "b.png") != first
    assert click([(1, 1), (2, 2)], first) == click([(1, 3), (2, 2)], first) == first
    replaced = click([(7, 7), (8, 8)], first)
    assert click([(7, 7), (8, 9)], first) not in (first, replaced)  # it no longer goes on from there
    take_back(datasets, replaced, overwrite=True)
    assert labels(datasets)["a.png"] == [[(1, 3), (2, 2)]]
    redo = take_back(datasets, first).change
    assert labels(datasets)["a.png"] == []
    take_back(datasets, redo)
    assert [each.summary for each in changes(datasets)[:2]] == [
        "Redid: Edited a.png.",
        "Undid: Edited a.png.",
    ]


def test_landmarks_are_undone_over_later_changes_and_that_can_be_redone(datasets):
    add(datasets, pictures("a.png") | {"t.csv": "image,p_x,p_y,q_x,q_y\na.png,1,1,2,2"})
    renaming = datasets.set_landmarks("set", ["tip", "q"], {"p": "tip"}).change
    datasets.set_landmarks("set", ["tip", "q", "r"], {})
    mark(datasets, "a.png", [[(4, 4), (2, 2), (3, 3)]])
    datasets.set_landmarks("set", ["r", "tip"], {}, discard=True)

    def state():
        undone = [each.undone for each in changes(datasets) if each.kind == "landmarks"]
        return datasets.open("set").landmarks(), labels(datasets)["a.png"], undone

    latest = state()
    with pytest.raises(Conflict):
        take_back(datasets, renaming)
    change = take_back(datasets, renaming, overwrite=True).change
    for _ in range(2):
        assert state() == (("p", "q"), [[(4, 4), (2, 2)]], [True] * 3)
        change = take_back(datasets, change).change
        assert state() == latest
        change = take_back(datasets, change).change


def test_a_write_needs_the_exact_name(datasets):
    add(datasets, pictures("day/a.png"))
    for name in ("a.png", "day/A.png", "day/a.jpg"):
        with pytest.raises(NotFound, match="Do you mean"):
            mark(datasets, name, [[(1, 1)]], ["p"])
    assert labels(datasets) == {"day/a.png": []}
