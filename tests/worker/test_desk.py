"""What comes late or twice changes nothing."""

import pytest

from runtime.errors import Refusal
from runtime.settings import Settings
from store.files import scratch_folder
from store.jobs.records import Failure, JobRecord
from store.jobs.requests import DetectRequest
from store.jobs.store import JobStore
from worker.desk import Desk
from worker.file_cache import FileCache
from worker.inputs import Input, checksum_of
from worker.steps import Done, Step


@pytest.fixture
def job(tmp_path):
    """Of two chunks."""

    class Job:
        settings = Settings(data_dir=tmp_path / "data")
        store, desk = JobStore(settings), Desk(settings)
        request = DetectRequest(kind="detect", dataset="set", model="model")
        record = JobRecord(kind="detect", dataset="set", model="model", request=request, chunks=2)

        def step(self, index, worker):
            return Step(job_id=self.record.id, index=index, worker=worker)

        def finish(self, index, worker, name=None):
            (file := tmp_path / (name or f"{index}.json")).write_text(worker)
            self.desk.finish(self.step(index, worker), Done(device="cpu", summary={"by": worker}), [file])

        def state(self):
            results = self.store.folder(self.record.id).glob("results/*")
            return self.store.get(self.record.id), {file.name: file.read_text() for file in results}

    with scratch_folder(Job.settings.data_dir) as inputs:
        Job.store.add(Job.record, inputs)
    return Job()


def test_the_first_to_hand_a_step_back_wins(job):
    for worker in ("silent", "next", "next"):
        assert job.desk.begin(job.step(0, worker)).job.attempts == 1 + (worker == "next")
    job.finish(0, "next")
    before = job.state()
    job.finish(0, "silent")
    job.desk.fail(job.step(0, "silent"), Failure(code="late", detail=""))
    job.finish(2, "too early", "0.tracks")
    assert job.desk.begin(job.step(0, "third")) is None
    assert job.state() == before

    job.finish(1, "next")
    for worker in ("next", "silent"):
        job.finish(2, worker, "0.tracks")
    record, results = job.state()
    assert (record.status, record.result["by"], set(results.values())) == ("succeeded", "next", {"next"})


def test_a_cancelled_job_takes_nothing(job):
    job.desk.begin(job.step(0, "a"))
    job.store.cancel(job.record.id)
    before = job.state()
    job.finish(0, "a")
    assert not job.desk.report(job.step(0, "a"), 0.5, "detecting")
    assert job.state() == before


def test_a_step_keeps_to_its_own_files(job):
    with pytest.raises(Refusal, match="chunk 0"):
        job.finish(0, "a", "1.json")
    for path in ("../x", "data/../../x", "/x"):
        with pytest.raises(ValueError, match="pattern"):
            Input(path=path, checksum="0" * 64, size=0)


def test_the_cache_lets_the_least_recently_used_go_and_a_step_keeps_them(tmp_path):
    cache, files = FileCache(tmp_path / "cache", 250), [tmp_path / name for name in "abc"]
    with cache.turn("job"):
        for file in files:
            file.write_text(file.name * 100)
            cache.add(checksum_of(file), file)
    for file in files[::-1]:
        assert cache.link(checksum_of(file), file.with_suffix(".used"))
    cache.trim()
    assert [cache.link(checksum_of(file), file.with_suffix(".again")) for file in files] == [
        True,
        True,
        False,
    ]
    assert files[2].with_suffix(".used").read_text() == "c" * 100
