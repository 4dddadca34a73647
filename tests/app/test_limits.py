import json
import re
import socket
from contextlib import ExitStack, contextmanager
from http.client import HTTPResponse
from pathlib import Path

import numpy as np
import pytest

from app.process.connections import MAX_HEADER_BYTES
from benchmarks.service import Service, wait_until
from store.media.images import encode_image

SIZES = {"max_json_bytes": 1000, "max_image_bytes": 2000, "max_model_bytes": 3000, "max_upload_bytes": 4000}
ROUTES = {
    "max_json_bytes": "/v1/jobs",
    "max_image_bytes": "/v1/models/x/detect",
    "max_model_bytes": "/v1/models/x/versions",
    "max_upload_bytes": "/v1/datasets/x/files",
}
FORM = "multipart/form-data; boundary=b"


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    limits = {"max_open_requests": 3, "max_requests_per_minute": 2, "max_stall_seconds": 1, **SIZES}
    keys = {"api_key": "full", "detect_key": "detect"}
    data_dir = tmp_path_factory.mktemp("strict") / "data"
    with Service(data_dir, api_processes=1, workers=0, **limits, **keys) as service:
        yield service


@contextmanager
def unfinished(service, start):
    """The reply to a request of which only the start is sent."""
    with socket.create_connection(("127.0.0.1", service.port), timeout=60) as connection:
        connection.sendall(start.encode())
        with HTTPResponse(connection) as response:
            yield response


def unfinished_post(service, path, length):
    headers = f"Host: localhost\r\nAuthorization: Bearer full\r\nContent-Length: {length}"
    return unfinished(service, f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n")


def test_endless_headers_are_refused(server):
    with unfinished(server, "GET /healthz HTTP/1.1\r\nCookie: ".ljust(MAX_HEADER_BYTES + 1, "a")) as response:
        response.begin()
        assert (response.status, json.load(response)["code"]) == (431, "headers_too_large")


def test_headers_that_stall_lose_their_connection(strict):
    with unfinished(strict, "GET /healthz HTTP/1.1\r\n") as response, pytest.raises(ConnectionError):
        response.begin()


@pytest.mark.parametrize("setting", SIZES)
def test_a_declared_size_is_refused_before_the_body_is_sent(strict, setting):
    with unfinished_post(strict, ROUTES[setting], SIZES[setting] + 1) as response:
        response.begin()
        assert response.status == 413
        assert setting.upper() in json.load(response)["detail"]


@pytest.mark.parametrize("setting", SIZES)
@pytest.mark.parametrize("excess", [0, 1])
def test_an_undeclared_size_is_counted(strict, setting, excess):
    start = b'--b\r\nContent-Disposition: form-data; name="other"\r\n\r\n'
    body = start.ljust(SIZES[setting] + excess)
    reply = strict.client.post(ROUTES[setting], content=iter([body]), headers={"Content-Type": FORM})
    assert (reply.json()["code"] == "too_large") == bool(excess)


def test_a_body_that_stalls_is_given_up(strict):
    with unfinished_post(strict, "/v1/models/x/detect", 10) as response:
        response.begin()
        assert (response.status, json.load(response)["code"]) == (408, "request_timeout")


def test_a_crowd_gets_503_while_probes_answer(strict):
    def refusal():
        stalled.enter_context(unfinished_post(strict, "/v1/jobs", 10))
        reply = strict.client.get("/v1/access")
        return reply if reply.is_error else None

    with ExitStack() as stalled:
        reply = wait_until(refusal, 10)
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
        assert strict.client.get("/healthz").is_success
    wait_until(lambda: strict.client.get("/v1/access").is_success)
    assert '"level": "error"' not in strict.log.read_text()


def test_the_detect_key_is_limited_by_address(strict):
    def ask(address):
        headers = {"Authorization": "Bearer detect", "X-Forwarded-For": address}
        return strict.client.get("/v1/models", headers=headers)

    replies = [ask("203.0.113.1") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert 0 < int(replies[-1].headers["retry-after"]) <= 60
    assert ask("203.0.113.2").is_success
    assert all(strict.client.get("/v1/models").is_success for _ in range(3))


def test_json_nested_past_reason_is_refused(server):
    headers = {"Content-Type": "application/json"}
    assert server.client.post("/v1/jobs", content=b"[" * 900_000, headers=headers).is_client_error


@pytest.mark.parametrize("call", ["detect?max_objects=101", "candidates?count=101"])
def test_options_that_multiply_work_are_bounded(server, fish_model, call):
    reply = server.client.post(f"/v1/models/{fish_model}/{call}", content=b"never decoded")
    assert (reply.json()["code"], reply.is_client_error) == ("over_limit", True)


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="Reads Linux's peak of memory")
@pytest.mark.parametrize("shape", [(1, 900_000), (60_000, 40)])
@pytest.mark.parametrize("call", ["detect", "candidates"])
def test_odd_proportions_do_not_blow_up_the_search(server, fish_model, shape, call):
    image = encode_image(np.random.default_rng(0).integers(0, 256, shape, np.uint8), ".png")
    (api,) = server.children("api")
    Path(f"/proc/{api.pid}/clear_refs").write_text("5")  # resets the peak
    before = api.memory_info().rss
    server.client.post(f"/v1/models/{fish_model}/{call}", content=image).raise_for_status()
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{api.pid}/status").read_text())
    assert int(kilobytes) * 1024 - before < 300e6
