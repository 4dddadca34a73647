"""The `serve` and `worker` commands, as processes."""

import signal
import socket
from pathlib import Path

import pytest

from benchmarks.service import Command, is_running, wait_until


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
