"""What killed commands leave behind is removed, and nothing else."""

import os

from runtime.settings import Settings
from store.jobs.temporary_sets import UNUSED_FOR, discard_abandoned, owning_temporary_sets
from tests.store.sets import add, pictures


def test_a_temporary_set_lasts_as_long_as_its_service_or_a_day_without_one(datasets, tmp_path):
    settings, token = Settings(data_dir=tmp_path / "data"), "0123456789ab"
    names = [owned := f"temporary-{os.getpid()}-{token}", remote := f"temporary-{token}", "temporary-wings"]

    def left():
        discard_abandoned(settings)
        return {each.name for each in datasets.summaries()}

    with owning_temporary_sets(settings.data_dir):
        for name in names:
            add(datasets, pictures("a.png"), name)
        assert left() == set(names)
    assert left() == set(names) - {owned}
    for name in (remote, "temporary-wings"):
        folder = datasets.open(name).folder
        os.utime(folder, (0, folder.stat().st_mtime - UNUSED_FOR.total_seconds() - 1))
    assert left() == {"temporary-wings"}
