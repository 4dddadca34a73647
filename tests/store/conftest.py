import pytest

from runtime.settings import Settings
from store.datasets.store import DatasetStore


@pytest.fixture
def datasets(tmp_path):
    return DatasetStore(Settings(data_dir=tmp_path / "data"))
