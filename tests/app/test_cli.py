"""The `landmarkd` command, run as a process."""

import csv
import json
import os
import signal
import socket
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from app.demo.fish import NAMES, draw_fish
from app.demo.samples import fish_files
from benchmarks.service import edition, wait_until

LANDMARKD = Path(sys.executable).with_name("landmarkd")


@pytest.fixture
def start(tmp_path):
    own = {name: value for name, value in os.environ.items() if not name.startswith("LANDMARKD_")}
    environment = own | {
        "LANDMARKD_DATA_DIR": str(tmp_path / "home"),
        "XDG_STATE_HOME": str(tmp_path / "state"),
    }
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return lambda line: subprocess.Popen([LANDMARKD, *line.split()], cwd=tmp_path, env=environment, **pipes)


@pytest.fixture
def landmarkd(start):
    """Returns the standard output and error."""

    def run(line, exit_code=0):
        process = start(line)
        output, errors = process.communicate(timeout=600)
        assert process.returncode == exit_code, errors
        assert "Traceback" not in errors
        return output, errors

    return run


def write(folder, files):
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)


def y_up(seed):
    drawing = draw_fish(seed)
    return drawing.points * (1, -1) + (0, len(drawing.image) - 1)


def assert_tps_marks(path, seeds):
    pairs = [line.split() for line in path.read_text().splitlines() if "=" not in line]
    found = np.array(pairs, float).reshape(-1, len(NAMES), 2)[: len(seeds)]
    assert np.linalg.norm(found - [y_up(seed) for seed in seeds], axis=2).mean() < 8


@pytest.fixture
def photos(tmp_path):
    """Two fish, a damaged file, a note, and a TPS file that gives each fish its scale."""
    files = fish_files([50, 51], marked=False)
    tps = b"LM=0\nIMAGE=fish-050.jpg\nID=A1\nSCALE=0.25\nLM=0\nIMAGE=fish-051.jpg\nSCALE=0.5\n"
    others = {"scale.tps": tps, "notes.txt": b"<b>2024"}
    write(tmp_path / "photos", files | others | {"torn.jpg": files["fish-050.jpg"][:999]})


def assert_photos_were_done(tmp_path, errors):
    assert_tps_marks(tmp_path / "results.tps", [50, 51])
    text = (tmp_path / "results.tps").read_text()
    first, _, torn = (set(record.splitlines()) for record in text.split("LM=")[1:])
    assert {"IMAGE=fish-050.jpg", "ID=A1", "SCALE=0.25"} <= first
    assert {"-1 -1", "IMAGE=torn.jpg", "ID=torn"} <= torn
    assert "torn.jpg" in errors and "notes.txt" in errors
    assert sorted(path.name for path in (tmp_path / "checked").glob("[!.]*")) == [
        "fish-050.png",
        "fish-051.png",
    ]
    with Image.open(tmp_path / "checked/fish-050.png") as overlay:
        assert overlay.size == draw_fish(50).image.shape[1::-1]


def test_the_two_commands_need_no_server(landmarkd, tmp_path, photos):
    records = (
        f"LM={len(NAMES)}\r\n"
        + "".join(f"{x} {y}\r\n" for x, y in y_up(seed))
        + f"IMAGE=C:\\fish-{seed:03}.JPG\r\n"
        for seed in range(8)
    )
    write(tmp_path / "marked", fish_files(range(8), marked=False) | {"fish.TPS": "".join(records).encode()})
    assert "Trained fish@1 on 8 images" in landmarkd("train marked/ --model fish --features gradient")[0]
    output, errors = landmarkd("detect fish photos/ -o results.tps --overlays checked/", exit_code=3)
    assert "in 2 of 3 images; 1 could not be read" in output and "(0.00)" not in output
    assert_photos_were_done(tmp_path, errors)
    assert list((tmp_path / "home/datasets").glob("temporary*")) == []


def test_keys(landmarkd, start_server, fish_model_file, tmp_path, photos):
    url = start_server(api_key="full-key", detect_key="detect-key", workers=0).url
    (tmp_path / "fish.landmarkd").write_bytes(fish_model_file)
    refused, _ = landmarkd(f"train photos -m fish --url {url} --json", exit_code=2)
    assert "key" in json.loads(refused)["error"]["detail"]
    landmarkd(f"models import fish.landmarkd -m fish --url {url} --key full-key")
    line = f"detect fish photos -o results.tps --overlays checked --url {url} --key detect-key"
    assert "needs the full key" in landmarkd(line, exit_code=2)[1]


def test_models_jobs_and_evaluation_against_a_server(
    landmarkd, server, fish_model, fish_model_file, tmp_path
):
    def ask(line):
        return json.loads(landmarkd(f"{line} --url {server.url} --json")[0])

    write(tmp_path / "marked", fish_files([50, 51]))
    assert ask(f"evaluate {fish_model} marked --dataset cli-test")["report"]["error"]["pixels"] < 8
    (tmp_path / "marked/unmarked.tps").write_text("LM=0\nIMAGE=fish-050.jpg")
    batch = ask(f"detect {fish_model} marked --dataset cli-test")
    assert server.client.get("/v1/datasets/cli-test").json()["annotated"] == 2
    assert [item["image"] for item in batch["items"]] == ["marked/fish-050.jpg", "marked/fish-051.jpg"]
    assert batch["job"] in landmarkd(f"jobs list --url {server.url}")[0]
    ask(f"jobs export {batch['job']} -o again.tps")
    assert_tps_marks(tmp_path / "again.tps", [50, 51])
    assert (tmp_path / ask(f"models export {fish_model}@1")["output"]).read_bytes() == fish_model_file
    assert fish_model in landmarkd(f"models list --url {server.url}")[0]


def test_overlays_among_the_photos_are_not_taken_for_specimens(landmarkd, server, fish_model, tmp_path):
    write(tmp_path / "photos", fish_files([50], marked=False))
    line = f"detect {fish_model} photos --url {server.url} --json"
    (tmp_path / "photos/checked").mkdir()
    landmarkd(f"{line} --overlays photos/checked")
    assert (tmp_path / "photos/checked/fish-050.png").exists()
    assert json.loads(landmarkd(line)[0])["images"] == 1


def test_no_output_replaces_a_file_of_the_user(landmarkd, server, fish_model, tmp_path):
    write(tmp_path / "photos", {"hand.tps": b"LM=0\nIMAGE=a.png\n"})
    Image.fromarray(draw_fish(50).image).save(tmp_path / "photos/a.png")
    write(tmp_path / "originals", {"a.png": (tmp_path / "photos/a.png").read_bytes()})
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    line = f"detect {fish_model} photos --url {server.url}"
    for output in ("-o photos/hand.tps", "--overlays originals"):
        assert "--force" in landmarkd(f"{line} {output}", exit_code=2)[1]
    assert before == {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    landmarkd(f"{line} -o photos/hand.tps --force")
    landmarkd(f"{line} -o photos/hand.tps")
    assert_tps_marks(tmp_path / "photos/hand.tps", [50])


def test_overwritten_labels_and_a_deleted_set_come_back(landmarkd, server, tmp_path):
    def ask(line):
        return json.loads(landmarkd(f"datasets {line} --url {server.url} --json")[0])

    address, by_hand = "/v1/datasets/cli-undo/labels?image=marked/fish-050.jpg", [[[7, 9]] * len(NAMES)]
    server.upload("cli-undo", {f"marked/{name}": content for name, content in fish_files([50]).items()})
    server.client.put(address, json={"objects": by_hand}).raise_for_status()
    write(tmp_path / "marked", fish_files([50]))
    change = ask("add cli-undo marked --overwrite")["change"]
    assert server.client.get(address).json()["objects"] != by_hand
    server.client.delete("/v1/datasets/cli-undo")
    ask("restore cli-undo")
    ask(f"undo cli-undo {change}")
    assert server.client.get(address).json()["objects"] == by_hand


def test_a_box_trains_a_context(landmarkd, server, tmp_path):
    write(tmp_path / "fish", fish_files(range(4), marked=False))
    x, y = draw_fish(0).points[NAMES.index("eye")] - 20
    line = (
        f"train fish -m cli-eye --root fish/fish-000.jpg:{x},{y},40,40 --features gradient --url {server.url}"
    )
    assert "Trained cli-eye@1" in landmarkd(line)[0]
    assert server.client.get("/v1/models/cli-eye").json()["landmarks"] == ["root"]


def test_a_refusal_names_its_cause_and_spares_an_earlier_result(landmarkd, server, tmp_path, photos):
    (tmp_path / "results.tps").write_text("earlier")
    assert "nothing" in landmarkd(f"detect nothing photos -o results.tps --url {server.url}", exit_code=2)[1]
    assert (tmp_path / "results.tps").read_text() == "earlier"
    assert "photos/torn.jpg is damaged" in landmarkd(f"train photos -m m --url {server.url}", exit_code=2)[1]
    assert "--format" in landmarkd("detect fish photos -o results.xlsx", exit_code=2)[1]
    assert "new folder" in landmarkd("detect fish photos --overlays photos", exit_code=2)[1]


def test_the_release_is_told(landmarkd):
    assert landmarkd("--version")[0] == f"landmarkd {version('landmarkd')}\n"


def test_a_server_that_does_not_answer(landmarkd):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "does not answer" in landmarkd(f"models list --url 127.0.0.1:{deaf.getsockname()[1]}", 4)[1]


def test_being_stopped_cancels_the_job_and_leaves_no_data_set(start, tmp_path):
    write(tmp_path / "marked", fish_files(range(8)))
    process = start("train marked -m fish")
    (record,) = wait_until(lambda: list(tmp_path.glob("home/jobs/records/*/job.json")))
    wait_until(lambda: json.loads(record.read_text())["status"] != "queued")
    process.send_signal(signal.SIGTERM)
    process.communicate(timeout=60)
    assert (process.returncode, json.loads(record.read_text())["status"]) == (130, "cancelled")
    assert list((tmp_path / "home/datasets").glob("temporary*")) == []


def test_a_photo_without_the_object_is_named_without_a_confidence(landmarkd, server, fish_model, tmp_path):
    write(tmp_path / "photos", fish_files([50], marked=False))
    Image.new("L", (300, 200), 128).save(tmp_path / "photos/blank.png")
    output, _ = landmarkd(f"detect {fish_model} photos -o results.csv --url {server.url}")
    assert "Nothing was sure enough in photos/blank.png" in output and "blank.png (" not in output


def test_a_tps_file_gives_millimetres_whatever_its_landmarks(landmarkd, server, fish_model, tmp_path):
    scale = b"LM=2\n1 1\n90 1\nIMAGE=fish-050.jpg\nSCALE=0.25\n"
    write(tmp_path / "photos", fish_files([50], marked=False) | {"ruler.tps": scale})
    line = f"detect {fish_model} photos --format measurements --url {server.url}"
    assert "--distance" in landmarkd(line, exit_code=2)[1]
    output, _ = landmarkd(f"{line} --unit mm --distance length={NAMES[0]},{NAMES[5]}")
    (row,) = csv.DictReader(output.splitlines())
    length = 0.25 * np.linalg.norm(np.subtract(*draw_fish(50).points[[0, 5]]))
    assert (float(row["length"]), row["unit"]) == (pytest.approx(length, rel=0.05), "mm")


def test_importing_an_older_version_again_says_how_to_go_back(landmarkd, server, fish_model_file, tmp_path):
    (tmp_path / "old.landmarkd").write_bytes(fish_model_file)
    line = f"models import old.landmarkd -m again --url {server.url}"
    assert "promote" not in landmarkd(line)[1]
    server.import_model("again", edition(fish_model_file, 2))
    assert "models promote again@1" in landmarkd(line)[1]


def test_a_promotion_can_be_taken_off(landmarkd, server, fish_model_file):
    server.import_model("staged", fish_model_file)
    server.client.put("/v1/models/staged/aliases/staging", json={"version": 1}).raise_for_status()
    landmarkd(f"models demote staged --alias staging --url {server.url}")
    assert server.client.get("/v1/models/staged").json()["aliases"] == {}
