import json
import re

import httpx
import pytest

from app.api.access import require_safe_access
from app.demo.samples import fish_files
from benchmarks.service import Service, wait_until
from runtime.errors import Invalid
from runtime.settings import Settings

FULL, DETECT, FRONT_END = "the-full-key", "the-detect-key", "https://shop.example"
OPEN = {"GET /healthz", "GET /readyz", "GET /v1/access"}
DETECTING = {
    *(f"GET /v1/models/{{ref}}/label-studio{path}" for path in ("", "/health")),
    *(f"POST /v1/models/{{ref}}/label-studio/{path}" for path in ("setup", "predict")),
    "GET /metrics",
    "GET /v1/models",
    "GET /v1/models/{ref}",
    "POST /v1/models/{ref}/detect",
    "POST /v1/models/{ref}/track",
    "POST /v1/models/{ref}/candidates",
    "POST /v1/preview",
}


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    settings = {"api_key": FULL, "detect_key": DETECT, "cors_origins": FRONT_END, "log_level": "debug"}
    with Service(
        tmp_path_factory.mktemp("keyed") / "data", api_processes=1, workers=0, **settings
    ) as service:
        yield service


def call(service, route, key=None, **request):
    method, path = re.sub(r"\{\w+\}", "x", route).split()
    headers = request.pop("headers", {}) | ({"Authorization": f"Bearer {key}"} if key else {})
    with httpx.Client(verify=False, trust_env=False, timeout=300) as client:  # plain HTTP: load no roots
        return client.request(method, service.url + path, headers=headers, **request)


def routes(service):
    paths = call(service, "GET /openapi.json").json()["paths"]
    return {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"host": "0.0.0.0"}, "LANDMARKD_API_KEY"),
        ({"host": "::"}, "LANDMARKD_API_KEY"),
        ({"host": ""}, "LANDMARKD_API_KEY"),
        ({"host": "localhost.example"}, "LANDMARKD_API_KEY"),
        ({"cors_origins": "*"}, "every web site"),
        ({"api_key": "same", "detect_key": "same"}, "full access"),
    ],
)
def test_unsafe_settings_are_refused(settings, cause):
    with pytest.raises(Invalid, match=cause):
        require_safe_access(Settings(**settings))


@pytest.mark.parametrize("key", [None, "wrong", FULL[:-1]])
def test_without_a_key_only_the_open_routes_answer(keyed, key):
    assert {route for route in routes(keyed) if call(keyed, route, key).status_code != 401} == OPEN


def test_settings_are_read_as_people_type_them():
    settings = Settings(cors_origins="https://Shop.example/, http://localhost:5173", log_level="DEBUG")
    assert settings.cors_origins == ("https://shop.example", "http://localhost:5173")
    assert settings.log_level == "debug"


@pytest.mark.parametrize("origin", ["shop.example", "https://shop.example/app", "https://*.example"])
def test_an_origin_that_no_browser_sends_is_refused(origin):
    with pytest.raises(ValueError, match=re.escape(origin)):
        Settings(cors_origins=origin)


def test_the_detect_key_reaches_only_detection(keyed):
    reached = {route for route in routes(keyed) if call(keyed, route, DETECT).status_code != 403}
    assert reached == OPEN | DETECTING


def test_the_full_key_reaches_everything(keyed):
    assert not {call(keyed, route, FULL).status_code for route in routes(keyed)} & {401, 403}


def test_the_detect_key_detects_but_learns_nothing_of_the_training_data(keyed, fish_model_file):
    keyed.client.post("/v1/models/x/versions", files={"file": fish_model_file}).raise_for_status()
    (image,) = fish_files([50], marked=False).values()
    assert call(keyed, "POST /v1/models/x/detect", DETECT, content=image).json()["objects"]
    assert call(keyed, "GET /v1/models/x", FULL).json()["report"]
    for model in (
        call(keyed, "GET /v1/models/x", DETECT).json(),
        *call(keyed, "GET /v1/models", DETECT).json(),
    ):
        assert model["landmarks"]
        assert model["report"] is None


@pytest.mark.parametrize(("key", "access"), [(None, "none"), (DETECT, "detect"), (FULL, "full")])
def test_a_page_can_ask_what_its_key_allows(keyed, key, access):
    assert call(keyed, "GET /v1/access", key).json() == {"access": access, "key_required": True}


def test_a_listed_origin_passes_preflight_and_can_read_a_refusal(keyed):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    preflight = call(keyed, "OPTIONS /v1/models/x/detect", headers={"Origin": FRONT_END, **asking})
    refusal = call(keyed, "GET /v1/models", headers={"Origin": FRONT_END})
    unlisted = call(keyed, "GET /v1/models", FULL, headers={"Origin": "https://other.example"})
    assert (preflight.status_code, refusal.status_code) == (200, 401)
    assert refusal.headers["access-control-allow-origin"] == FRONT_END
    assert "access-control-allow-origin" not in unlisted.headers


def test_the_log_has_the_request_id_and_no_key(keyed):
    call(keyed, f"GET /v1/jobs?key={DETECT}", FULL, headers={"X-Request-Id": "traced"})
    (line,) = wait_until(lambda: re.findall(r'.*"traced".*\n', keyed.log.read_text()))
    assert json.loads(line).items() >= {"request_id": "traced", "path": "/v1/jobs", "status": 200}.items()
    assert FULL not in keyed.log.read_text()
    assert DETECT not in keyed.log.read_text()


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Origin": "https://other.example"}, "origin_not_allowed"),
        ({"Origin": "http://127.0.0.1:1"}, "origin_not_allowed"),
        ({"Origin": "null"}, "origin_not_allowed"),
        ({"Host": "other.example", "Origin": "http://other.example"}, "host_not_allowed"),
        ({"Host": "127.0.0.1.other.example"}, "host_not_allowed"),
        ({"X-Forwarded-For": "203.0.113.7"}, "proxy_not_allowed"),
        ({"X-Real-IP": "203.0.113.7"}, "proxy_not_allowed"),
    ],
)
def test_another_site_can_neither_read_nor_write_a_keyless_service(server, headers, code):
    upload = [("files", file) for file in fish_files([0]).items()]
    read = server.client.get("/v1/datasets", headers=headers)
    written = server.client.post("/v1/datasets/planted/files", files=upload, headers=headers)
    assert [(reply.status_code, reply.json()["code"]) for reply in (read, written)] == [(403, code)] * 2
    assert server.client.get("/v1/datasets/planted").status_code == 404


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1", "[::1]:8000"])
def test_its_own_page_can_and_none_can_embed_it(server, host):
    reply = server.client.get("/v1/datasets", headers={"Host": host, "Origin": f"http://{host}"})
    assert reply.status_code == 200
    assert reply.headers["cross-origin-resource-policy"] == "same-origin"
    assert reply.headers["x-frame-options"] == "DENY"


@pytest.mark.parametrize("way_out", ["%2e%2e", "..%2f..%2f", "..%5c..%5c", "%2e%2e/%2e%2e/"])
def test_no_name_in_an_address_leaves_its_folder(keyed, way_out):
    neighbour = keyed.data_dir.parent / "neighbour"
    neighbour.mkdir(exist_ok=True)
    before = set(neighbour.parent.iterdir())
    upload = [("files", file) for file in fish_files([0]).items()]
    for name in (way_out, f"{way_out}neighbour"):
        replies = [keyed.client.post(f"/v1/datasets/{name}/files", files=upload)]
        replies += [keyed.client.delete(f"/v1/{kind}/{name}") for kind in ("datasets", "jobs", "models")]
        assert all(reply.is_client_error for reply in replies)
    assert keyed.client.get(f"/web/{way_out}/main.py").status_code == 404
    assert set(neighbour.parent.iterdir()) == before
