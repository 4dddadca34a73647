"""When a training goes on from the last version of its name."""

import pytest

from app.demo.samples import fish_files
from runtime.settings import Settings
from store.datasets.store import DatasetStore
from store.jobs.requests import LandmarksRequest
from store.models.store import ModelStore
from worker.parents import _suits


@pytest.fixture(scope="module")
def suits(server, fish_model):
    """Whether the model of ten fish, had it been a network, is gone on from for a new set of these files."""
    settings = Settings(data_dir=server.data_dir)
    last = (
        ModelStore(settings).resolve(f"{fish_model}@1").describe().model_copy(update={"features": "network"})
    )

    def suits(name, files, **options):
        server.upload(name, files)
        request = LandmarksRequest(kind="landmarks", dataset=name, model=fish_model, options=options)
        return _suits(last, request, DatasetStore(settings).open(name))

    return suits


def test_more_images_go_on_from_the_last_version_whatever_the_old_are_now_called(suits):
    files = {name.replace("fish-", "trout-"): content for name, content in fish_files(range(14)).items()}
    files["landmarks.csv"] = files["landmarks.csv"].replace(b"fish-", b"trout-")
    assert suits("parents-renamed", files)


@pytest.mark.parametrize("options", [{"afresh": True}, {"features": "dinov2"}, {"seed": 1}, {"hands": "one"}])
def test_other_options_start_from_nothing(suits, options):
    assert not suits("parents-options", fish_files(range(14)), **options)


def test_another_set_or_the_very_same_data_starts_from_nothing(suits):
    assert not suits("parents-other", fish_files(range(20, 34)))
    assert not suits("parents-same", fish_files(range(10)))


def test_fewer_landmarks_start_from_nothing(suits):
    files = fish_files(range(14))
    files["landmarks.csv"] = b"\n".join(row.rsplit(b",", 2)[0] for row in files["landmarks.csv"].splitlines())
    assert not suits("parents-fewer", files)
