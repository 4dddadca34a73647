import json
import shutil
from contextlib import contextmanager

import pytest

from app.demo.samples import fish_files
from benchmarks.service import edition, wait_until

ROOT = {"image": "fish-000.jpg", "x": 200, "y": 150, "width": 60, "height": 40}


@contextmanager
def paused_worker(server):
    (worker,) = server.children("worker")
    wait_until(lambda: not any(server.data_dir.glob("jobs/active/*")))
    worker.suspend()
    try:
        yield
    finally:
        worker.resume()


@pytest.fixture(scope="module")
def unmarked(server):
    server.upload("unmarked", fish_files(range(50, 53), marked=False))


def test_a_training_job_streams_its_progress_and_gives_the_same_model_again(server, fish_model_file):
    request = {"kind": "landmarks", "dataset": "fish", "model": "again", "options": {"features": "gradient"}}
    reply = server.client.post("/v1/jobs", json=request)
    assert (reply.status_code, reply.json()["status"]) == (202, "queued")
    with server.client.stream("GET", f"{reply.headers['Location']}/events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        events = [json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:")]
    shares = [event["progress"] for event in events]
    assert shares == sorted(shares)
    assert any(0 < share < 1 for share in shares)
    assert events[-1] == server.client.get(reply.headers["Location"]).json()
    assert (events[-1]["status"], shares[-1], events[-1]["error"]) == ("succeeded", 1, None)
    assert events[-1]["result"].keys() == {"model", "version", "report"}
    assert server.client.get("/v1/models/again/file").content == fish_model_file


def test_json_sent_as_a_form_is_refused_with_the_header_to_set(server):
    body = json.dumps({"kind": "landmarks", "dataset": "fish", "model": "form"})
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = server.client.post("/v1/jobs", content=body, headers=headers)
    assert reply.status_code == 422
    assert "Content-Type: application/json" in reply.json()["detail"]


def test_one_image_trains_with_no_options(server):
    files = fish_files([0])
    server.upload("lone", files)
    assert server.run("landmarks", "lone", "lone")["result"]["report"]["validated"] is False
    assert server.client.post("/v1/models/lone/detect", content=files["fish-000.jpg"]).json()["objects"]


def test_a_context_is_learned_from_a_box_and_has_no_candidates(server, unmarked):
    image = fish_files([50])["fish-050.jpg"]
    server.run(
        "context", "unmarked", "box", root=ROOT | {"image": "fish-050.jpg"}, options={"pipeline": "direct"}
    )
    (found,) = server.client.post("/v1/models/box/detect?min_confidence=0", content=image).json()["objects"]
    (root,) = found["landmarks"]
    assert (root["name"], root["x"], root["y"]) == (
        "root",
        pytest.approx(230, abs=6),
        pytest.approx(170, abs=6),
    )
    assert server.client.post("/v1/models/box/candidates", content=image).json()["code"] == "wrong_kind"


def test_a_damaged_record_spoils_only_its_job(server, fish_model):
    with paused_worker(server):
        damaged, sound = (server.submit("detect", "fish", fish_model) for _ in range(2))
        folder = server.data_dir / "jobs/records" / damaged
        (folder / "job.json").write_text("{")
    assert server.wait_for_job(sound)["status"] == "succeeded"
    assert server.client.get(f"/v1/jobs/{damaged}").json()["code"] == "bad_job_record"
    assert server.client.get("/v1/jobs").json()[0]["id"] == sound
    shutil.rmtree(folder)
    wait_until(lambda: not any(server.data_dir.glob("jobs/active/*")))


def test_an_evaluation_scores_a_model(server, fish_model):
    server.upload("held-out", fish_files(range(100, 103)))
    report = server.run("evaluate", "held-out", f"{fish_model}@1")["result"]["report"]
    assert (report["images"], report["found"]) == (3, 1)
    assert 0 < report["error"]["percent_of_span"] < 1.5


def test_a_job_keeps_the_data_and_version_of_its_submission(server, fish_model_file, new_fish):
    server.upload("fleeting", {"a.jpg": new_fish[0]})
    server.import_model("fleeting", fish_model_file)
    with paused_worker(server):
        job_id = server.submit("detect", "fleeting", "fleeting")
        assert server.import_model("fleeting", edition(fish_model_file, 2)) == 2
        server.client.delete("/v1/models/fleeting@1").raise_for_status()
        server.client.delete("/v1/datasets/fleeting").raise_for_status()
    result = server.wait_for_job(job_id)["result"]
    assert (result["version"], result["images"], result["found"]) == (1, 1, 1)
    (item,) = server.client.get(f"/v1/jobs/{job_id}/results").json()["items"]
    alone = server.client.post("/v1/models/fleeting/detect", content=new_fish[0]).json()
    assert item["objects"] == alone["objects"]


def test_a_cancelled_job_publishes_nothing(server, fish_model):
    running, queued = (server.submit("landmarks", "fish", "cancelled") for _ in range(2))
    server.wait_for_progress(running)
    assert server.client.delete(f"/v1/jobs/{running}").status_code == 409
    for job_id in (queued, running, running):
        assert server.client.post(f"/v1/jobs/{job_id}/cancel").json()["status"] == "cancelled"
    after = server.run("detect", "fish", fish_model)["id"]
    assert {server.job(job_id)["status"] for job_id in (queued, running)} == {"cancelled"}
    assert server.client.get("/v1/models/cancelled").status_code == 404
    assert server.client.post(f"/v1/jobs/{after}/cancel").status_code == 409

    listed = server.client.get("/v1/jobs", params={"model": "cancelled"}).json()
    assert [job["id"] for job in listed] == [queued, running]
    assert server.client.delete(f"/v1/jobs/{queued}").status_code == 204
    assert server.client.get(f"/v1/jobs/{queued}").status_code == 404


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"kind": "paint"}, 422, "paint"),
        ({"dataset": "nothing"}, 404, "nothing"),
        ({"dataset": "unmarked"}, 422, "marked"),
        ({"model": "../up"}, 422, "../up"),
        ({"model": "fish@2"}, 422, "fish@2"),
        ({"options": {"transform": "spline"}}, 422, "transform"),
        ({"options": {"speed": 11}}, 422, "speed"),
        ({"kind": "context"}, 422, "root"),
        ({"kind": "context", "root": ROOT | {"image": "other.jpg"}}, 404, "other.jpg"),
        ({"kind": "context", "root": ROOT | {"x": 9000}}, 422, "outside"),
        ({"kind": "context", "root": ROOT | {"width": 0}}, 422, "width"),
        ({"kind": "detect", "model": "fish@99"}, 404, "99"),
        ({"kind": "detect", "model": "fish", "options": {"max_objects": 101}}, 422, "max_objects"),
        ({"kind": "evaluate", "model": "fish", "dataset": "unmarked"}, 422, "marked"),
    ],
)
def test_what_must_fail_is_refused_at_submission(server, fish_model, unmarked, change, status, cause):
    before = set(server.data_dir.glob("jobs/records/*"))
    reply = server.client.post(
        "/v1/jobs", json={"kind": "landmarks", "dataset": "fish", "model": "x"} | change
    )
    assert reply.status_code == status
    assert cause in reply.json()["detail"]
    assert set(server.data_dir.glob("jobs/records/*")) == before


@pytest.mark.parametrize("path", ["0" * 24, "nonsense", f"{'0' * 24}/events"])
def test_an_unknown_job_is_404(server, path):
    assert server.client.get(f"/v1/jobs/{path}").json()["code"] == "unknown_job"
