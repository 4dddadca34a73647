"""Real services for the tests: an API, a worker and a Redis, on loopback."""

import itertools
import os
import pickle
from contextlib import ExitStack

import pytest

from runtime.process import configure_process
from runtime.settings import Settings
from store.files import locked

SLOW = ("test_network", "test_deep_features", "test_faults", "test_remote", "test_bucket", "test_releases")
# The long files go first, so that no core is left alone with one at the end. A training compiles the kernels
# while other cores run the store's tests, which need none.
FIRST = (
    "test_network.py",
    "test_training.py",
    "/store/",
    "/web/",
    "/app/",
    "/video/",
    "/worker/",
    "/context/",
)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.stem in SLOW:
            item.add_marker("slow")
    items.sort(key=lambda item: [part not in item.nodeid.partition("::")[0] for part in FIRST])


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
def trained_on_fish(tmp_path_factory):
    """A gradient model of twenty drawn fish, and its report. One of pytest's processes trains it for all."""
    from app.demo.fish import NAMES
    from app.demo.samples import fish_examples
    from models.landmarks.options import LandmarkOptions
    from models.landmarks.training.train import train_landmarks

    own = tmp_path_factory.getbasetemp()
    file = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "fish.pickle"
    with locked(file.with_suffix(".lock")):
        if not file.exists():
            trained = train_landmarks(fish_examples(range(20)), NAMES, LandmarkOptions(features="gradient"))
            file.write_bytes(pickle.dumps(trained))
    return pickle.loads(file.read_bytes())


@pytest.fixture(scope="session")
def new_fish():
    """A JPEG of a fish that trained no model, and its true points."""
    from app.demo.samples import fish_examples, fish_files

    return fish_files([100])["fish-100.jpg"], fish_examples([100])[0].objects[0]
