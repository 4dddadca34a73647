import pytest

from store.datasets import DatasetStore
from store.settings import Settings


@pytest.fixture
def datasets(tmp_path):
    return DatasetStore(Settings(data_dir=tmp_path / "data"))
