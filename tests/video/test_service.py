"""Videos over HTTP, in Python and on the command line, with real workers."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import landmarkd
from app.demo.fish import NAMES
from app.demo.shoal import film_fish
from benchmarks.service import points_of, wait_until
from benchmarks.video.identities import identity_shares
from store.jobs.chunks import finished_chunks
from tests.video.clips import numbered_clip, write_clip

NEAR = 5  # pixels, of a fish of 150


@pytest.fixture(scope="module")
def tracked(server, fish_model, swim):
    """The address of a job that has tracked the clip, in the data set `swim`."""
    server.upload("swim", {"swim.mp4": swim[0].read_bytes()})
    return f"/v1/jobs/{server.run('detect', 'swim', fish_model)['id']}"


def rows_of(server, job, **query):
    reply = server.client.get(f"{job}/results", params={"format": "csv"} | query)
    return list(csv.DictReader(io.StringIO(reply.raise_for_status().text)))


def points_in(rows):
    return np.array(
        [[[row[f"{name}_{axis}"] or "nan" for axis in "xy"] for name in NAMES] for row in rows], float
    )


def assert_near(points, truth):
    np.testing.assert_array_equal(np.isnan(points).all(axis=(1, 2)), np.isnan(truth).all(axis=(1, 2)))
    assert np.nanpercentile(np.linalg.norm(points - truth, axis=2), 95) < NEAR


def test_a_video_gives_twenty_frames_to_mark_in_its_group(server, tracked):
    (video,) = server.client.get("/v1/datasets/swim/videos").json()
    assert (video["frames"], video["width"], video["rate"], video["warning"]) == (260, 320, 25, None)
    images = server.client.get("/v1/datasets/swim/images").json()["items"]
    assert [image["group"] for image in images] == ["swim.mp4"] * 20
    more = server.client.post("/v1/datasets/swim/frames", json={"video": "swim.mp4", "count": 3}).json()
    assert len(set(more["images"]) - {image["name"] for image in images}) == 3


def test_every_frame_has_a_row_and_one_without_the_object_says_so(server, tracked, swim):
    rows = rows_of(server, tracked)
    assert [(int(row["frame"]), float(row["time"])) for row in rows] == [(n, n / 25) for n in range(260)]
    expected = [("", "none") if 60 <= n < 70 else ("1", "found") for n in range(260)]
    assert [(row["track"], row["status"]) for row in rows] == expected
    assert_near(points_in(rows), swim[1])
    worst = server.client.get(f"{tracked}/tracks/confidence", params={"parts": 26}).json()
    assert 60 <= worst["worst"][0]["frame"] < 70
    assert [part for part, value in enumerate(worst["parts"]) if not value] == [6]


def test_smoothing_is_an_option_that_steadies_the_points(server, tracked, swim):
    raw, smooth = (points_in(rows_of(server, tracked, smooth=frames)) for frames in (1, 15))
    assert_near(smooth, swim[1])
    assert np.nanstd(np.diff(smooth, 2, axis=0)) < 0.5 * np.nanstd(np.diff(raw, 2, axis=0))


def test_deeplabcuts_csv_holds_the_same_points(server, tracked):
    lines = list(csv.reader(server.client.get(f"{tracked}/results?format=deeplabcut").text.splitlines()))
    assert [line[:4] for line in lines[:3]] == [
        ["scorer", *["landmarkd"] * 3],
        ["bodyparts", *["snout"] * 3],
        ["coords", "x", "y", "likelihood"],
    ]
    table = np.array([[cell or "nan" for cell in line] for line in lines[3:]], float)
    values, rows = table[:, 1:].reshape(260, -1, 3), rows_of(server, tracked)
    np.testing.assert_array_equal(table[:, 0], range(260))
    np.testing.assert_array_equal(values[..., :2], points_in(rows))
    assert (values[0, 0, 2], values[65, 0, 2]) == (float(rows[0]["snout_confidence"]), 0)


def test_a_corrected_frame_is_a_label_and_replaces_the_prediction(server, tracked, swim):
    wanted = {"video": "swim.mp4", "frames": [65, 100]}
    images = server.client.post("/v1/datasets/swim/frames", json=wanted).json()["images"]
    marked = swim[1][59].round()
    for image, objects in zip(images, ([marked.tolist()], []), strict=True):
        labels = {"objects": objects, "landmarks": NAMES}
        server.client.put("/v1/datasets/swim/labels", params={"image": image}, json=labels).raise_for_status()
    plain, rows = rows_of(server, tracked), rows_of(server, tracked, corrected=True)
    assert [number for number in range(260) if rows[number] != plain[number]] == [65, 100]
    assert [(rows[n]["track"], rows[n]["status"]) for n in (65, 100)] == [
        ("1", "corrected"),
        ("", "corrected"),
    ]
    np.testing.assert_array_equal(points_in(rows)[65], marked)

    plan = {"measurements": [{"name": "length", "kind": "distance", "landmarks": ["snout", "tail_fork"]}]}
    server.client.put("/v1/datasets/swim/measurements", json=plan).raise_for_status()
    measured = rows_of(server, tracked, format="measurements", corrected=True)[65]
    assert measured["frame"] == "65"
    assert float(measured["length"]) == pytest.approx(np.linalg.norm(marked[0] - marked[6]), abs=0.01)


def test_five_crossing_fish_keep_their_numbers(server, fish_model, tmp_path):
    pictures, truth = zip(*film_fish(2, 5, 150, span=150), strict=True)
    clip = write_clip(tmp_path / "shoal.mkv", pictures, preset="ultrafast", g="120")
    with landmarkd.connect(server.url) as service:
        tracks = service.model(fish_model).track(clip, max_objects=5)
        tracks.export(tmp_path / "shoal.csv", "deeplabcut")
        assert identity_shares(tracks.points(), np.array(truth))["of_all_fish"] >= 0.95
    individuals = (tmp_path / "shoal.csv").read_text().splitlines()[1].split(",")
    assert list(dict.fromkeys(individuals)) == ["individuals", *(f"individual{n}" for n in range(1, 6))]


def test_a_live_client_passes_back_the_last_answer_and_is_seldom_searched(server, fish_model, swim):
    with av.open(str(swim[0])) as clip, landmarkd.connect(server.url) as service:
        pictures = [frame.to_ndarray(format="rgb24") for frame in clip.decode()][45:85]
        frames = list(service.model(fish_model).follow(pictures))
    nothing = np.full((len(NAMES), 2), np.nan)
    assert_near(np.array([f.objects[1].points if f.objects else nothing for f in frames]), swim[1][45:85])
    assert frames[14].reply["state"]["unsearched"] == 14

    route, image = f"/v1/models/{fish_model}/track", cv2.imencode(".png", pictures[0])[1].tobytes()
    stale = frames[-1].reply
    stale["state"]["tracks"][0] |= {"points": [[1e7, 1e7]] * len(NAMES), "build": [[0, 0]] * len(NAMES)}
    reply = server.client.post(route, files={"image": image}, data={"previous": json.dumps(stale)}).json()
    assert_near(points_of(reply["objects"][0])[None], swim[1][45:46])
    stale["state"]["tracks"][0]["points"].pop()
    for previous in ("{", '{"objects": []}', json.dumps(stale)):
        reply = server.client.post(route, files={"image": image}, data={"previous": previous})
        assert (reply.status_code, reply.json()["code"]) == (422, "bad_previous")


def test_the_command_keeps_the_frames_of_a_cut_clip_and_draws_them(server, fish_model, swim, tmp_path):
    content = swim[0].read_bytes()
    (tmp_path / "cut.mp4").write_bytes(content[: len(content) // 5])
    command = [
        Path(sys.executable).with_name("landmarkd"),
        "detect",
        fish_model,
        "cut.mp4",
        "-o",
        "tracks.csv",
    ]
    ran = subprocess.run(
        [*command, "--overlays", "drawn", "--url", server.url], cwd=tmp_path, capture_output=True, text=True
    )
    rows = list(csv.DictReader((tmp_path / "tracks.csv").read_text().splitlines()))
    assert ran.returncode == 3
    assert f"It stops after frame {len(rows) - 1}" in ran.stderr
    assert_near(points_in(rows), swim[1][: len(rows)])
    with av.open(str(tmp_path / "drawn" / "cut-tracked.mp4")) as clip:
        drawn = [frame.to_ndarray(format="bgr24") for frame in clip.decode()]
    assert len(drawn) == len(rows) > 20
    x, y = points_in(rows)[20, NAMES.index("tail_top")].round().astype(int)
    assert np.abs(drawn[20][y, x] - np.array([100, 220, 50])).max() < 60


def test_refusals_name_their_cause(server, fish_model, tracked, tmp_path):
    def code_of(reply):
        return reply.status_code, reply.json()["code"]

    def upload(dataset, name, content):
        return server.client.post(f"/v1/datasets/{dataset}/files?frames=0", files={"files": (name, content)})

    other = numbered_clip(tmp_path / "a.mp4", 3).read_bytes()
    assert code_of(upload("swim", "list.mp4", b"#EXTM3U\n#EXTINF:3,\na.mp4\n")) == (422, "bad_video")
    assert code_of(upload("swim", "swim.mp4", other)) == (409, "video_exists")
    assert code_of(server.client.get("/v1/datasets/swim/frames?video=swim.mp4&offset=260")) == (
        404,
        "unknown_frame",
    )
    assert code_of(server.client.get(f"{tracked}/tracks?video=a.mp4")) == (404, "unknown_video")
    assert server.client.get(f"{tracked}/results?format=tps").status_code == 422

    clips = {"a.mp4": other, "=b.mp4": numbered_clip(tmp_path / "b.mp4", 3, crf="10").read_bytes()}
    assert [upload("two-clips", *clip).json()["videos"] for clip in clips.items()] == [1, 2]
    job = f"/v1/jobs/{server.run('detect', 'two-clips', fish_model)['id']}"
    assert code_of(server.client.get(f"{job}/results?format=deeplabcut")) == (422, "video_needed")
    server.client.delete("/v1/datasets/two-clips/video?video=a.mp4").raise_for_status()
    assert code_of(server.client.get(f"{job}/results?format=mp4&video=a.mp4")) == (404, "unknown_video")
    assert [row["image"] for row in rows_of(server, job)] == ["'=b.mp4"] * 3 + ["a.mp4"] * 3


def test_a_killed_job_keeps_its_stretches_and_gives_the_same_tracks(
    start_server, fish_model_file, server, tracked, swim
):
    service = start_server()
    service.import_model("fish", fish_model_file)
    service.upload("swim", {"swim.mp4": swim[0].read_bytes()})
    job = service.submit("detect", "swim", "fish")
    results = service.data_dir / "jobs" / "records" / job / "results"
    wait_until(lambda: finished_chunks(results) and (results.with_name("steps") / "1").exists(), pause=0.002)
    service.children("worker")[0].kill()
    written = (results / "0.npz").stat().st_mtime_ns
    assert service.job(job)["status"] == "running"
    assert service.wait_for_job(job)["status"] == "succeeded"
    assert (results / "0.npz").stat().st_mtime_ns == written
    assert rows_of(service, f"/v1/jobs/{job}") == rows_of(server, tracked)
