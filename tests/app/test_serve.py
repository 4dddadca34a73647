"""The `serve` and `worker` commands, as processes."""

import signal
import socket
from pathlib import Path

import pytest
from redis import Redis

from app.process.redis_server import check_redis, redis_command
from benchmarks.service import Command, is_running, wait_until
from runtime.errors import Refusal
from runtime.settings import read_settings


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_nothing_is_left_behind(start_server, tmp_path, monkeypatch, ending):
    for package in ("app", "models"):  # the user's own, which must not be imported
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    service = start_server(warm_up=False)
    children, redis_socket = service.process.children(), Path(service.redis_url.removeprefix("unix://"))
    assert len(children) == 4
    assert redis_socket.exists()
    service.process.send_signal(ending)
    assert service.process.wait(60) == (0 if ending == signal.SIGINT else -ending)
    wait_until(lambda: not any(map(is_running, children)), 30)
    assert not redis_socket.parent.exists()


def test_a_bad_start_names_its_cause(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for command, settings, cause in (
            ("serve", {"port": taken.getsockname()[1]}, "Choose another --host or --port"),
            ("serve", {"workers": "many"}, "workers"),
            ("serve", {"port": 0, "redis_url": "localhost"}, "REDIS_URL must look like"),
            ("worker", {}, "Set REDIS_URL"),
        ):
            with Command(command, tmp_path / "data", **settings) as started:
                assert started.process.wait(60) == 2
            assert cause in started.log.read_text().splitlines()[-1]


def test_the_port_that_kubernetes_sets_for_a_namesake_is_ignored(monkeypatch):
    monkeypatch.setenv("LANDMARKD_PORT", "tcp://10.96.0.7:80")
    assert read_settings().port == 8000


@pytest.mark.parametrize(("release", "is_used"), [("6.0.16", False), ("6.2.0", True), ("10.0.1", True)])
def test_an_old_redis_on_the_path_is_passed_over(tmp_path, monkeypatch, release, is_used):
    (program := tmp_path / "redis-server").write_text(f"#!/bin/sh\necho Redis server v={release} bits=64")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (redis_command(tmp_path)[0] == str(program)) == is_used


def test_an_old_redis_at_the_url_stops_the_start(server, monkeypatch):
    check_redis(server.redis_url)
    monkeypatch.setattr(Redis, "info", lambda *_: {"redis_version": "6.0.16"})
    with pytest.raises(Refusal, match=r"6\.0\.16.*6\.2"):
        check_redis(server.redis_url)
