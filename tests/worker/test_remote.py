"""A worker that has only addresses and a key."""

import pytest

from app.demo.samples import fish_files
from app.demo.shoal import film_fish
from benchmarks.remote import Network, remote_workers
from benchmarks.service import Command, Service, wait_until
from tests.video.clips import write_clip

KEY = "a key"
CACHE_BYTES = 300_000  # less than a batch's images


@pytest.fixture(scope="module")
def service(tmp_path_factory, fish_model_file):
    with Service(
        tmp_path_factory.mktemp("near") / "data", api_processes=1, workers=0, api_key=KEY
    ) as started:
        started.upload("fish", fish_files(range(10)))
        started.import_model("fish", fish_model_file)
        yield started


@pytest.fixture(scope="module")
def network():
    return Network()


@pytest.fixture(scope="module")
def worker(service, network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("far") / "own"
    settings = {"api_key": KEY, "workers": 1, "worker_cache_bytes": CACHE_BYTES}
    with remote_workers(service, folder, network, **settings) as started:
        wait_until(lambda: service.client.get("/readyz").json()["workers"] == 1)
        yield started


def table_of(service, dataset, files):
    service.upload(dataset, files)
    job = service.run("detect", dataset, "fish@1")
    return job["result"], service.client.get(f"/v1/jobs/{job['id']}/results?format=csv").text


def test_batches_and_videos_give_what_a_local_worker_gives(service, worker, server, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [picture for picture, _ in film_fish(7, 1, 12, (320, 240), 150)])
    for name, files in (
        ("far-batch", fish_files(range(40), marked=False, size=(320, 240))),
        ("far-video", {"a.mp4": clip.read_bytes()}),
    ):
        result, table = table_of(service, name, files)
        assert result["found"] > 10
        assert (result, table) == table_of(server, name, files)
    assert 0 < sum(file.stat().st_size for file in worker.data_dir.glob("cache/files/*")) <= CACHE_BYTES
    assert str(service.data_dir) not in str(worker.children("worker")[0].environ())


def test_a_damaged_image_is_listed_and_a_damaged_cache_fetched_again(service, worker):
    service.upload("spoilt", fish_files([60, 61], marked=False))
    spoilt, sound = service.data_dir.glob("datasets/spoilt/images/*")
    spoilt.write_bytes(b"rot")
    (worker.data_dir / "cache/files").mkdir(parents=True, exist_ok=True)
    (worker.data_dir / "cache/files" / sound.name).write_bytes(b"")
    result = service.run("detect", "spoilt", "fish")["result"]
    assert (result["found"], result["failed"]) == (1, 1)


def test_training_outlasts_a_cut_network_and_publishes_once(service, worker, network, fish_model_file):
    job_id = service.submit("landmarks", "fish", "far", options={"features": "gradient"})
    service.wait_for_progress(job_id)
    with network.cut():
        wait_until(lambda: service.client.get("/readyz").json()["workers"] == 0)
    job = service.wait_for_job(job_id)
    assert (job["status"], job["attempts"], job["device"]) == ("succeeded", 1, "cpu")
    assert job["result"]["report"]["validated"]
    assert service.client.get("/v1/models/far").json()["versions"] == [1]
    assert service.client.get("/v1/models/far/file").content == fish_model_file


def test_a_wrong_key_or_release_is_named(service, tmp_path):
    settings = {"url": service.url, "redis_url": service.redis_url, "api_key": "wrong"}
    with Command("worker", tmp_path / "own", **settings) as started:
        assert started.process.wait(120) == 2
    assert "key is missing or wrong" in started.log.read_text()
    assert service.client.get("/v1/steps?release=0.0.1").json()["code"] == "other_release"
