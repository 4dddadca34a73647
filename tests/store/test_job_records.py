import json
from types import SimpleNamespace

import pytest

from runtime.errors import Invalid
from runtime.settings import Settings
from store.jobs.chunks import finished_chunks
from store.jobs.records import JobRecord
from store.jobs.requests import SearchOptions
from store.jobs.store import JobStore


def stored(tmp_path, **request):
    jobs = JobStore(Settings(data_dir=tmp_path))
    asked = {"kind": "landmarks", "dataset": "wings", "model": "wing"}
    record = JobRecord(**asked, request=asked).model_dump(mode="json")
    jobs.folder(record["id"]).mkdir(parents=True)
    record |= {"format": 1, "request": asked | request, "options": request.get("options", {})}
    (jobs.folder(record["id"]) / "job.json").write_text(json.dumps(record))
    return jobs.get(record["id"])


@pytest.mark.parametrize(
    "outdated", [{"removed": 1}, {"transform": "no longer offered"}, {"features": 3, "gone": 1}]
)
def test_a_stored_job_survives_an_option_that_has_changed(tmp_path, outdated):
    job = stored(tmp_path, options={"seed": 7, **outdated})
    assert job.request.options == type(job.request.options)(seed=7)
    assert job.options == {"seed": 7, **outdated}  # still shows what was asked


def test_a_record_that_is_wrong_elsewhere_is_damaged(tmp_path):
    with pytest.raises(Invalid, match="damaged"):
        stored(tmp_path, kind="unheard of")


@pytest.mark.parametrize(
    ("asked", "most", "expected"), [(None, 1, 1), (None, 30, 30), (None, 500, 100), (2, 30, 2)]
)
def test_left_out_the_model_says_how_many_objects_within_the_limit(asked, most, expected):
    options = SearchOptions(max_objects=asked).for_model(SimpleNamespace(most_objects=most), 100)
    assert options.max_objects == expected


def test_a_chunks_other_files_do_not_count_as_chunks(tmp_path):
    for name in ("0.json", "0.roster.json", "1.edits.json", "2.npz"):
        (tmp_path / name).touch()
    assert finished_chunks(tmp_path) == {0}
