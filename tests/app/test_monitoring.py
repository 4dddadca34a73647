import asyncio
import json
import re
import sys

import httpx
import pytest
from fastapi import Response
from prometheus_client import Histogram
from prometheus_client.parser import text_string_to_metric_families

from app.api.tracing import TracingMiddleware
from app.demo.samples import fish_files
from benchmarks.service import wait_until
from runtime.logs import JsonFormatter

REQUESTS = "landmarkd_http_request_duration_seconds_count"


def scrape(service, name, **labels):
    families = text_string_to_metric_families(service.client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if sample.labels.items() >= labels.items())


def test_requests_are_summed_over_processes_and_their_restarts(start_server):
    service = start_server(api_processes=2, workers=0, warm_up=False)
    service.client.headers["Connection"] = "close"
    service.client.get("/healthz")  # ends the kept connection, which would stick to one process

    def counted():
        return scrape(service, REQUESTS, method="GET", route="/v1/models/{ref}", status="404")

    wait_until(lambda: len(service.children("api")) == 2)
    for number, idle in enumerate(service.children("api")):
        idle.suspend()
        service.client.get(f"/v1/models/absent-{number}")
        assert counted() == number + 1
        idle.resume()
    service.children("api")[0].kill()
    wait_until(lambda: "Restarting" in service.log.read_text())
    assert counted() == 2


def test_queue_depth_and_outcomes(start_server):
    service = start_server(workers=0, warm_up=False)
    service.upload("fish", fish_files([0]))
    first, _, _ = (service.submit("landmarks", "fish", "fish") for _ in range(3))
    service.client.post(f"/v1/jobs/{first}/cancel")
    assert scrape(service, "landmarkd_queue_depth") == 2
    assert scrape(service, "landmarkd_queue_wait_seconds") > 0
    assert scrape(service, "landmarkd_jobs_total", kind="landmarks", status="cancelled") == 1
    assert scrape(service, "landmarkd_workers") == 0
    assert 'landmarkd_jobs_total{kind="detect",status="failed"} 0.0' in service.client.get("/metrics").text


def test_callers_cannot_invent_labels(server):
    server.client.get("/invented")
    assert "invented" not in server.client.get("/metrics").text
    assert scrape(server, REQUESTS, route="other", status="404") >= 1


def test_a_job_is_traced_from_its_request_to_its_worker(server, fish_model):
    job_id = server.client.get(f"/v1/models/{fish_model}@1").json()["job"]
    lines = [json.loads(line) for line in server.log.read_text().splitlines() if job_id in line]
    assert any("request_id" in line for line in lines if line.get("job_id") == job_id)
    assert any("request_id" not in line for line in lines if line.get("job_id") == job_id)


@pytest.mark.parametrize(("offered", "given"), [("front-1", "front-1"), ("a b<c>", "[0-9a-f]{16}")])
def test_a_reply_carries_its_request_id(server, offered, given):
    reply = server.client.get("/healthz", headers={"X-Request-Id": offered})
    assert re.fullmatch(given, reply.headers["x-request-id"])


def test_a_fault_is_logged_under_the_id_that_the_caller_is_told(caplog):
    async def faulty(scope, receive, send):
        raise RuntimeError("inner detail")

    latency = Histogram("latency", "", ("method", "route", "status"), registry=None)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(TracingMiddleware(faulty, latency)))
    caplog.handler.setFormatter(JsonFormatter())
    reply = asyncio.run(client.get("http://localhost/"))
    line = json.loads(caplog.text.splitlines()[0])
    assert reply.status_code == 500
    assert line["request_id"] in reply.json()["detail"]
    assert "inner detail" in line["exception"]
    assert "inner detail" not in reply.text


def test_the_api_description_loads_nothing_from_another_host(server):
    addresses = re.findall(r"""(?:href=|src=|url: )["']([^"']+)""", server.client.get("/docs").text)
    assert len(addresses) == 4
    assert all(re.match("/[^/]", address) for address in addresses)
    assert all(server.client.get(address).is_success for address in addresses)


@pytest.mark.parametrize(("on_terminal", "lines"), [(False, 1), (True, 0)])
def test_requests_do_not_fill_a_terminal(caplog, monkeypatch, on_terminal, lines):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    latency = Histogram("latency", "", ("method", "route", "status"), registry=None)
    client = httpx.AsyncClient(transport=httpx.ASGITransport(TracingMiddleware(Response(), latency)))
    with caplog.at_level("INFO", "app.api.tracing"):
        asyncio.run(client.get("http://localhost/v1/jobs"))
    assert caplog.messages.count("request") == lines
