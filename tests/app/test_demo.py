import re
import shlex

import pytest

from app.demo.setup import CONTEXT_MODEL, LANDMARK_MODEL, MARKED, UNMARKED
from benchmarks.service import wait_until


def invitations(service, count):
    """The curl lines in the log, once there are `count`."""

    def printed():
        log = service.log.read_text()
        assert "The demo was not set up" not in log, log
        lines = re.findall(r"^  (curl .*)\n", log, re.MULTILINE)
        return lines if len(lines) == count else None

    return wait_until(printed)


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    """The working folder, with packages named as ours are."""
    for package in ("app", "worker", "store", "models"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_demo_trains_once_and_its_curl_line_works(start_server, users_folder):
    service = start_server(demo=1, data_dir=users_folder / "my data")
    _, _, sample, address = shlex.split(*invitations(service, 1))
    image = (users_folder / sample.removeprefix("@")).read_bytes()
    (fish,) = service.client.post(address, content=image).json()["objects"]

    (job,) = service.client.get("/v1/jobs", params={"model": CONTEXT_MODEL}).json()
    assert service.wait_for_job(job["id"])["status"] == "succeeded"
    (tail,) = service.client.post(f"/v1/models/{CONTEXT_MODEL}/detect", content=image).json()["objects"]
    (fork,) = (each for each in fish["landmarks"] if each["name"] == "tail_fork")
    assert [tail["box"]["cx"], tail["box"]["cy"]] == pytest.approx([fork["x"], fork["y"]], abs=25)

    service.client.delete(f"/v1/datasets/{MARKED}/image?image=fish-001.jpg").raise_for_status()
    service.stop()
    invitations(service.start(), 2)
    assert service.client.get(f"/v1/models/{LANDMARK_MODEL}").json()["versions"] == [1]
    assert service.client.get(f"/v1/datasets/{MARKED}").json()["images"] == 19
    assert [job["kind"] for job in service.client.get(f"/v1/jobs?dataset={UNMARKED}").json()] == ["detect"]
