"""Images, videos and models in a real S3-compatible server."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from app.demo.fish import NAMES
from app.demo.samples import fish_files
from app.demo.shoal import film_fish
from benchmarks.remote import Network, remote_workers
from benchmarks.service import Service, wait_until
from runtime.errors import Invalid
from runtime.settings import read_settings
from store.bucket.clearing import unused_keys
from store.bucket.stand_ins import STAND_IN_BYTES, StandIn, stand_in_of
from tests.video.clips import write_clip

ACCESS_KEY, SECRET_KEY = secrets.token_hex(10), secrets.token_hex(20)
CACHE_BYTES = 300_000
SMALL = {"marked": False, "size": (320, 240)}


class SeaweedFS:
    def __init__(self, folder):
        self.folder = folder
        names = [
            f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
        ]
        with ExitStack() as probes:
            self.ports = {
                name: probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for name in names
            }
        self.url = f"http://127.0.0.1:{self.ports['s3.port']}"
        keys = {"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}
        user = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [user]}))

    def start(self):
        options = self.ports | {
            "dir": self.folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 50,
            "volume.minFreeSpace": "1MiB",
            "volume.preStopSeconds": 0,
            "s3": "true",
            "s3.config": self.folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        with (self.folder / "log").open("ab") as log:
            command = ["weed", "server", *(f"-{name}={value}" for name, value in options.items())]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)
        config = Config(retries={"total_max_attempts": 1}, request_checksum_calculation="when_required")
        self.s3 = boto3.Session(ACCESS_KEY, SECRET_KEY).client("s3", endpoint_url=self.url, config=config)
        wait_until(self._takes_files, pause=0.3)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def keys(self, prefix):
        return {
            each["Key"] for each in self.s3.list_objects_v2(Bucket="lab", Prefix=prefix).get("Contents", [])
        }

    def _takes_files(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()[-2000:]
        with suppress(BotoCoreError, ClientError):
            self.s3.create_bucket(Bucket="lab")
        with suppress(BotoCoreError, ClientError):
            return self.s3.put_object(Bucket="lab", Key="own/not-ours", Body=b"x" * 100_000)


@pytest.fixture(scope="module")
def weed(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS's program `weed` is not on the PATH. conda-forge has it as seaweedfs.")
    weed = SeaweedFS(tmp_path_factory.mktemp("weed"))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": weed.url,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        try:
            weed.start()
            yield weed
        finally:
            weed.stop()


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    pictures = [picture for picture, _ in film_fish(7, 1, 12, (320, 240), 150)]
    return write_clip(tmp_path_factory.mktemp("clip") / "a.mp4", pictures).read_bytes()


def serve(folder, prefix=None, **settings):
    url = {"storage_url": f"s3://lab/{prefix}", "storage_cache_bytes": CACHE_BYTES} if prefix else {}
    return Service(folder / "data", **{"api_processes": 1, "workers": 1} | url | settings)


def empty_cache(service):
    shutil.rmtree(service.data_dir / "cache", ignore_errors=True)


def table_of(service, dataset):
    job = service.run("detect", dataset, "fish@1")
    assert job["result"]["found"] > 10
    return service.client.get(f"/v1/jobs/{job['id']}/results?format=csv").text


def original(service, dataset, image):
    return service.client.get(f"/v1/datasets/{dataset}/image", params={"image": image, "original": True})


def test_results_are_those_of_plain_files_and_the_bucket_follows_deletions(weed, clip, tmp_path):
    marked, new = fish_files(range(10)), fish_files(range(20, 34), **SMALL)
    sets = {"fish": marked, "new": new, "film": {"a.mp4": clip}}
    with serve(tmp_path) as service:
        for name, files in sets.items():
            service.upload(f"plain-{name}", files)
        service.train("plain-fish", "fish")
        model = service.client.get("/v1/models/fish/file").content
        tables = [table_of(service, f"plain-{name}") for name in ("new", "film")]
    assert weed.keys("own") == {"own/not-ours"}

    with serve(tmp_path, "own", log_level="debug") as service:
        assert table_of(service, "plain-new") == tables[0]
        for name, files in sets.items():
            service.upload(name, files)
        stored = weed.keys("own")
        service.upload("new", new)
        assert weed.keys("own") == stored
        service.train("fish", "again")
        assert service.import_model("again", model) == 1
        patterns = "datasets/[fn]*/images/*", "datasets/film/videos/*/video", "models/again/*.landmarkd"
        sizes = [path.stat().st_size for pattern in patterns for path in service.data_dir.glob(pattern)]
        assert sizes == [STAND_IN_BYTES] * (len(weed.keys("own")) - 1) and len(sizes) > 26
        for _ in range(2):
            assert [table_of(service, name) for name in ("new", "film")] == tables
            assert service.client.get("/v1/models/again/file").content == model
            assert original(service, "new", "fish-020.jpg").content == new["fish-020.jpg"]
            cached = [path.stat().st_size for path in service.data_dir.glob("cache/bucket/files/*")]
            assert 0 < sum(cached) <= CACHE_BYTES
            empty_cache(service)
        assert service.run("detect", "new", "again")["result"]["found"] > 10

        stored = weed.keys("own")
        service.client.delete("/v1/datasets/new/image?image=fish-020.jpg").raise_for_status()
        assert not unused_keys(service.data_dir)  # the history holds the image
        service.client.delete("/v1/datasets/new/changes").raise_for_status()
        wait_until(lambda: len(weed.keys("own")) == len(stored) - 1)
        objects = [[[5 + n, 5] for n in range(len(NAMES))]]
        service.client.put(
            "/v1/datasets/fish/labels?image=fish-000.jpg", json={"objects": objects}
        ).raise_for_status()
        for path in ("datasets/fish", "datasets/new", "datasets/film", "models/again@1"):
            service.client.delete(f"/v1/{path}").raise_for_status()
        wait_until(lambda: len(weed.keys("own")) == 1 + 10)  # the set that was marked by hand can come back
        (gone,) = service.client.get("/v1/deleted-datasets").json()
        service.client.post(f"/v1/deleted-datasets/{gone['id']}/restore").raise_for_status()
        assert original(service, "fish", "fish-000.jpg").content == marked["fish-000.jpg"]
        service.client.delete("/v1/datasets/fish?forever=true").raise_for_status()
        wait_until(lambda: weed.keys("own") == {"own/not-ours"})
    assert ACCESS_KEY not in (log := service.log.read_text()) and SECRET_KEY not in log


def test_a_waiting_job_keeps_its_files_for_a_worker_elsewhere(weed, clip, tmp_path, fish_model_file):
    with serve(tmp_path, "far", workers=0) as service:
        service.upload("new", fish_files(range(20, 34), **SMALL))
        service.upload("film", {"a.mp4": clip})
        service.import_model("fish", fish_model_file)
        jobs = [service.submit("detect", name, "fish") for name in ("new", "film")]
        needed = weed.keys("far")
        service.upload("spare", fish_files([40], **SMALL))
        for path in ("datasets/new", "datasets/film", "models/fish@1", "datasets/spare"):
            service.client.delete(f"/v1/{path}").raise_for_status()
        wait_until(lambda: weed.keys("far") == needed)
        empty_cache(service)
        with remote_workers(service, tmp_path / "own", Network(), workers=1):
            assert all(service.wait_for_job(job)["result"]["found"] > 10 for job in jobs)
        wait_until(lambda: not weed.keys("far"))


def test_without_the_bucket_all_is_refused_and_nothing_lost(weed, clip, tmp_path, fish_model_file):
    files, more = fish_files(range(10)), fish_files([50], **SMALL)
    with serve(tmp_path, "down", storage_cache_bytes=10**8) as service:
        service.upload("fish", files | {"a.mp4": clip})
        service.import_model("fish", fish_model_file)
        before, get, post = service.client.get("/v1/datasets").json(), service.client.get, service.client.post
        weed.stop()
        replies = [
            original(service, "fish", "fish-000.jpg"),
            get("/v1/datasets/fish/frames?video=a.mp4"),
            get("/v1/datasets/fish/annotations?format=yolo"),
            post("/v1/datasets/fish/files", files=[("files", *more.items())]),
            post("/v1/datasets/other/files", files=[("files", ("a.mp4", clip))]),
            post("/v1/models/other/versions", files={"file": fish_model_file}),
        ]
        assert [(each.status_code, each.json()["code"]) for each in replies] == [
            (503, "storage_unavailable")
        ] * 6
        for job in (  # the model is in the cache
            service.submit("detect", "fish", "fish", videos=[]),
            service.submit("detect", "fish", "fish", videos=["a.mp4"]),
            service.submit("landmarks", "fish", "new", options={"features": "gradient"}),
        ):
            assert service.wait_for_job(job)["error"]["code"] == "storage_unavailable"
        assert get("/v1/datasets").json() == before
        assert [each["name"] for each in get("/v1/models").json()] == ["fish"]

        weed.start()
        assert wait_until(
            lambda: original(service, "fish", "fish-000.jpg").content == files["fish-000.jpg"], pause=1
        )
        assert service.upload("fish", more)["added"] == 1


def test_an_upload_cannot_pass_for_a_stand_in():
    content = (stand_in := StandIn.new("a" * 64, 5)).encode()
    assert len(content) == STAND_IN_BYTES and stand_in_of(content, "a" * 64) == stand_in
    assert stand_in_of(content, "b" * 64) is None


@pytest.mark.parametrize("url", ["bucket", "https://host/bucket", "s3://", "s3://key:hush@bucket"])
def test_a_bad_address_is_refused_without_being_repeated(url):
    with pytest.raises(Invalid, match="LANDMARKD_STORAGE_URL") as refusal:
        read_settings(storage_url=url)
    assert "hush" not in refusal.value.detail


def test_the_library_is_imported_only_when_it_is_needed():
    code = (
        "import sys, app.api.main, worker.process, worker.housekeeping; sys.exit('botocore' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
