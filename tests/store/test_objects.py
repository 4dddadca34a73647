"""Points go to the object and the landmark that their file means, or the file is refused."""

import json

import pytest

from runtime.errors import Invalid
from tests.store.sets import add, labels, pictures
from tests.store.test_label_placement import tps, warned
from tests.store.test_projects import SHAPES

# Each point is (name, x, id of its owner); each box is (id, label, left, right). All are in percent.
MICE = [("nose", 20, None), ("tail", 45, None), ("nose", 55, None), ("tail", 80, None)]
APART, CROSSING = [(1, "mouse", 10, 48), (2, "mouse", 52, 90)], [(1, "mouse", 10, 60), (2, "mouse", 40, 90)]


def label_studio(points, boxes=(), ties=(), tools=None):
    result = [
        {
            "id": f"b{key}",
            "value": {"x": left, "y": 0, "width": right - left, "height": 100, "rectanglelabels": [kind]},
        }
        for key, kind, left, right in boxes
    ]
    for n, (name, x, owner) in enumerate(points):
        value = {"x": x, "y": 50, "keypointlabels": [name]}
        result.append(
            {
                "id": n + 1,
                "parentID": owner and f"b{owner}",
                "from_name": tools[n] if tools else "kp",
                "value": value,
            }
        )
    result += [{"type": "relation", "from_id": start, "to_id": end} for start, end in ties]
    return json.dumps([{"data": {"image": "a.png"}, "annotations": [{"result": result}]}])


def labelme(points, boxes=(), image="a.png"):
    shapes = [
        (kind, [[0.4 * left, 0], [0.4 * right, 29]], key, "rectangle") for key, kind, left, right in boxes
    ]
    shapes += [(name, [[0.4 * x - 0.5, 14.5]], owner, "point") for name, x, owner in points]
    keys = ("label", "points", "group_id", "shape_type")
    return json.dumps({"imagePath": image, "shapes": [dict(zip(keys, each, strict=True)) for each in shapes]})


def cvat(points, boxes=()):
    shapes = [
        f'<box label="{kind}" xtl="{0.4 * left}" ytl="0" xbr="{0.4 * right}" ybr="29" group_id="{key}"/>'
        for key, kind, left, right in boxes
    ]
    shapes += [
        f'<points label="{name}" points="{0.4 * x - 0.5},14.5" group_id="{owner or 0}"/>'
        for name, x, owner in points
    ]
    return f'<annotations><image name="a.png">{"".join(shapes)}</image></annotations>'


def read(datasets, text, **options):
    add(datasets, pictures("a.png") | {"labels": text}, **options)
    return sorted(
        [point and round((point[0] + 0.5) / 0.4) for point in each] for each in labels(datasets)["a.png"]
    )


def owned(*owners):
    return [(name, x, owner) for (name, x, _), owner in zip(MICE, owners, strict=True)]


@pytest.mark.parametrize("write", [label_studio, labelme, cvat])
@pytest.mark.parametrize(
    ("points", "boxes", "expected"),
    [
        (MICE, APART, [[20, 45], [55, 80]]),
        (MICE, CROSSING, [[20, 45], [55, 80]]),  # each box has the other's namesake already
        (owned(1, 2, 2, 1), APART, [[20, 80], [55, 45]]),
        (owned(1, 1, None, None), APART[:1], [[20, 45], [55, 80]]),
        ([("nose", 8, None), *MICE[1:]], APART, [[8, 45], [55, 80]]),
        ([MICE[0], MICE[3]], APART, [[20, None], [None, 80]]),
        (MICE[:2], [(1, "eye", 15, 25)], [[20, 45]]),
    ],
)
def test_points_are_tied_by_owner_or_box(datasets, write, points, boxes, expected):
    add(datasets, pictures("a.png") | {"labels": write(points, boxes)})
    found = [
        [point and round((point[0] + 0.5) / 0.4) for point in each] for each in labels(datasets)["a.png"]
    ]
    assert found == expected


@pytest.mark.parametrize("write", [label_studio, labelme, cvat])
@pytest.mark.parametrize(
    ("points", "boxes"),
    [
        ([*MICE[:3], ("tail", 56, None)], CROSSING),
        ([*MICE[:3], ("tail", 99, None)], APART),
        (owned(1, 1, 2, None), ()),
    ],
)
def test_a_point_that_could_be_anyones_is_refused(datasets, write, points, boxes):
    with pytest.raises(Invalid, match=r"a\.png.*which object the point 'tail' belongs to"):
        read(datasets, write(points, boxes))


@pytest.mark.parametrize(
    "text",
    [
        label_studio(MICE, APART, [(1, "b1"), ("b1", 4), (2, "b2"), (3, "b2"), ("b1", "b2"), (1, 2)]),
        label_studio(MICE, APART, [(4, 1), (1, "b1"), (2, 3), (3, "b2")]),
        label_studio(MICE, ties=[(1, 4), (2, 3), (1, 2)]),
        label_studio(MICE, tools="abba"),
    ],
    ids=["to boxes", "in a chain", "without boxes", "a tool for each"],
)
def test_label_studios_relations_and_tools(datasets, text):
    assert read(datasets, text) == [[20, 80], [55, 45]]


TWO_KINDS = [("nose", 20, None), ("hand", 45, None), ("base", 55, None), ("grip", 80, None)]
PERSON_AND_ARM = [(1, "person", 10, 48), (2, "arm", 52, 90)]
RUNS = '<points label="{}" points="7.5,9;17.5,9"/><points label="{}" points="21.5,9;31.5,9"/>'
SKELETON = (
    '<skeleton label="{}"><points label="{}" points="{},9"/><points label="{}" points="{},9"/></skeleton>'
)


def in_cvat(*shapes):
    images = (f'<image name="{name}.png">{each}</image>' for name, each in zip("ab", shapes, strict=False))
    return f"<annotations>{''.join(images)}</annotations>"


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        *((write(TWO_KINDS, PERSON_AND_ARM), ["person", "arm"]) for write in (label_studio, labelme, cvat)),
        (label_studio(TWO_KINDS, tools=["person"] * 2 + ["arm"] * 2), ["person", "arm"]),
        (labelme([(name, x, 1 + x // 50) for name, x, _ in TWO_KINDS]), ["nose", "base"]),
        (in_cvat(RUNS.format("person", "arm")), ["person", "arm"]),
        (
            in_cvat(
                SKELETON.format("person", "nose", 7.5, "hand", 17.5)
                + SKELETON.format("arm", "base", 21.5, "grip", 31.5)
            ),
            ["person", "arm"],
        ),
    ],
    ids=range(7),
)
def test_two_kinds_are_offered_and_may_be_parts_of_one(datasets, text, kinds):
    with pytest.raises(Invalid) as refusal:
        read(datasets, text)
    assert refusal.value.kinds == kinds
    assert read(datasets, text, kind=kinds[1:]) == read(datasets, text) == [[55, 80]]
    datasets.delete("set")
    assert read(datasets, text, kind=kinds) == [[20, 45, 55, 80]]


def test_kinds_in_files_of_their_own(datasets):
    files = {"a.json": labelme(TWO_KINDS[:2]), "b.json": labelme(TWO_KINDS[2:], image="b.png")}
    with pytest.raises(Invalid, match=r"nose \(1\), base \(1\)"):
        add(datasets, files)
    assert add(datasets, files, kind=["base"]).landmarks == ["base", "grip"]


def test_a_short_list_of_unnamed_points_is_not_closed_up(datasets):
    jaw = '<points label="eye" points="3,3"/><points label="jaw" points="{}"/>'.format
    whole, short = jaw("1,1;2,2;3,3"), jaw("1,1;3,3")
    with pytest.raises(Invalid, match=r"b\.png: jaw has 2 points, but 3 in image a\.png"):
        add(datasets, {"l.xml": in_cvat(whole, short)})
    with pytest.raises(Invalid, match=r"b\.xml has 2 points of jaw"):
        add(datasets, {"a.xml": in_cvat(whole), "b.xml": in_cvat("", short)})
    unnamed = "<shapes>\n<landmarks.pixel type=matrix>\n{}\n</landmarks.pixel>\n</shapes>".format
    with pytest.raises(Invalid, match=r"b\.txt has 2 landmarks"):
        add(datasets, {"a.txt": unnamed("1 1\n2 2\n3 3"), "b.txt": unnamed("1 1\n3 3")})


def test_stereomorphs_older_files_have_plain_tags(datasets):
    older = SHAPES.replace(" type=list", "").replace(
        " type=vector names=FALSE length=1 as.numeric=FALSE ", ""
    )
    for name, text in (("set", SHAPES), ("older", older)):
        add(datasets, pictures("a.png") | {"a.txt": text}, name)
    assert labels(datasets, "older") == labels(datasets) != {"a.png": []}
    assert datasets.open("older").records()[0].specimens[0][1:3] == ("0.25", "cm")


def table(image, **points):
    titles = "".join(f",{name}_x,{name}_y" for name in points)
    return f"image{titles}\n{image}" + "".join(f",{x},{x}" for x in points.values())


def test_files_that_each_lack_some_landmarks_are_joined_by_name(datasets):
    files = {
        "1.csv": table("a", p=1, q=9, r=3),
        "2.csv": table("b", s=4, q=9, p=1),
        "3.csv": table("a", p=1, s=5),
    }
    assert warned(add(datasets, pictures("a.png", "b.png") | files), "joined by name", "1.csv (s), 2.csv (r)")
    joined = {"a.png": [[(1, 1), (9, 9), (3, 3), (5, 5)]], "b.png": [[(1, 1), (9, 9), None, (4, 4)]]}
    assert labels(datasets) == joined
    assert add(datasets, files).change is None
    datasets.set_landmarks("set", ["P", "tip", "r", "s"], {"p": "P", "q": "tip"})
    assert add(datasets, {"4.csv": table("a", q=8, r=3)}).replaced == ["a.png"]
    assert labels(datasets)["a.png"] == [[(1, 1), (8, 8), (3, 3), (5, 5)]]


def test_other_landmarks_replace_a_sets_names_only_when_asked(datasets):
    add(datasets, pictures("a.png") | {"1.csv": table("a", p=1, q=9)})
    for text in (table("a", p=1, r=9), tps(("a", [(1, 2)] * 3))):
        with pytest.raises(Invalid, match="overwrite"):
            add(datasets, {"2.txt": text})
    assert warned(add(datasets, {"2.csv": table("a", p=1, r=9)}, overwrite=True), "replace", "landmarks q")


@pytest.mark.parametrize(
    ("original", "copy"),
    [
        ("w/t.csv", "w/t.csv.bak"),
        ("w/t.csv", "w/t.BAK"),
        ("w/t.csv", "w/t - Copy (2).csv"),
        ("w/t.csv", "w/Copy of t.csv"),
        ("w/t.csv", "w/t_old.csv"),
        ("w/t.csv", "w/backup/t.csv"),
        ("w/CollectedData_me.csv", "w/CollectedData_mewindows.csv"),
        ("w/CollectedData_me.csv", "w/CollectedData_mesingleanimal.csv"),
        ("w/project-1-at-2024-05-02-09-30-ab12cd34.csv", "w/project-1-at-2024-04-30-17-05-ff00ff00.csv"),
    ],
)
def test_a_backup_gives_way_to_its_original(datasets, original, copy):
    summary = add(
        datasets, pictures("w/a.png") | {copy: table("a", p=2, old=8), original: table("a", p=1, q=9)}
    )
    assert labels(datasets) == {"w/a.png": [[(1, 1), (9, 9)]]} and warned(summary, "Backups", copy)


def test_a_file_of_other_images_is_no_backup_whatever_its_name(datasets):
    files = {"w/t.csv": table("a", p=1), "w/t_old.csv": table("b", p=2)}
    assert add(datasets, pictures("w/a.png", "w/b.png") | files).annotated == 2


def test_results_among_photos_give_no_labels_and_never_a_scale(datasets):
    results = {"found.tps": tps(("a.png", [(1, 2)])) + "ID=7\nSCALE=0.04\nCOMMENT=landmarkd results\n"}
    assert add(datasets, pictures("a.png") | results).annotated == 0
    assert add(datasets, results).annotated == 1
    assert datasets.open("set").records()[0].specimens[0][:2] == ("7", "")
