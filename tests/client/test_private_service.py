"""`landmarkd.connect()` with no URL, as a user's script runs it."""

import json
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

import landmarkd
from app.demo.samples import fish_files
from benchmarks.service import is_running, wait_until

SCRIPT = """
import sys, landmarkd, models
assert models.MINE and not {"app", "worker", "store", "runtime"} & sys.modules.keys()
with landmarkd.connect(data_dir="data") as service:
    service.train("fish", model="fish", features="gradient")
"""


def test_a_killed_script_leaves_no_service_job_or_data_set(tmp_path):
    for package in ("app", "models", "store"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("MINE = True")
    (tmp_path / "fish").mkdir()
    for name, content in fish_files(range(8)).items():
        (tmp_path / "fish" / name).write_bytes(content)
    with psutil.Popen([sys.executable, "-c", SCRIPT], cwd=tmp_path, stderr=subprocess.PIPE) as script:
        assert b"%" in script.stderr.readline()  # of progress
        children = script.children(recursive=True)
        script.kill()
        wait_until(lambda: not any(map(is_running, children)), 30)
    (record,) = tmp_path.glob("data/jobs/records/*/job.json")
    assert json.loads(record.read_text())["status"] == "cancelled"
    assert not list(tmp_path.glob("data/datasets/temporary*"))


def test_the_service_ends_with_the_block(tmp_path):
    with landmarkd.connect(data_dir=tmp_path) as service:
        child = psutil.Process(service.api.private.pid)
        assert service.models() == []
        with landmarkd.connect(service.api.url) as stranger, pytest.raises(landmarkd.Error, match="key"):
            stranger.models()
    assert not is_running(child)
    with pytest.raises(landmarkd.Error, match="`with` block"):
        service.models()


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a crew forked")
def test_a_batch_outlives_its_crew_and_the_crew_never_outlives_the_service(tmp_path, monkeypatch):
    monkeypatch.setenv("LANDMARKD_INFERENCE_THREADS", "2")
    (fish := tmp_path / "fish").mkdir()
    for name, content in fish_files(range(8)).items():
        (fish / name).write_bytes(content)
    with landmarkd.connect(data_dir=tmp_path / "data") as service:
        model, child = (
            service.train(fish, model="fish", features="gradient"),
            psutil.Process(service.api.private.pid),
        )
        forked = [each.objects[0].points.tolist() for each in model.batch(fish)]
        crew = child.children(recursive=True)
        assert len(crew) == 2
        crew[0].kill()
        assert [each.objects[0].points.tolist() for each in model.batch(fish)] == forked
        child.kill()
        wait_until(lambda: not any(map(is_running, crew)), 30)


def test_a_bad_setting_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("LANDMARKD_MAX_PIXELS", "many")
    with pytest.raises(landmarkd.Error, match="LANDMARKD_MAX_PIXELS"):
        landmarkd.connect(data_dir=tmp_path)


FORKS = """
import os, sys, landmarkd
with landmarkd.connect(data_dir="data") as service:
    if os.fork() == 0:
        sys.exit(len(service.models()))  # leaves the block, as its parent would
    assert os.wait()[1] == 0 and service.models() == []
    if os.fork() == 0:
        sys.stdin.read()  # outlives its parent, like the worker of a pool
        os._exit(0)
    print(service.api.private.pid, flush=True)
    os._exit(0)
"""


def test_a_forked_child_neither_ends_the_service_nor_keeps_it_alive(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", FORKS], cwd=tmp_path, **pipes) as script:
        pid = int(script.stdout.readline())
        with suppress(psutil.NoSuchProcess):
            service = psutil.Process(pid)
            wait_until(lambda: not is_running(service), 30)
