"""Calibrating and triangulating through the client and the command line, with a real worker."""

import csv
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

import landmarkd
from app.cli.main import create_cli
from benchmarks.cameras.planted import board_poses, photograph, ring, sight, spoil, wander
from models.cameras.boards import Board
from store.formats.anipose import Calibration, write_calibration

SESSION = Path(__file__).parents[3] / "shared/videos/four-cameras"
RIG, TRUTH, NAMES = ring(), wander(90, animals=2, landmarks=4), ["nose", "left ear", "=hip", "tail"]
SEEN = spoil(sight(RIG, TRUTH, 0.5))
SEEN[1] = SEEN[1][:, ::-1]


def write_tracks(path, view, names=NAMES, first=0):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["frame", "time", "track", *(f"{name}_{axis}" for name in names for axis in "xy")])
        for frame, animals in enumerate(view, first):
            writer.writerows(
                [frame, frame / 25, track, *each[:, :2].ravel()] for track, each in enumerate(animals, 1)
            )
    return path


def rows_of(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


@pytest.fixture
def service(server):
    with landmarkd.connect(server.url, progress=False) as connected:
        yield connected


@pytest.fixture
def run(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    where = {"LANDMARKD_URL": server.url}
    return lambda *words: CliRunner().invoke(create_cli(), list(map(str, words)), env=where)


@pytest.fixture
def views(tmp_path):
    (tmp_path / "calibration.toml").write_bytes(write_calibration(Calibration(RIG, "mm")))
    return {
        camera.name: write_tracks(tmp_path / f"{camera.name}.csv", view)
        for camera, view in zip(RIG, SEEN, strict=True)
    }


def given(views):
    return [f"{camera}={path}" for camera, path in views.items()]


def test_the_command_writes_points_measurements_and_aniposes_files(run, views, tmp_path):
    outcome = run("triangulate", "calibration.toml", *given(views), "-o", "points.csv")
    assert outcome.exit_code == 0 and "Warning" not in outcome.output, outcome.output
    rows = rows_of(tmp_path / "points.csv")
    assert list(rows[0])[:7] == ["frame", "time", "track", "nose_x", "nose_y", "nose_z", "nose_error"]
    assert [rows[3][key] for key in ("frame", "time", "track", "unit")] == ["1", "0.04", "2", "mm"]
    hips = np.array([[row[f"'=hip_{axis}"] for axis in "xyz"] for row in rows], float)
    assert np.abs(hips - TRUTH[:, :, 2].reshape(-1, 3)).max() < 2

    run(
        "triangulate",
        "calibration.toml",
        *given(views),
        "-o",
        "sizes.csv",
        "--distance",
        "body=nose,tail",
        "--limb",
        "nose,tail",
    )
    lengths = np.array([row["body"] for row in rows_of(tmp_path / "sizes.csv")], float).reshape(-1, 2)
    assert np.abs(lengths - np.linalg.norm(TRUTH[0, :, 0] - TRUTH[0, :, 3], axis=1)).max() < 0.15

    run("triangulate", "calibration.toml", *given(views), "-o", "anipose.csv", "--format", "anipose")
    second = rows_of(tmp_path / "anipose-2.csv")
    assert [row["tail_z"] for row in second] == [row["tail_z"] for row in rows[1::2]]
    assert {row["tail_ncams"] for row in second} == {"3", "4"} and second[-1]["fnum"] == "89"


def test_movement_loads_aniposes_csv(service, views, tmp_path):
    load_poses = pytest.importorskip("movement.io.load_poses", reason="movement is not installed")
    points = service.triangulate(tmp_path / "calibration.toml", views)
    points.export(tmp_path / "anipose.csv", "anipose", track=1)
    position = load_poses.from_anipose_file(tmp_path / "anipose.csv", fps=25).position
    nose = position.isel({position.dims[3]: 0}).sel({position.dims[2]: "nose"})
    assert np.allclose(nose, points.array()[:, 0, 0], atol=1e-3)


def test_a_wrong_camera_and_a_late_video_are_named_and_the_points_are_right(run, views, tmp_path):
    wrong = [*RIG[:3], replace(RIG[0], name="right")]
    (tmp_path / "wrong.toml").write_bytes(write_calibration(Calibration(wrong)))
    clean = sight(RIG, TRUTH, 0.5)
    for camera, view in zip(RIG, clean, strict=True):
        write_tracks(views[camera.name], view, first=1003 if camera.name == "rear" else 1000)
    outcome = run("triangulate", "wrong.toml", *given(views), "-o", "points.csv")
    assert outcome.exit_code == 3
    assert "The camera right disagrees" in outcome.output and "rear is 3 frames out of step" in outcome.output
    rows = rows_of(tmp_path / "points.csv")
    assert (rows[0]["frame"], len(rows)) == ("1000", 180)
    assert np.abs(np.array([row["nose_z"] for row in rows], float) - TRUTH[:, :, 0, 2].ravel()).max() < 2.5


def test_bad_input_is_told_by_its_cause_and_writes_nothing(run, views, tmp_path):
    write_tracks(tmp_path / "other.csv", SEEN[1], ["nose", "ear", "=hip", "tail"])
    (tmp_path / "twice.csv").write_text(views["left"].read_text() * 2)
    (tmp_path / "notes.txt").write_text("no tracks here")
    for words, cause in (
        (["front=front.csv"], "One camera gives no depth"),
        (["front=front.csv", "roof=left.csv"], "no camera named 'roof'. It has front, left, rear, right"),
        (
            ["front=front.csv", "rear=rear.csv", "left=other.csv"],
            "left (other.csv) has other landmarks than front: it lacks left ear and has ear",
        ),
        (["front=front.csv", "left=twice.csv"], "twice.csv has one track twice in frame 0"),
        (["front=front.csv", "left=notes.txt"], "notes.txt: no tracks were found"),
        (["front=front.csv", "left.csv"], "names no camera"),
        (["front=rear.csv", "left=left.csv"], "The cameras do not agree"),
    ):
        outcome = run("triangulate", "calibration.toml", *words, "-o", "points.csv")
        assert outcome.exit_code in (1, 2) and cause in outcome.output, outcome.output
    assert not (tmp_path / "points.csv").exists()


def test_photos_are_paired_by_name_whatever_their_format(service, views, tmp_path):
    truth = TRUTH[::10, 0]
    front, left = sight(RIG[:2], truth, 0.2)[..., :2]
    header = "image," + ",".join(f"lm0{n}_{axis}" for n in range(1, 5) for axis in "xy")
    lines = [f"front/skull{n}_front.jpg," + ",".join(map(str, each.ravel())) for n, each in enumerate(front)]
    (tmp_path / "front.csv").write_text("\n".join([header, *lines[::-1]]))
    records = [
        "LM=4\n" + "".join(f"{x} {1023 - y}\n" for x, y in each) + f"IMAGE=skull{n}_left.png\n"
        for n, each in enumerate(left)
    ]
    (tmp_path / "left.tps").write_text("".join(records[1:]))
    points = service.triangulate(
        tmp_path / "calibration.toml", {"front": tmp_path / "front.csv", "left": tmp_path / "left.tps"}
    )
    assert np.isnan(points.array()[0]).all() and np.abs(points.array()[1:, 0] - truth[1:]).max() < 1.5
    points.export(tmp_path / "skulls.csv")
    assert rows_of(tmp_path / "skulls.csv")[2]["image"] == "front/skull2_front.jpg"


def test_the_worst_disagreement_comes_with_the_other_views_answer(service, views, tmp_path):
    seen = sight(RIG, TRUTH, 0.3)
    true = seen[2, 40, 1, 3, :2].copy()
    seen[2, 40, 1, 3, :2] += 60
    for camera, view in zip(RIG, seen, strict=True):
        write_tracks(views[camera.name], view)
    (found,) = service.triangulate(tmp_path / "calibration.toml", views).disagreements()
    assert (found["camera"], found["frame"], found["landmarks"]) == ("rear", 40, ["tail"])
    assert np.linalg.norm(found["objects"][1]["tail"] - true) < 1.5


def test_a_rig_is_calibrated_versioned_and_outlived_by_its_points(run, service, views, tmp_path):
    board, rig = Board(board_x=6, board_y=5, square_length=45), ring(2, (640, 512))
    (tmp_path / "board.toml").write_text("board_x = 6\nboard_y = 5\nsquare_length = 45")
    for camera in rig:
        (folder := tmp_path / "boards" / camera.name).mkdir(parents=True)
        for number, pose in enumerate(board_poses(board, 8)):
            cv2.imwrite(folder / f"{camera.name}-{number}.png", photograph(camera, board, pose))
    outcome = run(
        "calibrate",
        "boards",
        "--board",
        "board.toml",
        "--unit",
        "mm",
        "--rig",
        "pen",
        "-o",
        "made.toml",
        "--json",
    )
    report = json.loads(outcome.stdout)
    assert report["rig"] == "pen@1" and report["error"] < 0.2, outcome.output
    pair = {
        camera.name: write_tracks(views[camera.name], view)
        for camera, view in zip(rig, sight(rig, TRUTH, 0), strict=True)
    }
    points = service.triangulate("pen", pair)
    lengths = [np.linalg.norm(each[:, 0] - each[:, 1], axis=2) for each in (points.array(), TRUTH)]
    assert np.abs(lengths[0] / lengths[1] - 1).mean() < 0.005 and points.outcome["unit"] == "mm"

    assert service.import_rig(tmp_path / "calibration.toml", "pen").ref == "pen@2" == service.rig("pen").ref
    service.rig("pen@1").promote()
    assert run("rigs", "export", "pen", "-o", "again.toml").exit_code == 0
    assert (tmp_path / "again.toml").read_bytes() == (tmp_path / "made.toml").read_bytes()
    service.api.call("DELETE", "rigs", "pen", "aliases", "production")
    assert run("rigs", "delete", "pen@1").exit_code == 0
    assert np.isfinite(points.array(smooth=5)).all()

    (tmp_path / "board.toml").write_text("board_x = 9\nboard_y = 7\nsquare_length = 45")
    assert (
        "No board was found" in run("calibrate", "boards", "--board", "board.toml", "-o", "none.toml").output
    )
    shutil.rmtree(tmp_path / "boards/left")
    assert "only one camera" in run("calibrate", "boards", "--board", "board.toml", "-o", "none.toml").output


@pytest.mark.skipif(not SESSION.exists(), reason="the four-camera recording is not beside the project")
def test_a_published_calibration_agrees_with_its_peer_and_its_published_mistake_is_named(service):
    import h5py

    views = {path.parent.name: path for path in sorted(SESSION.glob("*/*.slp"))}
    points = service.triangulate(SESSION / "calibration.toml", views)
    with h5py.File(SESSION / "points3d.h5") as file:
        assert np.nanmedian(np.linalg.norm(points.array() - file["tracks"][:], axis=3)) < 4
    assert not points.outcome["warnings"]
    (fault,) = service.triangulate(SESSION / "calibration.wrong-side.toml", views).outcome["faults"]
    assert fault["camera"] == "side"
