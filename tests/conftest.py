"""Real services for the tests: an API, a worker and a Redis, on loopback."""

import itertools
from contextlib import ExitStack

import pytest

from runtime.process import configure_process
from runtime.settings import Settings

SLOW = ("test_network", "test_deep_features", "test_faults", "test_remote", "test_bucket", "test_releases")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem in SLOW:
            item.add_marker("slow")


def pytest_configure():
    configure_process(Settings())


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by all tests, so each uses names of its own and kills nothing."""
    from benchmarks.service import Service

    with Service(tmp_path_factory.mktemp("server") / "data", api_processes=1, workers=1) as service:
        yield service


@pytest.fixture
def start_server(tmp_path):
    """Starts a service for one test, with any settings, and stops it afterwards."""
    from benchmarks.service import Service

    numbers = itertools.count()
    with ExitStack() as started:

        def start(**settings):
            defaults = {"data_dir": tmp_path / f"data-{next(numbers)}", "api_processes": 1, "workers": 1}
            return started.enter_context(Service(**defaults | settings))

        yield start


@pytest.fixture(scope="session")
def fish_model(server):
    """The name of a model on `server`, and of the data set of ten drawn fish that trained it."""
    from app.demo.samples import fish_files

    server.upload("fish", fish_files(range(10)))
    server.train("fish", "fish")
    return "fish"


@pytest.fixture(scope="session")
def fish_model_file(server, fish_model):
    """To import elsewhere, which is quicker than training."""
    return server.client.get(f"/v1/models/{fish_model}@1/file").content


@pytest.fixture(scope="session")
def new_fish():
    """A JPEG of a fish that trained no model, and its true points."""
    from app.demo.samples import fish_examples, fish_files

    return fish_files([100])["fish-100.jpg"], fish_examples([100])[0].objects[0]
