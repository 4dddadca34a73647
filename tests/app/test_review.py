"""Over HTTP, with a real model: stale writes, and batches that follow their data set."""

import csv
import io

import numpy as np
import pytest

from app.demo.fish import NAMES
from app.demo.samples import fish_files


@pytest.fixture
def base(server, fish_model, request):
    """A set of three marked fish, which is named after the test."""
    server.upload(request.node.name[:60], fish_files(range(60, 63)))
    return f"/v1/datasets/{request.node.name[:60]}"


def run(server, base, kind="detect", **fields):
    return server.run(kind, base.rpartition("/")[2], "fish@1", **fields)


def table(server, job, **query):
    text = server.client.get(f"/v1/jobs/{job['id']}/results", params={"format": "csv", **query}).text
    return {row["image"]: row for row in csv.DictReader(io.StringIO(text))}


def test_a_stale_write_is_refused(server, base):
    client, labels = server.client, f"{base}/labels?image=fish-060.jpg"
    read, summary = client.get(labels), client.get(base).json()
    stale, body = {"If-Match": read.headers["etag"]}, {"objects": [[[1, 2]] * len(NAMES)]}
    client.put(f"{base}/labels?image=fish-061.jpg", json=body).raise_for_status()
    saved = client.put(labels, json=body, headers={"If-Match": f"W/{read.json()['etag']}"})
    assert (saved.json()["origin"], read.json()["origin"]) == ("hand", "file")
    assert saved.headers["etag"] == client.get(f"{base}/images").json()["items"][0]["etag"]
    for refusal in (
        client.put(labels, json={"objects": []}, headers=stale),
        client.delete(labels, headers=stale),
    ):
        assert (refusal.status_code, refusal.json()["code"]) == (412, "stale_labels")
    for status in (200, 412):
        reorder = {"json": {"landmarks": NAMES[::-1]}, "headers": {"If-Match": summary["landmarks_etag"]}}
        assert client.put(f"{base}/landmarks", **reorder).status_code == status
    assert client.put(labels, json=body, headers={"If-Match": saved.headers["etag"]}).status_code == 412
    client.post(f"{base}/changes/{saved.json()['change']}/undo").raise_for_status()
    assert client.get(labels).json()["objects"] == [read.json()["objects"][0][::-1]]


def test_a_download_follows_the_set_and_a_batch_is_extended_by_what_it_has_not_seen(server, base):
    client, name = server.client, base.rpartition("/")[2]
    job = run(server, base, options={"min_confidence": 0})
    then = table(server, job)
    for image in ("fish-060.jpg", "fish-061.jpg", "fish-062.jpg"):
        client.delete(f"{base}/image", params={"image": image}).raise_for_status()
    photos = fish_files([60, 70, 71], marked=False)
    server.upload(name, dict(zip(("moved.jpg", "fish-061.jpg", "new.jpg"), photos.values(), strict=True)))
    client.put(f"{base}/labels?image=fish-061.jpg", json={"objects": [[[1, 2]] * len(NAMES)]})

    review = client.get(f"/v1/jobs/{job['id']}/results?current=true").json()
    assert (review["total"], review["unseen_images"]) == (1, ["fish-061.jpg", "new.jpg"])
    column = f"{NAMES[0]}_x"
    now = {image: row[column] for image, row in table(server, job, corrected=True).items()}
    assert now == {"fish-061.jpg": "1.0", "moved.jpg": then["fish-060.jpg"][column], "new.jpg": ""}
    assert table(server, job) == then

    lines = server.data_dir / "jobs/records" / job["id"] / "results/0.jsonl"
    lines.write_text(lines.read_text().replace(f'"x":{now["moved.jpg"]},', '"x":12.5,'))  # to see it reused
    whole = run(server, base, extends=job["id"])
    assert (whole["result"]["found"], whole["options"]) == (3, job["options"])
    assert table(server, whole)["moved.jpg"][column] == "12.5"
    other = {"kind": "detect", "dataset": name, "model": "fish@1", "options": {"min_confidence": 0.9}}
    assert client.post("/v1/jobs", json=other | {"extends": job["id"]}).json()["code"] == "other_batch"


def test_an_old_model_is_scored_on_the_same_anatomy_after_names_are_exchanged(server, base):
    before = run(server, base, "evaluate")["result"]["report"]["error"]
    renames = {NAMES[0]: NAMES[1], NAMES[1]: NAMES[0], NAMES[2]: "renamed"}
    body = {"landmarks": [renames.get(name, name) for name in NAMES[::-1]], "renames": renames}
    server.client.put(f"{base}/landmarks", json=body).raise_for_status()
    assert np.isclose(run(server, base, "evaluate")["result"]["report"]["error"]["pixels"], before["pixels"])


def test_a_new_set_inherits_nothing_from_a_deleted_namesake(server, base):
    client, name = server.client, base.rpartition("/")[2]
    job = run(server, base)
    assert (
        job["dataset_id"]
        == client.get(base).json()["id"]
        != client.get("/v1/models/fish").json()["dataset_id"]
    )
    client.delete(base).raise_for_status()
    assert server.upload(name, fish_files(range(60, 63)))["id"] != job["dataset_id"]
    assert client.get("/v1/jobs", params={"dataset": name}).json() == []
    assert client.get(f"/v1/jobs/{job['id']}/results?format=csv&corrected=true").status_code == 404
    assert len(table(server, job)) == 3


def test_pages_and_files_have_the_images_in_one_order(server, fish_model):
    pictures = [each for name, each in fish_files(range(60, 63)).items() if name.endswith(".jpg")]
    server.upload("numbered", dict(zip(["f10.jpg", "f2.jpg", "f1.jpg"], pictures, strict=True)))
    job, get = run(server, "numbered"), server.client.get
    results = get(f"/v1/jobs/{job['id']}/results?order=name&offset=1").json()["items"]
    images = get("/v1/datasets/numbered/images?offset=1").json()["items"]
    assert [each["image"] for each in results] == [each["name"] for each in images] == ["f2.jpg", "f10.jpg"]
    assert list(table(server, job)) == ["f1.jpg", "f2.jpg", "f10.jpg"]


def test_an_unknown_option_is_refused_with_the_valid_ones(server, fish_model):
    request = {"kind": "detect", "dataset": "fish", "model": "fish", "options": {"min_confidnce": 0}}
    detail = server.client.post("/v1/jobs", json=request).json()["detail"]
    assert all(name in detail for name in ("min_confidnce", "min_confidence", "max_objects", "search"))
