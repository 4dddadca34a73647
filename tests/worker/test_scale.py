"""Several API processes and workers on one Redis and one data folder."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.demo.samples import fish_files
from benchmarks.load import MODEL, Client
from benchmarks.service import Service, wait_until
from worker.steps import signature


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("scale") / "data", api_processes=2, workers=2) as service:
        service.upload("few", fish_files(range(3)))
        wait_until(lambda: service.client.get("/readyz").json()["workers"] == 2)
        yield service


def upload_copies(service, dataset, image, count):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for number in range(count):
            files.writestr(f"{number:04}.jpg", image)
    service.upload(dataset, {"copies.zip": archive.getvalue()})


def test_jobs_that_finish_together_get_distinct_versions(cluster):
    with ThreadPoolExecutor(2) as threads:
        jobs = list(threads.map(lambda seed: cluster.train("few", "twins", seed=seed), range(2)))
    assert sorted(job["result"]["version"] for job in jobs) == [1, 2]
    for seed, job in enumerate(jobs):
        model = cluster.client.get(f"/v1/models/twins@{job['result']['version']}").json()
        assert (model["job"], model["options"]["seed"]) == (job["id"], seed)


def test_a_quick_training_does_not_overtake_an_earlier_one_of_its_model(cluster):
    cluster.upload("more", fish_files(range(8)))
    jobs = [
        cluster.submit("landmarks", name, "turns", options={"features": "gradient"})
        for name in ("more", "few")
    ]
    assert [cluster.wait_for_job(job)["result"]["version"] for job in jobs] == [1, 2]


def test_simultaneous_uploads_to_one_set_all_land(cluster):
    with ThreadPoolExecutor(12) as threads:
        list(threads.map(lambda seed: cluster.upload("joint", fish_files([seed])), range(12)))
    summary = cluster.client.get("/v1/datasets/joint").json()
    assert summary["images"] == summary["annotated"] == 12


def test_clients_that_one_process_accepted_spread_to_both(cluster, fish_model_file, new_fish):
    def keep_asking(client):
        wait_until(lambda: client.detect(new_fish[0]).status == 200 and has_a_client(), pause=0)

    def has_a_client():
        return any(link.raddr and link.raddr.port not in earlier for link in late.net_connections("tcp"))

    cluster.import_model(MODEL, fish_model_file)
    late, clients = cluster.children("api")[0], [Client(cluster) for _ in range(3)]
    late.suspend()
    try:
        for client in clients:
            client.detect(new_fish[0])
        earlier = {link.raddr.port for link in late.net_connections("tcp") if link.raddr}
    finally:
        late.resume()
    assert not has_a_client()
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(keep_asking, clients))


def test_a_batch_is_shared_out_and_survives_a_worker(cluster, fish_model_file, new_fish):
    cluster.import_model("fish", fish_model_file)
    upload_copies(cluster, "batch", new_fish[0], 320)
    job_id = cluster.submit("detect", "batch", "fish")
    steps = cluster.data_dir / f"jobs/records/{job_id}/steps"
    wait_until(lambda: len({signature(steps.parent, index) for index in range(10)} - {""}) == 2, 60, 0.01)
    cluster.children("worker")[0].kill()
    result = cluster.wait_for_job(job_id)["result"]
    assert result["images"] == result["found"] == 320
    rows = cluster.client.get(f"/v1/jobs/{job_id}/results?format=csv").text.splitlines()[1:]
    assert [row.split(",")[0] for row in rows] == [f"{number:04}.jpg" for number in range(320)]


def test_a_long_batch_lets_training_go_first(server, fish_model, new_fish):
    upload_copies(server, "long", new_fish[0], 800)
    server.upload("overtaking", fish_files(range(3)))
    batch = server.submit("detect", "long", fish_model, options={"max_objects": 5})
    server.wait_for_progress(batch)
    server.train("overtaking", "overtaking")
    assert server.client.post(f"/v1/jobs/{batch}/cancel").json()["status"] == "cancelled"


def test_a_job_past_its_time_fails_and_frees_the_worker(start_server):
    service = start_server(max_job_seconds=0.01, warm_up=False)
    service.upload("fish", fish_files(range(10)))
    job = service.wait_for_job(service.submit("landmarks", "fish", "slow", options={"gabor": "search"}))
    assert (job["status"], job["error"]["code"]) == ("failed", "timed_out")
    wait_until(lambda: not any(service.data_dir.glob("jobs/active/*")), 60)
