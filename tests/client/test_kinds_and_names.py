"""Kinds of object, animals' names and faulty files, as a program meets them."""

import pickle

import pytest

import landmarkd
from tests.store.sets import picture
from tests.store.test_kinds import FEEDER, FEMALE, MALE, MOUSE, yolo


def test_a_project_of_two_kinds_is_split_and_a_faulty_file_named(server, tmp_path):
    for name, content in yolo(a=MOUSE + FEEDER, b=MOUSE).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    with landmarkd.connect(server.url) as service:
        with pytest.raises(landmarkd.Error) as refusal:
            service.dataset("lab").add(tmp_path / "w")
        assert pickle.loads(pickle.dumps(refusal.value)).kinds == ["mouse", "feeder"]
        summaries = [each.summary() for each in service.dataset("lab").split(tmp_path / "w")]
        assert [(each["name"], each["annotated"]) for each in summaries] == [
            ("lab-mouse", 2),
            ("lab-feeder", 1),
        ]
        (tmp_path / "w/labels/b.txt").write_text(MOUSE[:-4])
        with pytest.raises(landmarkd.Error) as refusal:
            service.dataset("lab-mouse").add(tmp_path / "w")
        assert refusal.value.file == "w/labels/b.txt"


def test_animals_are_named_and_keep_their_names(server):
    with landmarkd.connect(server.url) as service:
        pair = service.dataset("named-pair")
        pair.add_image("a.png", picture(), [MALE, FEMALE], ["p", "q"], [None, "female"])
        pair.set_labels("a.png", pair.labels("a.png")[::-1] + 1)
        assert pair.individuals("a.png") == ["female", None]
        assert pair.summary()["individuals"] == ["female"]
