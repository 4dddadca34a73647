"""The ML back end, asked as Label Studio 1.23 asks, with a stand-in for its files and tokens."""

import asyncio
import base64
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np
import pytest

from app.api.label_studio.config import Config, config_for
from app.api.label_studio.images import TaskImages
from benchmarks.service import Service, points_of
from models.detection import Box, Detection
from runtime.errors import Refusal
from runtime.settings import Settings

BASE = "/v1/models/fish/label-studio"
UPLOAD = "/data/upload/1/0a1b2c3d-fish.jpg"


@contextmanager
def host(image, redirect=""):
    """Its address, and the (path, authorization) of all that it is asked."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Authorization"]))
            status = 302 if "moved" in self.path else 404 if "gone" in self.path else 200
            self.answer(status, image)

        def do_POST(self):
            sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.answer(200 if sent == {"refresh": "a.b.c"} else 401, b'{"access": "brief"}')

        def answer(self, status, body):
            self.send_response(status)
            self.send_header("Location", redirect)
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture(scope="module")
def other(new_fish):
    with host(new_fish[0]) as started:
        yield started


@pytest.fixture(scope="module")
def studio(new_fish, other):
    with host(new_fish[0], other[0]) as started:
        yield started


@pytest.fixture(scope="module")
def client(tmp_path_factory, fish_model_file, studio):
    folder = tmp_path_factory.mktemp("studio")
    (folder / "fish").write_bytes(fish_model_file)
    settings = {"label_studio_url": studio[0], "label_studio_token": "a.b.c", "detect_key": "secret"}
    with Service(folder / "data", models=f"fish={folder}/fish", **settings) as service:
        service.client.auth = ("anyone", "secret")
        yield service.client


def predict(client, *addresses):
    tasks = [{"id": 7, "data": {"image": address}} for address in addresses]
    return client.post(f"{BASE}/predict", json={"tasks": tasks, "label_config": client.get(BASE).text})


def test_predictions_come_back_as_labels_at_the_detected_points(client, studio, server, new_fish):
    version = client.post(f"{BASE}/setup", json={"schema": client.get(BASE).text}).json()["model_version"]
    assert client.get(f"{BASE}/health").json() == {"status": "UP", "model_version": version}
    (prediction,) = predict(client, UPLOAD).json()["results"]
    assert (prediction["model_version"], studio[1][-1]) == (version, (UPLOAD, "Bearer brief"))

    export = json.dumps([{"data": {"image": UPLOAD}, "annotations": [prediction]}])
    server.upload("studio", {"fish.jpg": new_fish[0], "export.json": export.encode()})
    (label,) = server.client.get("/v1/datasets/studio/labels?image=fish.jpg").json()["objects"]
    (found,) = server.client.post("/v1/models/fish@1/detect", content=new_fish[0]).json()["objects"]
    np.testing.assert_allclose(label, points_of(found), atol=0.002)
    assert prediction["score"] == found["confidence"]


def test_an_address_may_lie_deeper_in_the_data(client):
    config = client.get(BASE).text.replace("$image", "$photo.url")
    tasks = [
        {"data": data} for data in ({"photo": {"url": UPLOAD}}, {"photo.url": UPLOAD}, {"photo": UPLOAD})
    ]
    results = client.post(f"{BASE}/predict", json={"tasks": tasks, "label_config": config}).json()["results"]
    assert list(map(bool, results)) == [True, True, False]


@pytest.mark.parametrize(
    ("status", "body", "setting"), [(200, "<html>Sign in", "URL"), (200, "{}", "URL"), (400, "{}", "TOKEN")]
)
def test_a_token_that_is_not_traded_names_the_setting(status, body, setting):
    transport = httpx.MockTransport(lambda _: httpx.Response(status, text=body))
    studio = httpx.AsyncClient(base_url="http://studio.test", transport=transport)
    image = TaskImages(Settings(label_studio_token="a.b.c"), studio).read(UPLOAD, 1)
    with pytest.raises(Refusal, match=f"LANDMARKD_LABEL_STUDIO_{setting}"):
        asyncio.run(anext(image))


def test_only_the_named_host_is_asked(client, studio, other):
    named, elsewhere = studio[0].removeprefix("http://"), other[0].removeprefix("http://")
    client.post(f"{BASE}/setup", json={"hostname": other[0], "access_token": "x"}).raise_for_status()
    for address in (other[0] + UPLOAD, f"//{elsewhere}{UPLOAD}", f"http://{named}@{elsewhere}/", "file:///a"):
        assert predict(client, address).json()["code"] == "host_not_named"
    assert "redirect" in predict(client, "/data/upload/moved.jpg").json()["detail"]
    assert other[1] == []


@pytest.mark.parametrize("path", ["/api/projects", "/data/upload/../../api/x", "/data/upload/%2e%2e/api"])
def test_the_token_goes_only_to_images(client, studio, path):
    predict(client, path).raise_for_status()
    assert studio[1][-1][1] is None


def test_a_task_without_an_image_spoils_no_other(client, studio, new_fish):
    inline = f"data:image/jpeg;base64,{base64.b64encode(new_fish[0]).decode()}"
    results = predict(client, "/data/upload/gone.jpg", None, inline, studio[0] + UPLOAD, "s3://b/k").json()
    assert results["results"][:2] == [[], []]
    assert results["results"][2] == results["results"][3] == results["results"][4] != []
    assert studio[1][-1][0] == "/tasks/7/resolve/?fileuri=czM6Ly9iL2s%3D"


def test_a_password_is_a_key_here_alone(client):
    assert client.get(f"{BASE}/health", auth=("anyone", "wrong")).status_code == 401
    assert client.get("/v1/models").status_code == 401


def test_nothing_is_fetched_unless_a_host_is_named(server, fish_model, other):
    assert "LANDMARKD_LABEL_STUDIO_URL" in predict(server.client, other[0] + UPLOAD).json()["detail"]
    assert other[1] == []


def test_a_projects_own_names_are_used_and_objects_kept_apart():
    config = Config.read(
        """<View><Image name="photo" value="$url"/>
        <RectangleLabels name="who" toName="photo"><Label value="mouse"/></RectangleLabels>
        <KeyPointLabels name="kp" toName="photo"><Label value="Nose"/><Label value="ear"/>
        <Label value="Rear end" alias="rear" predicted_values="hip, tail"/></KeyPointLabels></View>""",
        ["nose", "ear", "paw", "tail"],
    )
    found = Detection(1, False, Box(0, 0, 1, 1, 0), np.full((4, 2), 49.5), np.ones(4), np.arange(4) != 1)
    regions = config.regions([found, found], (100, 200))
    assert config.field == "url"
    assert [each["value"][each["type"]] for each in regions] == [["mouse"], ["Nose"], ["rear"]] * 2
    first, second = regions[0]["id"], regions[3]["id"]
    assert [each.get("parentID") for each in regions] == [None, first, first, None, second, second]
    assert (first != second, regions[1]["value"]["x"], regions[1]["value"]["y"]) == (True, 50, 25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<View", "cannot be read"), ("<View/>", "KeyPointLabels"), (config_for(['"tip" & <b>']), "nose")],
)
def test_a_project_that_cannot_take_the_points_is_refused(text, cause):
    with pytest.raises(Refusal, match=cause):
        Config.read(text, ["nose"])
