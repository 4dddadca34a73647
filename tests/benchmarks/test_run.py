"""The one command: a failure stops nothing else, a run resumes, and no table outlives its work folder."""

import hashlib
import json

import pytest

pytest.importorskip("dlib", reason="the benchmarks extra is not installed")

from benchmarks.__main__ import main
from benchmarks.tasks import write_whole
from store.models.file import Description


def described_only():
    description = Description(
        kind="landmarks", features="network", landmarks=[], data_digest="", options={}, report={}
    )
    content = f"landmarkd model 3\n{description.model_dump_json()}\n".encode()
    return content + hashlib.sha256(content).hexdigest().encode()


def test_a_run_survives_a_failure_and_resumes(tmp_path, capsys):
    for name in ("gauges", "salmon"):
        (tmp_path / "data" / name).mkdir(parents=True)
        (tmp_path / "data" / name / "train.csv").write_text("image\n")
    (tmp_path / "data/salmon/test.csv").touch()
    models = tmp_path / "work/models"
    write_whole(models / "gauges.landmarkd", b"not a model")
    write_whole(models / "salmon.landmarkd", described_only())
    write_whole(models / "salmon.seconds", b"240")
    words = [str(tmp_path / "data"), "--work", str(tmp_path / "work"), "--out", str(tmp_path), "--only"]

    with pytest.raises(SystemExit, match=r"Failed.*: models: gauges$"):
        main([*words, "models"])
    assert "| salmon | network | 240 |" in (tmp_path / "docs/benchmarks/speed.md").read_text()
    assert "models: salmon took" in capsys.readouterr().out

    (result := tmp_path / "work/figures/accuracy/salmon.json").parent.mkdir()
    shares = dict.fromkeys(("found", "right", "rejected", "object_gap", "landmark_gap"), 0.5)
    errors = {"error": 6.7, "reported": 3.0, "posed": 6.7, "another_day": 13.4}
    result.write_text(json.dumps({"features": "network", **errors, **shares}))
    main([*words, "models", "accuracy", "--sets", "salmon"])
    assert capsys.readouterr().out == ""
    page = (tmp_path / "docs/benchmarks/accuracy.md").read_text()
    assert "| salmon | network | 6.70 | 3.00 |  |  | 3.35 | 2.00 |" in page
    assert "| salmon | network | 1.00 | 2.00 |" in page
    assert "**field sets**" not in page  # five of the six are missing
    for name in ("README.md", "docs/benchmarks/speed.md"):
        assert "-->\nNot measured.\n<!-- end -->" in (tmp_path / name).read_text()
    assert not (tmp_path / "docs/benchmarks/cameras.md").exists()
