"""Real processes are killed, and their Redis and disk fail."""

import resource
import subprocess
import sys
from contextlib import contextmanager

import pytest
from redis import Redis

from app.demo.samples import fish_files
from app.process.redis_server import redis_command
from benchmarks import chaos
from benchmarks.service import Command, Service, wait_until

GRADIENT = {"features": "gradient"}


@pytest.fixture(scope="module")
def service(tmp_path_factory, fish_model_file):
    settings = {"api_processes": 1, "workers": 1, "max_job_attempts": 2}
    with Service(tmp_path_factory.mktemp("faults") / "data", **settings) as started:
        started.upload("fish", fish_files(range(10)))
        started.import_model("fish", fish_model_file)
        yield started


def kill_worker_on(service, job_id, attempt):
    wait_until(lambda: service.job(job_id)["attempts"] == attempt, pause=0.01)
    service.wait_for_progress(job_id)
    service.children("worker")[0].kill()


def detects(service, image):
    return service.client.post("/v1/models/fish/detect", files={"image": image}).json()["objects"] != []


@contextmanager
def full_disk(service, room=0):
    """No file can grow past `room` bytes."""
    wait_until(lambda: service.client.get("/readyz").json()["workers"])
    processes = service.children("api") + service.children("worker")
    for process in processes:
        process.rlimit(resource.RLIMIT_FSIZE, (room, resource.RLIM_INFINITY))
    try:
        yield
    finally:
        for process in processes:
            process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))


def test_an_interrupted_job_runs_again_and_publishes_once(service, fish_model_file):
    job_id = service.submit("landmarks", "fish", "interrupted", options=GRADIENT)
    kill_worker_on(service, job_id, 1)
    job = service.wait_for_job(job_id)
    assert (job["status"], job["attempts"]) == ("succeeded", 2)
    assert service.client.get("/v1/models/interrupted").json()["versions"] == [1]
    assert service.client.get("/v1/models/interrupted/file").content == fish_model_file


def test_a_job_that_keeps_dying_fails_with_the_cause(service):
    job_id = service.submit("landmarks", "fish", "doomed", options=GRADIENT)
    for attempt in (1, 2):
        kill_worker_on(service, job_id, attempt)
    job = service.wait_for_job(job_id)
    assert (job["status"], job["error"]["code"]) == ("failed", "worker_died")
    assert "SIGKILL" in job["error"]["detail"]
    assert service.client.get("/v1/models/doomed").status_code == 404


def test_a_worker_that_is_stopped_in_good_order_costs_no_attempt(service):
    job_id = service.submit("landmarks", "fish", "handed-over", options=GRADIENT)
    service.wait_for_progress(job_id)
    service.children("worker")[0].terminate()
    job = service.wait_for_job(job_id)
    assert (job["status"], job["attempts"]) == ("succeeded", 1)


def test_an_emptied_redis_loses_no_queued_job(service):
    jobs = [service.submit("landmarks", "fish", "emptied", options=GRADIENT)]
    service.wait_for_progress(jobs[0])
    jobs += [service.submit("detect", "fish", "fish") for _ in range(2)]
    with Redis.from_url(service.redis_url) as redis:
        redis.flushall()
    assert [service.wait_for_job(job_id)["status"] for job_id in jobs] == ["succeeded"] * 3
    assert [service.job(job_id)["attempts"] for job_id in jobs] == [1] * 3


def test_a_worker_has_no_listening_thread_to_leak_when_redis_fails_during_a_job(service):
    service.run("detect", "fish", "fish")
    with Redis.from_url(service.redis_url) as redis:
        assert redis.pubsub_channels() == []


def test_the_job_of_a_killed_command_is_not_run_again(service):
    command = f"""
import os
from runtime.settings import Settings
from store.jobs.requests import LandmarksRequest
from worker.submission import submit
request = LandmarksRequest(kind="landmarks", dataset="fish", model="orphan", options={GRADIENT})
print(submit(Settings(data_dir={str(service.data_dir)!r}), request).id, flush=True)
os.kill(os.getpid(), 9)
"""
    job = service.wait_for_job(
        subprocess.run([sys.executable, "-c", command], capture_output=True).stdout.decode().strip()
    )
    assert (job["status"], job["error"]["code"]) == ("cancelled", "abandoned")
    assert service.client.get("/v1/models/orphan").status_code == 404


def test_a_request_waits_for_a_killed_api_to_be_restarted(service, new_fish):
    (api,) = service.children("api")
    api.kill()
    wait_until(lambda: not api.is_running())
    assert detects(service, new_fish[0])


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit a running process")
def test_a_full_disk_refuses_writes_keeps_detecting_and_holds_jobs(service, fish_model_file, new_fish):
    job_id = service.submit("landmarks", "fish", "patient", options=GRADIENT)
    service.wait_for_progress(job_id)
    with full_disk(service):
        for refusal in (
            service.client.post("/v1/datasets/fish/files", files={"files": ("new.jpg", new_fish[0])}),
            service.client.post("/v1/models/fish/versions", files={"file": fish_model_file}),
            service.client.put("/v1/models/fish/aliases/production", json={"version": 1}),
            service.client.post("/v1/jobs", json={"kind": "detect", "dataset": "fish", "model": "fish"}),
        ):
            assert (refusal.status_code, refusal.json()["code"]) == (507, "storage_full")
        assert detects(service, new_fish[0] + bytes(5 * 2**20))
    assert service.wait_for_job(job_id)["status"] == "succeeded"
    assert service.client.get("/v1/datasets/fish").json()["images"] == 10
    assert service.client.get("/v1/models/fish").json()["versions"] == [1]
    wait_until(lambda: not any(service.data_dir.glob("tmp/*")), 30)


def test_jobs_wait_for_redis_and_a_worker_while_detection_goes_on(
    start_server, tmp_path_factory, fish_model_file, new_fish
):
    folder = tmp_path_factory.mktemp("r")
    url = f"unix://{folder}/redis"
    service = start_server(redis_url=url, workers=0, max_queued_jobs=1)
    service.import_model("fish", fish_model_file)
    service.upload("fish", fish_files(range(10)))
    assert service.client.get("/readyz").json() == {"status": "ok", "redis": False, "workers": 0}
    assert detects(service, new_fish[0])
    job_id = service.submit("detect", "fish", "fish")
    refusal = service.client.post("/v1/jobs", json={"kind": "detect", "dataset": "fish", "model": "fish"})
    assert (refusal.status_code, refusal.json()["code"]) == (503, "queue_full")

    with Command("worker", service.data_dir, redis_url=url, workers=1) as worker:
        wait_until(lambda: "Waiting for Redis" in worker.log.read_text())
        assert service.job(job_id)["status"] == "queued"
        with subprocess.Popen(redis_command(folder)) as redis:
            try:
                assert service.wait_for_job(job_id)["status"] == "succeeded"
                wait_until(lambda: service.client.get("/readyz").json()["workers"] == 1)
            finally:
                redis.terminate()


def test_random_kills_lose_nothing(tmp_path):
    chaos.run(tmp_path, kills=6, seed=122, mean_pause=0.3)
