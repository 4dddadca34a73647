"""The summary's counts and lists, which are kept from one upload to the next."""

import random
from contextlib import suppress

import pytest

from runtime.errors import Refusal
from store.datasets import tally
from store.datasets.index import open_index
from store.results.plans import settings_for_model
from tests.store.sets import add, mark, pictures


def afresh(datasets):
    with open_index(datasets.open("set").folder) as index:
        tally.forget_tally(index)
        counted = tally.tally(index)
        index.rollback()
    return counted["annotated"].total, *counted["unlabelled"]


@pytest.mark.parametrize("seed", range(3))
def test_the_kept_tally_is_that_of_a_fresh_count(datasets, monkeypatch, seed):
    monkeypatch.setattr(tally, "MOST_LISTED", 3)
    chance = random.Random(seed)
    steps = [
        *[lambda name: add(datasets, pictures(name), summary=chance.random() < 0.8)] * 4,
        lambda name: add(datasets, {"t.csv": f"image,p_x,p_y\n{name},1,2"}),
        lambda name: mark(datasets, name, [[(3, 4)]] * chance.randrange(2), ["p"]),
        lambda name: datasets.set_labels("set", name, None),
        lambda name: datasets.remove_image("set", name),
    ]
    add(datasets, pictures("first.png"))
    for _ in range(60):
        with suppress(Refusal):
            chance.choice(steps)(f"{chance.choice(['a/', 'b/'])}w{chance.randrange(8, 12)}.png")
        summary, (annotated, unlabelled, first) = datasets.summary("set"), afresh(datasets)
        assert (summary.annotated, summary.unlabelled) == (annotated, first)
        assert not unlabelled or any(f"without labels ({unlabelled})" in each for each in summary.warnings)


def test_adding_and_marking_one_by_one_counts_the_set_once(datasets, monkeypatch):
    add(datasets, pictures("w10.png"))
    names = tally._names
    monkeypatch.setattr(tally, "_names", lambda index, stems: names(index, stems))
    add(datasets, pictures("w9.png"))
    mark(datasets, "w9.png", [[(3, 4)]], ["p"])
    summary = add(datasets, pictures("w2.png"))
    assert (summary.images, summary.annotated, summary.unlabelled) == (3, 1, ["w2.png", "w10.png"])


def test_the_tally_stays_out_of_models(datasets):
    add(datasets, pictures("private.png"))
    assert settings_for_model(datasets.open("set")) == {}
