"""What any release has stored opens whole, and answers as it did."""

import json
import shutil
from importlib.metadata import version

import pytest

from tests.releases.record import FOLDER, ask


def assert_holds(actual, expected, place):
    """Fields may be added, and numbers may differ by the rounding of another processor."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(actual[key], value, f"{place} {key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), place
        for index, value in enumerate(expected):
            assert_holds(actual[index], value, f"{place} {index}")
    else:
        assert actual == (pytest.approx(expected, abs=0.05) if isinstance(expected, float) else expected), (
            place
        )


def test_this_release_is_recorded():
    assert (FOLDER / f"{version('landmarkd')}.zip").exists(), "Run python -m tests.releases.record"


@pytest.mark.parametrize("archive", sorted(FOLDER.glob("*.zip")), ids=lambda path: path.stem)
def test_a_stored_data_folder_gives_the_same_replies(archive, start_server, tmp_path):
    shutil.unpack_archive(archive, tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())
    service = start_server(data_dir=tmp_path / "data")
    job = service.wait_for_job(expected["waiting_job"])
    assert job["status"] == "succeeded"
    service.client.delete(f"/v1/models/{job['model']}@1").raise_for_status()
    for call, reply in expected["replies"].items():
        assert_holds(ask(service, tmp_path, call), reply, call)
