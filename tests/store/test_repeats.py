"""A specimen that is marked several times is one object, and every marking is kept."""

import csv
import io
import json
import zipfile

import numpy as np
import pytest

from store.datasets.edits import Edit
from store.datasets.undo import undo
from store.exports.shapes import Shapes
from store.exports.writers import WRITERS
from store.results.labels import labels_table
from tests.store.sets import HEIGHT, add, exported, pictures, zipped
from tests.store.test_label_placement import warned

IMAGES = ["a.png", "b.png", "c.png", "d.png"]
FISH = np.array([(4, 12), (12, 8), (24, 9), (35, 12), (24, 15), (12, 16)], float)
TRUTH = FISH + np.random.default_rng(0).normal(0, 1, (len(IMAGES), *FISH.shape))
ANN, BOB, CAT = (TRUTH + np.random.default_rng(1).normal(0, 0.3, (3, *TRUTH.shape))).round(3)
NAMES = [f"lm0{n}" for n in range(1, 7)]


def tps(*rounds, scale=""):
    return "".join(
        "LM=6\n" + "".join(f"{x} {HEIGHT - 1 - y}\n" for x, y in points) + f"IMAGE={image}\n{scale}"
        for marks in rounds
        for image, points in zip(IMAGES, marks, strict=False)
    )


def table(title="note", **rounds):
    rows = [["image", title, *(f"{name}_{axis}" for name in NAMES for axis in "xy")]]
    rows += [
        [image, who, *each.flat] for who in rounds for image, each in zip(IMAGES, rounds[who], strict=False)
    ]
    return "\n".join(",".join(map(str, row)) for row in rows)


def deeplabcut(**scorers):
    columns = [(who, name, axis) for who in scorers for name in NAMES for axis in "xy"]
    rows = list(zip(("scorer", "bodyparts", "coords"), *columns, strict=True))
    rows += [[image, *np.ravel([each[n] for each in scorers.values()])] for n, image in enumerate(IMAGES)]
    return "\n".join(",".join(map(str, row)) for row in rows)


def stereomorph(folder, marks):
    text = "<shapes type=list>\n<landmarks.pixel type=matrix>\n{}\n</landmarks.pixel>\n</shapes>"
    return {
        f"{folder}/{image[0]}.txt": text.format(
            "\n".join(f"{name} {x} {y}" for name, (x, y) in zip(NAMES, points, strict=True))
        )
        for image, points in zip(IMAGES, marks, strict=True)
    }


def assert_marked(datasets, rounds, markings=None, name="set"):
    records = datasets.open(name).records()
    np.testing.assert_allclose([each.marks.objects for each in records], np.stack(rounds, 1), atol=1e-3)
    means = [each.objects for each in datasets.open(name).examples()]
    np.testing.assert_allclose(means, np.mean(rounds, axis=0)[:, None], atol=1e-3)
    assert not markings or all([s.marking for s in each.marks.specimens] == markings for each in records)


NUMBERED, NAMED = [("", "1"), ("", "2")], [("ann", "1"), ("bob", "1")]
APART = [
    ({"wings_ann.tps": tps(ANN)}, {"wings_bob.tps": tps(BOB)}, NAMED),
    ({"ann/wings.tps": tps(ANN)}, {"bob/wings.tps": tps(BOB)}, NAMED),
    ({"round 1.tps": tps(ANN)}, {"round 2.tps": tps(BOB)}, NUMBERED),
    ({"wings.tps": tps(ANN)}, {"wings_2.tps": tps(BOB)}, NUMBERED),
    ({"wings.tps": tps(ANN)}, {"Rep2/wings.tps": tps(BOB)}, NUMBERED),
    (stereomorph("Shapes_ann", ANN), stereomorph("Shapes_bob", BOB), NAMED),
    ({"CollectedData_ann.csv": deeplabcut(ann=ANN)}, {"CollectedData_bob.csv": deeplabcut(bob=BOB)}, NAMED),
    ({"x.csv": table("observer", ann=ANN)}, {"y.csv": table("observer", bob=BOB)}, NAMED),
]


@pytest.mark.parametrize(
    ("text", "markings"),
    [
        (tps(ANN, BOB), NUMBERED),
        (table(ann=ANN, bob=BOB), NUMBERED),
        (table("Observer", ann=ANN, bob=BOB), NAMED),
        (table("replicate", first=ANN, second=BOB), [("", "first"), ("", "second")]),
        (deeplabcut(ann=ANN, bob=BOB), NAMED),
    ],
    ids=range(5),
)
def test_repeats_in_one_file(datasets, text, markings):
    assert warned(add(datasets, pictures(*IMAGES) | {"labels.txt": text}), "several times", "a.png")
    assert_marked(datasets, [ANN, BOB], markings)
    assert add(datasets, {"labels.txt": text}).change is None


@pytest.mark.parametrize("order", ["together", "zipped", "in turn", "photos last", "each before the photos"])
@pytest.mark.parametrize(("first", "second", "markings"), APART, ids=range(len(APART)))
def test_a_file_or_a_folder_for_each_marking(datasets, first, second, markings, order):
    photos = pictures(*(f"photos/{name}" for name in IMAGES))
    uploads = {
        "together": [photos | first | second],
        "zipped": [{"all.zip": zipped(photos | first | second)}],
        "in turn": [photos | first, second],
        "photos last": [first | second, photos],
        "each before the photos": [first, second, photos],
    }
    summaries = [add(datasets, files) for files in uploads[order]]
    assert any(warned(each, "repeated markings") for each in summaries)
    assert not summaries[-1].replaced and not summaries[-1].labels_without_image
    assert_marked(datasets, [ANN, BOB], markings)
    assert add(datasets, first).change is None and add(datasets, first | second).change is None


def undone(datasets, change):
    with datasets.editing("set") as (_, index):
        undo(index, change)


def mended(marks):
    marks = marks.copy()
    marks[0] += np.random.default_rng(2).normal(0, 0.3, FISH.shape).round(3)
    marks[1:, 2] += 0.5
    return marks


@pytest.mark.parametrize(
    ("name", "marks", "options"),
    [
        ("wings.tps", BOB, {}),
        ("monday.tps", mended(ANN), {}),
        ("monday.tps", ANN + 0.5, {}),
        ("wings_corrected.tps", BOB, {}),
        ("monday.tps", BOB, {"overwrite": True}),
    ],
)
def test_a_corrected_file_is_no_repeat(datasets, name, marks, options):
    add(datasets, pictures(*IMAGES) | {"wings.tps": tps(ANN)})
    assert add(datasets, {name: tps(marks)}, **options).replaced == IMAGES
    assert_marked(datasets, [marks])


@pytest.mark.parametrize(("name", "marks"), [("ann.tps", CAT), ("monday.tps", mended(ANN))])
def test_a_correction_replaces_only_its_own_marking_and_can_be_undone(datasets, name, marks):
    add(datasets, pictures(*IMAGES) | {"ann.tps": tps(ANN)})
    second = add(datasets, {"bob.tps": tps(BOB)}).change
    third = add(datasets, {name: tps(marks)}).change
    assert_marked(datasets, [marks, BOB], NAMED)
    undone(datasets, third)
    assert_marked(datasets, [ANN, BOB], NAMED)
    undone(datasets, second)
    assert_marked(datasets, [ANN])
    add(datasets, {"bob.tps": tps(BOB)})
    add(datasets, {"cat.tps": tps(CAT)})
    assert_marked(datasets, [ANN, BOB, CAT], [*NAMED, ("cat", "1")])


def test_one_observers_rows_are_corrected_by_themselves(datasets):
    add(datasets, pictures(*IMAGES) | {"all.csv": table("observer", ann=ANN, bob=BOB)})
    add(datasets, {"monday.csv": table("observer", bob=mended(BOB))})
    assert_marked(datasets, [ANN, mended(BOB)], NAMED)


def test_a_models_points_are_no_marking(datasets):
    add(datasets, pictures(*IMAGES) | {"ann.tps": tps(ANN)})
    datasets.set_labels("set", "a.png", Edit([CAT[0]], origin="model"))
    assert add(datasets, {"bob.tps": tps(BOB)}).kept == ["a.png"]
    add(datasets, {"found.tps": tps(CAT, scale="COMMENT=landmarkd results\n")})
    assert_marked(datasets, [CAT])


def test_an_edit_keeps_each_observer_and_outlasts_the_files(datasets):
    add(datasets, pictures(*IMAGES) | {"ann.tps": tps(ANN)})
    ann = np.concatenate([CAT[:1], ANN[1:]])
    datasets.set_labels("set", "a.png", Edit([ann[0]]))
    add(datasets, {"bob.tps": tps(BOB)})
    bob = np.concatenate([BOB[:1], mended(BOB)[1:2], BOB[2:]])
    datasets.set_labels("set", "b.png", Edit([ann[1], bob[1]]))
    assert add(datasets, {"ann.tps": tps(ANN), "bob.tps": tps(BOB)}).kept == ["a.png", "b.png"]
    assert_marked(datasets, [ann, bob], NAMED)


def test_the_id_and_the_scale_outlast_the_first_marking(datasets):
    add(datasets, pictures("a.png") | {"l.tps": tps(ANN[:1], scale="ID=F7\nSCALE=0.5\n")})
    datasets.set_labels("set", "a.png", Edit([ANN[0], BOB[0]], markings=[("", ""), ("bob", "2")]))
    datasets.set_labels("set", "a.png", Edit([BOB[0]]))
    (specimen,) = datasets.open("set").records()[0].specimens
    assert (specimen.id, specimen.scale, specimen.marking) == ("F7", "0.5", ("bob", "2"))


def test_a_marking_that_is_back_to_front_is_named_and_not_averaged(datasets):
    bob = np.concatenate([np.roll(BOB[:1], 3, axis=1), BOB[1:]])
    summary = add(datasets, pictures(*IMAGES) | {"ann.tps": tps(ANN), "bob.tps": tps(bob)})
    assert summary.warning_names["Images whose markings do not match, and count as different specimens"] == [
        "a.png"
    ]
    assert [len(each.objects) for each in datasets.open("set").records()] == [2, 1, 1, 1]


def test_repeats_that_an_earlier_release_stored_as_animals(datasets):
    add(datasets, pictures(*IMAGES) | {"l.tps": tps(ANN, BOB)})
    with datasets.editing("set") as (_, index):
        index.execute("UPDATE labels SET specimens = ?", (json.dumps([[n, "", "", "", ""] for n in "07"]),))
    assert_marked(datasets, [ANN, BOB], NUMBERED)


def test_animals_that_touch_stay_two(datasets):
    worm = FISH * (1, 0.25) + (0, 10)  # as wide as a fifteenth of its length
    pair = [np.stack([each] * 4) for each in (worm, np.add(worm, (0, 2)))]
    add(datasets, pictures(*IMAGES) | {"ann.tps": tps(*pair)})
    assert [len(each.objects) for each in datasets.open("set").records()] == [2] * 4
    add(datasets, {"bob.tps": tps(*(each + BOB - TRUTH for each in pair[::-1]))})
    assert [each.marks.owners for each in datasets.open("set").records()] == [(0, 1, 1, 0)] * 4
    add(datasets, pictures(*IMAGES) | {"l.csv": table("individual", male=ANN, female=BOB)}, "named")
    assert [len(each.objects) for each in datasets.open("named").records()] == [2] * 4


@pytest.mark.parametrize("kind", ["csv", "tps", "coco", "deeplabcut"])
def test_exports_read_back_the_same(datasets, kind):
    files = {"ann.tps": tps(ANN, scale="SCALE=0.5\n"), "bob.tps": tps(BOB, scale="SCALE=0.7\n")}
    add(datasets, pictures(*IMAGES) | files)
    text = exported(datasets, kind)
    assert not add(datasets, {"export.txt": text}).replaced
    assert_marked(datasets, [ANN, BOB], NAMED)
    add(datasets, pictures(*IMAGES) | {"export.txt": text}, "copy")
    if kind in ("csv", "tps"):
        assert_marked(datasets, [ANN, BOB], NAMED, "copy")
        assert exported(datasets, kind, "copy") == text
        assert json.loads(datasets.open("copy").records()[0].specimens[0].scale) == 0.6
    else:
        assert_marked(datasets, [(ANN + BOB) / 2], name="copy")


def test_shapes_have_a_specimen_once_and_geomorph_each_marking(datasets):
    add(datasets, pictures(*IMAGES) | {"l.csv": table("observer", ann=ANN, bob=BOB[:2])})
    with labels_table(datasets.open("set")) as labelled:
        assert Shapes.of(labelled).overview().images == IMAGES
    with labels_table(datasets.open("set")) as labelled:
        WRITERS["geomorph"].write(labelled, file := io.TextIOWrapper(io.BytesIO()))
    rows = csv.DictReader(zipfile.ZipFile(file.buffer).read("specimens.csv").decode().splitlines())
    found = [f"{row['id']} {row['specimen']} {row['observer']}" for row in rows]
    assert found == ["a 1 ann", "a 1 bob", "b 2 ann", "b 2 bob", "c 3 ann", "d 4 ann"]
