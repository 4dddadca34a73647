"""`landmarkd serve --model`: files, and nothing else."""

import os
import subprocess
import sys

import pytest

from benchmarks.service import LANDMARKD, Command, Service
from runtime.errors import Refusal
from runtime.settings import read_settings


@pytest.fixture(scope="module")
def served(tmp_path_factory, fish_model_file):
    folder = tmp_path_factory.mktemp("files")
    (file := folder / "fish.landmarkd").write_bytes(fish_model_file)
    with Service(folder / "data", models=f"fish={file},twin={file}") as service:
        file.write_bytes(b"replaced while it is served")
        yield service


@pytest.mark.parametrize("ref", ["fish", "fish@1", "twin@production"])
def test_a_file_answers_as_the_stored_model_does(served, server, fish_model_file, new_fish, ref):
    ours = served.client.post(f"/v1/models/{ref}/detect", content=new_fish[0]).json()
    theirs = server.client.post("/v1/models/fish@1/detect", content=new_fish[0]).json()
    assert ours["objects"] == theirs["objects"] != []
    assert served.client.post(f"/v1/models/{ref}/track", files={"image": new_fish[0]}).json()["objects"]
    assert served.client.get(f"/v1/models/{ref}/file").content == fish_model_file


def test_it_is_one_process_that_stores_nothing(served, fish_model_file):
    assert [model["name"] for model in served.client.get("/v1/models").json()] == ["fish", "twin"]
    assert "fish, twin" in served.client.post("/v1/models/cat/detect", content=b"x").json()["detail"]
    assert served.client.get("/v1/access").json()["access"] == "detect"
    assert "landmarkd_http_request_duration_seconds" in served.client.get("/metrics").text
    for refusal in (
        served.client.post("/v1/models/fish/versions", files={"file": fish_model_file}),
        served.client.delete("/v1/models/fish@1"),
        served.client.post("/v1/datasets/fish/files", files={"files": b"x"}),
        served.client.get("/v1/jobs"),
    ):
        assert (refusal.status_code, refusal.json()["code"]) == (404, "models_only")
    assert not served.data_dir.exists()
    assert not served.process.children()
    assert not any("libtorch" in each.path for each in served.process.memory_maps())


def test_a_batch_is_refused_for_what_the_service_is_and_not_for_a_key(served):
    command = [*LANDMARKD, "detect", "fish", "--dataset", "photos", "--url", served.url]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ran.returncode, "started with --model" in ran.stderr) == (2, True)


def test_a_file_that_does_not_load_stops_the_start(tmp_path, fish_model_file):
    (tmp_path / "cut.landmarkd").write_bytes(fish_model_file[:-1])
    with Command("serve", tmp_path / "data", port=0, models=f"fish={tmp_path}/cut.landmarkd") as started:
        assert started.process.wait(120) == 2
    assert "cut.landmarkd) is damaged" in started.log.read_text()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"models": ["wing.landmarkd"]}, r"MODELS\): 'wing.landmarkd' is not NAME=FILE"),
        ({"models": ["wing=a", "wing=b"]}, "two files"),
        ({"data_dir": "s3://bucket/landmarkd"}, "LANDMARKD_DATA_DIR.*s3://"),
    ],
)
def test_a_setting_that_cannot_be_meant_is_refused(given, cause):
    with pytest.raises(Refusal, match=cause):
        read_settings(**given)


READ_ONLY = """
import os, tempfile
from runtime.kernels import place_kernels
def refuse(*_, **__):
    raise OSError(30, "Read-only file system")
if os.environ.get("READ_ONLY"):
    os.access, os.replace, tempfile.TemporaryFile = lambda *_: False, refuse, refuse
    place_kernels(None)
import numba
kept = numba.njit("i8()", cache=True)(lambda: 1)
if os.environ.get("READ_ONLY"):
    new = numba.njit("i8()", cache=True)(lambda: 2)
    assert (kept(), len(kept.stats.cache_hits), new()) == (1, 1, 2)
"""


def test_kernels_are_read_or_compiled_where_nothing_can_be_written(tmp_path):
    (script := tmp_path / "kernels.py").write_text(READ_ONLY)
    for read_only in ("", "yes"):
        environment = os.environ | {"READ_ONLY": read_only, "NUMBA_CACHE_DIR": ""}
        subprocess.run([sys.executable, script], env=environment, check=True)
    assert len(list(tmp_path.glob("__pycache__/*.nbi"))) == 1
