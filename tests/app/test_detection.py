import base64
import io
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

from app.demo.fish import NAMES
from benchmarks.harness import point_errors, turn_image
from benchmarks.service import points_of, wait_until
from models.geometry.transforms import apply, span_of


@pytest.fixture
def ask(server, fish_model):
    def post(image, route="detect", **query):
        return server.client.post(f"/v1/models/{fish_model}@1/{route}", content=image, params=query)

    return post


def pixels(content):
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)


def jpeg(image):
    return cv2.imencode(".jpg", image)[1].tobytes()


def error(reply, truth):
    return point_errors(points_of(reply.json()["objects"][0]), truth).mean()


def test_a_reply_has_the_documented_shape(ask, new_fish):
    image, truth = new_fish
    reply = ask(image)
    (found,) = reply.json()["objects"]
    assert reply.json() == {
        "model": "fish",
        "version": 1,
        "image": {"width": 480, "height": 360},
        "objects": [found],
    }
    assert found.keys() == {"confidence", "mirrored", "box", "landmarks"}
    assert found["box"].keys() == {"cx", "cy", "width", "height", "rotation"}
    assert [point["name"] for point in found["landmarks"]] == list(NAMES)
    assert error(reply, truth) < 1.5
    assert re.fullmatch(r"decode;dur=[\d.]+, detect;dur=[\d.]+", reply.headers["Server-Timing"])


def test_a_form_a_raw_body_and_trailing_bytes_give_one_answer(server, ask, new_fish):
    image, _ = new_fish
    form = server.client.post("/v1/models/fish@1/detect", files={"image": ("notes.txt", image, "text/plain")})
    assert form.json() == ask(image).json() == ask(image + b"trailer").json()


@pytest.mark.parametrize(("degrees", "scale"), [(137, 0.6), (270, 1.7), (0, 6)])
def test_any_rotation_and_size_is_found(ask, new_fish, degrees, scale):
    image, truth = new_fish
    turned, matrix = turn_image(pixels(image), degrees, scale)
    reply = ask(jpeg(turned))
    before, after = (answer.json()["objects"][0]["box"]["rotation"] for answer in (ask(image), reply))
    assert error(reply, apply(matrix, truth)) < 1.5
    assert abs((after - before - degrees + 180) % 360 - 180) < 3


def test_coordinates_are_of_the_image_as_displayed(ask, new_fish):
    image, truth = new_fish
    file, tags = io.BytesIO(), Image.Exif()
    tags[0x0112] = 6  # to be turned clockwise for display
    Image.open(io.BytesIO(image)).transpose(Image.Transpose.ROTATE_90).save(file, "JPEG", exif=tags)
    assert error(ask(file.getvalue()), truth) < 1.5


@pytest.mark.parametrize("shape", [(1, 1), (2, 20_000), (300, 400)])
def test_a_blank_has_no_object_unless_an_answer_is_demanded(ask, shape):
    blank = jpeg(np.full(shape, 128, np.uint8))
    assert ask(blank).json()["objects"] == []
    assert np.isfinite(points_of(ask(blank, min_confidence=0).json()["objects"][0])).all()


def test_candidates_come_best_first_and_hold_the_landmarks(ask, new_fish):
    image, truth = new_fish
    landmarks = ask(image, "candidates", count=7).json()["landmarks"]
    assert [landmark["name"] for landmark in landmarks] == list(NAMES)
    hits = []
    for landmark, (x, y) in zip(landmarks, truth, strict=True):
        places = landmark["candidates"]
        assert len(places) == 7
        assert places == sorted(places, key=lambda place: -place["log_likelihood"])
        hits.append(min(np.hypot(place["x"] - x, place["y"] - y) for place in places) < 0.05 * span_of(truth))
    assert np.mean(hits) >= 0.7


@pytest.mark.parametrize("query", [{}, {"explain": True}, {"route": "candidates", "landmark": "eye"}])
def test_pictures(ask, new_fish, query):
    reply = ask(new_fish[0], format="png", **query)
    assert reply.headers["content-type"] == "image/png"
    height, width, _ = pixels(reply.content).shape
    assert width / height == pytest.approx(480 / 360, abs=0.01)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"max_objects": 0}, "max_objects"),
        ({"max_objects": 101}, "LANDMARKD_MAX_OBJECTS"),
        ({"min_confidence": "nan"}, "min_confidence"),
        ({"search": "hard"}, "search"),
        ({"route": "candidates", "count": 10**9}, "LANDMARKD_MAX_CANDIDATES"),
        ({"route": "candidates", "format": "png"}, "snout, eye"),
        ({"route": "candidates", "format": "png", "landmark": "wing"}, "'wing'"),
    ],
)
def test_an_impossible_query_is_refused_by_name(ask, new_fish, query, cause):
    reply = ask(new_fish[0], **query)
    assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json")
    assert cause in reply.json()["detail"]


def test_a_bad_body_is_refused(server, ask, new_fish):
    image, url = new_fish[0], "/v1/models/fish/detect"
    replies = {
        "image_needed": [ask(b""), server.client.post(url, files={"photo": image})],
        "bad_image": [ask(b"a letter"), ask(image[: len(image) // 2])],
        "one_image": [server.client.post(url, files=[("image", image)] * 2)],
        "bad_multipart": [
            server.client.post(url, content=image, headers={"content-type": "multipart/form-data"})
        ],
    }
    for code, refusals in replies.items():
        assert {(reply.status_code, reply.json()["code"]) for reply in refusals} == {(422, code)}


def test_simultaneous_requests_get_their_own_answers(ask, new_fish):
    images = [jpeg(turn_image(pixels(new_fish[0]), degrees)[0]) for degrees in range(0, 360, 45)]
    alone = [ask(image).json() for image in images]
    with ThreadPoolExecutor(8) as threads:
        assert [reply.json() for reply in threads.map(ask, images * 3)] == alone * 3


def test_overload_is_refused_with_a_time_to_retry_and_passes(start_server, fish_model_file, new_fish):
    service = start_server(workers=0, inference_threads=1, max_waiting_requests=2, max_waiting_bytes=10**6)
    service.import_model("fish", fish_model_file)
    slow = jpeg(np.zeros((2000, 2000), np.uint8))

    def post(image, route="detect"):
        return service.client.post(f"/v1/models/fish/{route}", content=image)

    with ThreadPoolExecutor(12) as threads:
        replies = list(threads.map(post, [slow] * 12, ["candidates"] * 12))
    assert {reply.status_code for reply in replies} == {200, 503}
    assert all(reply.headers["Retry-After"] == "1" for reply in replies if reply.status_code == 503)

    head = b"POST /v1/models/fish/detect HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000\r\n\r\n"
    senders = [socket.create_connection(("127.0.0.1", service.port)) for _ in range(3)]
    for sender in senders:
        sender.sendall(head + bytes(1000))
    assert post(new_fish[0]).status_code == 200, "slow senders take no place"
    large = new_fish[0] + bytes(2 * 10**6)
    assert post(large).status_code == 503
    for sender in senders:
        sender.close()
    wait_until(lambda: post(large).status_code == 200, 30)


def test_an_image_in_json_gives_the_same_answer(server, ask, new_fish):
    image, _ = new_fish
    plain = base64.b64encode(image).decode()
    url_safe, wrapped = (
        base64.urlsafe_b64encode(image).decode().rstrip("="),
        base64.encodebytes(image).decode(),
    )
    for text in (plain, f"data:image/jpeg;base64,{plain}", url_safe, wrapped):
        assert (
            server.client.post("/v1/models/fish@1/detect", json={"image": text}).json() == ask(image).json()
        )
    for body, code in (
        ({"image": "photos/fish.jpg"}, "bad_base64"),
        ({"image": "é"}, "bad_base64"),
        ({"image": 3}, "image_needed"),
        ({"image": [0] * 1_000_001}, "too_large"),
        ({"picture": plain}, "image_needed"),
        ({"image": plain, "max_objects": 3}, "invalid_request"),
    ):
        assert server.client.post("/v1/models/fish@1/detect", json=body).json()["code"] == code
    assert ask(b'{"image": ').json()["code"] == "invalid_request"


def test_an_unknown_name_is_answered_with_the_valid_ones(server, ask, new_fish):
    refusal = ask(new_fish[0], min_confidnce=0)
    assert refusal.status_code == 422
    assert all(name in refusal.json()["detail"] for name in ("min_confidnce", "min_confidence", "explain"))
    job = {"kind": "landmarks", "dataset": "fish", "model": "never", "options": {"sede": 1}}
    assert all(name in server.client.post("/v1/jobs", json=job).text for name in ("sede", "seed", "features"))
