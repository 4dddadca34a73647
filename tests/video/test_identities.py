"""Names, edits of who is who, and behaviour: over HTTP, in Python and on the command line."""

import csv
import io
import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

import landmarkd
from app.cli.main import create_cli
from app.demo.fish import NAMES
from tests.video.clips import numbered_clip, write_clip
from tests.video.pair import FRAMES, pair_clip, scene, track_pair


@pytest.fixture(scope="module")
def service(server):
    with landmarkd.connect(server.url) as service:
        yield service


@pytest.fixture(scope="module")
def pair(server, service, tmp_path_factory):
    return track_pair(server, service, "pair", tmp_path_factory.mktemp("pair"))


def rows_of(source, format="csv", **query):
    source.write(file := io.BytesIO(), format, **query)
    return list(csv.DictReader(io.StringIO(file.getvalue().decode())))


def who_is_on_top(tracks, frame):
    rows = [row for row in rows_of(tracks) if row["frame"] == str(frame)]
    return min((float(row["snout_y"]), row["track"], row["individual"]) for row in rows)[1:]


def test_names_from_other_pictures_reach_every_form_of_the_tracks_across_a_cut(pair):
    tracks, truth = pair
    assert tracks.individuals == ["ada", "=bo"]
    assert [found.individual for found in next(iter(tracks)).objects.values()] == ["ada", "=bo"]
    assert np.nanmax(np.nanmean(np.linalg.norm(tracks.points() - truth, axis=3), axis=2)) < 6
    assert {(row["track"], row["individual"]) for row in rows_of(tracks)} == {("1", "ada"), ("2", "'=bo")}
    tracks.write(file := io.BytesIO(), "deeplabcut")
    assert "ada" in file.getvalue().decode().splitlines()[1]
    identities = tracks.identities()
    assert min(each["confidence"] for each in identities["tracks"]) > 0.9
    assert identities["doubts"][0]["frame"] == FRAMES // 2
    assert "leaps" in tracks.outcome["warnings"][0]


def test_live_frames_have_names(service, pair):
    pictures = [scene([(120 + 3 * frame, 225), (340, 75)])[0][..., ::-1] for frame in range(3)]
    *_, last = service.model("pair").follow(pictures)
    assert {found.individual: found["eye"][1] > 150 for found in last.objects.values()} == {
        "ada": True,
        "=bo": False,
    }


@pytest.mark.parametrize("arrival", [8, 14])
def test_an_animal_is_reported_from_the_frame_in_which_it_comes(service, pair, tmp_path, arrival):
    pictures = [scene([(120, 225), (340, 75)][: 1 + (frame >= arrival)])[0] for frame in range(16)]
    tracks = service.model("pair").track(write_clip(tmp_path / "late.mp4", pictures, g="99"))
    assert [len(frame.objects) for frame in tracks] == [1] * arrival + [2] * (16 - arrival)
    assert tracks.outcome["frames_by_count"] == [0, arrival, 16 - arrival]


def test_more_animals_than_tracks_is_a_warning_and_no_damage(service, pair, tmp_path):
    clip = write_clip(tmp_path / "two.mp4", [scene([(120, 225), (340, 75)])[0]] * 3)
    outcome = service.model("pair").track(clip, max_objects=1).outcome
    assert (outcome["tracks"], outcome["damaged"]) == (1, False)
    assert "more objects than the 1 tracked" in outcome["warnings"][0]


def test_an_exchange_a_cut_and_a_join_are_in_every_download_until_undone(server, pair):
    tracks, _ = pair
    before, summary = rows_of(tracks), tracks.behaviour().summary
    tracks.exchange(1, 2, FRAMES // 2)
    assert [who_is_on_top(tracks, frame) for frame in (0, FRAMES - 1)] == [("1", "ada")] * 2
    assert not tracks.identities()["doubts"]
    assert tracks.behaviour().summary[0]["distance"] != summary[0]["distance"]

    tracks.exchange(2, 3, 10)
    tracks.name(3, "cy")
    assert (tracks.individuals, tracks.points().shape[1]) == (["ada", "=bo", "cy"], 3)
    route = f"/v1/jobs/{tracks.job.id}/tracks/identities"
    for edit, code in [
        ({"action": "join", "tracks": [1, 3]}, "tracks_overlap"),
        ({"action": "join", "tracks": [1, 9]}, "unknown_track"),
        ({"action": "exchange", "tracks": [1, 2], "frame": FRAMES}, "unknown_frame"),
        ({"action": "name", "track": 2, "individual": "ada"}, "name_taken"),
    ]:
        assert server.client.post(route, json=edit).json()["code"] == code
    assert server.client.post(f"{route}/undo?revision=1").json()["code"] == "stale_tracks"
    tracks.join(2, 3)
    assert tracks.individuals == ["ada", "=bo"]

    for _ in range(4):
        tracks.undo()
    assert rows_of(tracks) == before
    assert server.client.post(f"{route}/undo").json()["code"] == "nothing_to_undo"


def test_names_on_the_videos_own_frames_go_before_looks_and_those_frames_are_not_offered(
    server, service, pair
):
    tracks, truth = pair
    offered = tracks.frames_to_mark(3)[0]["frame"]
    wanted = {"video": "pair.mp4", "frames": [offered]}
    (image,) = server.client.post("/v1/datasets/pair/frames", json=wanted).json()["images"]
    names = next(iter(tracks)).objects[1].names
    service.dataset("pair").set_labels(image, truth[offered], names, ["eve", None])
    assert tracks.individuals == ["eve", "=bo"]
    assert offered not in [each["frame"] for each in tracks.frames_to_mark()]
    service.dataset("pair").set_labels(image, truth[offered], names, ["ada", None])


def test_marking_a_frame_after_an_exchange_keeps_the_names(server, service, pair, tmp_path):
    _, truth = pair
    tracks = service.model("pair").track(pair_clip(tmp_path / "pair.mp4"), dataset="mended")
    tracks.exchange(1, 2, FRAMES // 2)
    wanted = {"video": "pair.mp4", "frames": [FRAMES - 1]}
    (image,) = server.client.post("/v1/datasets/mended/frames", json=wanted).json()["images"]
    service.dataset("mended").set_labels(image, truth[-1], NAMES, ["=bo", "ada"])
    assert [who_is_on_top(tracks, frame) for frame in (0, FRAMES - 1)] == [("1", "ada")] * 2
    tracks.name(1, "")
    assert tracks.individuals == [None, "=bo"]


def test_a_label_with_another_tracks_name_is_pointed_out(server, service, pair, tmp_path):
    tracks = service.model("pair").track(pair_clip(tmp_path / "pair.mp4"), dataset="at-odds")
    wanted = {"video": "pair.mp4", "frames": [5]}
    (image,) = server.client.post("/v1/datasets/at-odds/frames", json=wanted).json()["images"]

    def doubted():
        warnings = " ".join(tracks.behaviour(corrected=True).reply["warnings"])
        listed = [
            (each["frame"], each["tracks"])
            for each in tracks.identities()["doubts"]
            if each["kind"] == "label"
        ]
        return listed, "labels of frame 5" in warnings

    service.dataset("at-odds").set_labels(image, pair[1][5], NAMES, ["ada", "=bo"])
    assert doubted() == ([], False)
    for track, name in ((1, ""), (2, "ada"), (1, "=bo")):
        tracks.name(track, name)
    assert doubted() == ([(5, [1, 2])], True)
    service.dataset("at-odds").set_labels(image, pair[1][5], NAMES, ["=bo", "ada"])
    assert doubted() == ([], False)


def test_a_refused_command_keeps_none_of_its_names(server, service, pair, tmp_path):
    tracks = service.model("pair").track(pair_clip(tmp_path / "pair.mp4"), dataset="slips")
    for options, cause in [
        ("--name 1=cy --name 2=cy", "Two tracks would be cy"),
        ("--name 1=cy --name 3=di", "no track 3"),
        ("--heading eye", "two landmarks"),
        ("--centre eyes", "no landmark 'eyes'"),
        ("--bout fast=sped>2 --format distances", "no measurement 'sped'"),
    ]:
        ran = CliRunner().invoke(create_cli(), ["behaviour", "slips", "--url", server.url, *options.split()])
        assert (ran.exit_code, cause in ran.output) == (2, True), ran.output
    assert [row["individual"] for row in tracks.behaviour().summary] == ["ada", "=bo"]


@pytest.mark.parametrize("corrected", [False, True])
def test_a_centre_that_the_model_lacks_gives_no_figures(service, pair, tmp_path, corrected):
    (dataset := service.dataset(f"no-centre-{corrected}")).add(
        clip := pair_clip(tmp_path / "a.mp4"), frames=0
    )
    dataset.set_landmarks([*NAMES, "gill"])
    dataset.set_behaviour_plan({"centre": ["gill"]})
    dataset.set_landmarks([*NAMES, "cheek"], {"gill": "cheek"})
    with pytest.raises(landmarkd.Error, match="needs the landmark 'cheek'"):
        service.model("pair").track(clip, dataset=dataset.name).behaviour(corrected=corrected).summary  # noqa: B018


def test_behaviour_follows_a_videos_own_unit_name_and_size(server, service, pair, tmp_path):
    def run(*arguments):
        ran = CliRunner().invoke(
            create_cli(), ["behaviour", "moved", "--url", server.url, "--json", *arguments]
        )
        return json.loads(ran.stdout)

    dataset, route = service.dataset("moved"), "/v1/datasets/moved"
    service.model("pair").track(clip := pair_clip(tmp_path / "a.mp4"), dataset="moved")
    dataset.set_scale(0.5, "mm", video="a.mp4")
    ada, bo = run("--bout", "fast=speed>50", "--name", "1=bo", "--name", "2=ada")["summary"]  # ada: 37.5 mm/s
    assert (ada["individual"], bo["individual"], ada["unit"]) == ("bo", "ada", "mm")
    assert ada["fast_seconds"] < 0.2

    server.client.delete(f"{route}/video?video=a.mp4").raise_for_status()
    dataset.add(clip.rename(tmp_path / "b.mp4"), frames=0)
    service.model("pair").track(numbered_clip(clip, 2), dataset="moved")
    assert [row["video"] for row in run()["summary"]] == ["a.mp4", "b.mp4", "b.mp4"]
    assert "--video" in run("--name", "1=cy")["error"]["detail"]

    corners = [[0, 0], [480, 0], [480, 150], [0, 150]]
    dataset.set_behaviour_plan(
        {"zones": [{"name": "top", "corners": corners, "size": size} for size in ([480, 300], [9, 9])]}
    )
    run("--video", "a.mp4", "--zone", "top=0,0,5,5")
    run("--video", "b.mp4", "--zone", "top=0,0,5,5")
    assert run("--video", "b.mp4", "--remove", "top")["summary"][0]["top_seconds"] == 0.8
    assert len(dataset.behaviour_plan()["zones"]) == 3
    assert "video_seconds" in run("--zone", "video=0,0,5,5")["error"]["detail"]


def test_the_command_gives_each_animals_bouts_and_zones_in_the_users_units(server, service, pair, tmp_path):
    def run(*arguments):
        command = [Path(sys.executable).with_name("landmarkd"), "behaviour", "pair", "--url", server.url]
        return subprocess.run([*command, *arguments], cwd=tmp_path, capture_output=True, text=True)

    dataset, truth = service.dataset("pair"), pair[1]
    defined = ["--unit", "mm", "--scale", "0.5", "--centre", "eye", "--heading", "tail_fork,snout"]
    ran = run(
        *defined, "--zone", "top=0,0,480,150", "--bout", "swimming=speed>20", "--shortest", "0.2", "--json"
    )
    ada, bo = json.loads(ran.stdout)["summary"]
    eye = truth[:, 0, next(iter(pair[0])).objects[1].names.index("eye")]
    assert ada["distance"] == pytest.approx(np.linalg.norm(np.diff(eye, axis=0), axis=1).sum() / 2, 0.05)
    assert (ada["individual"], ada["unit"], ada["gaps"], ada["leaps"]) == ("ada", "mm", 0, 1)
    assert (ada["top_seconds"], bo["top_seconds"], ada["top_unknown_seconds"]) == (0.8, 0.8, 0)
    assert "leaps" in ran.stderr
    swims = [row for row in rows_of(dataset.behaviour(), "bouts") if row["behaviour"] == "swimming"]
    assert [(row["individual"], row["first_frame"], row["cut"]) for row in swims] == [("ada", "0", "1")]

    # Another unit converts the figures and the threshold, and a landmark is followed through a rename.
    assert run("--unit", "cm", "-o", "paths.svg").returncode == 0
    assert "=bo" in [text.text for text in ElementTree.parse(tmp_path / "paths.svg").iter()]
    landmarks = dataset.summary()["landmarks"]
    dataset.set_landmarks([name.replace("eye", "pupil") for name in landmarks], {"eye": "pupil"})
    (now, _) = rows_of(dataset.behaviour(), "summary")
    assert (now["unit"], float(now["distance"])) == ("cm", pytest.approx(ada["distance"] / 10))
    assert float(now["swimming_seconds"]) == ada["swimming_seconds"]
    assert len(rows_of(dataset.behaviour(), "frames")) == 2 * FRAMES
    (apart,) = dataset.behaviour().distances
    assert apart["mean_distance"] == pytest.approx(float(now["mean_nearest"]))

    ran = run("--bout", "open=gape>3")
    assert (ran.returncode, "'gape'" in ran.stderr) == (2, True)
    ran = run("--centre", "pupil,snot", "--format", "distances")
    assert (ran.returncode, "'snot'" in ran.stderr) == (2, True)
    assert run().returncode == 0  # neither was kept
    assert run("--remove", "swimming").returncode == 0
    assert "swimming_seconds" not in dataset.behaviour().summary[0]


def test_a_video_without_animals_keeps_its_row_and_an_untracked_one_is_named(server, service, pair, tmp_path):
    tracks = service.model("pair").track(numbered_clip(tmp_path / "bars.mp4", 2), dataset="no-pair")
    service.dataset("no-pair").add(numbered_clip(tmp_path / "later.mp4", 3))
    reply = server.client.get("/v1/datasets/no-pair/behaviour").json()
    assert reply["summary"] == [{"video": "bars.mp4", "video_seconds": 0.08, "seen_seconds": 0}]
    assert reply["warnings"] == ["later.mp4 has not been tracked."]
    assert [rows_of(tracks.behaviour(), table) for table in ("bouts", "distances", "frames")] == [[]] * 3
    assert (tracks.identities()["tracks"], tracks.frames_to_mark()[0]["reason"]) == ([], "unsure")
