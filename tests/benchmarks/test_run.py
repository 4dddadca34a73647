"""The one command: a failure stops nothing else, a run resumes, and no table outlives its work folder."""

import json

import pytest

pytest.importorskip("dlib", reason="the benchmarks extra is not installed")

from benchmarks.__main__ import main


def test_a_run_survives_a_failure_and_resumes(tmp_path, capsys):
    (tmp_path / "data/salmon").mkdir(parents=True)
    (tmp_path / "data/salmon/test.csv").touch()  # and it has no model
    words = [str(tmp_path / "data"), "--work", str(tmp_path / "work"), "--out", str(tmp_path), "--only"]

    with pytest.raises(SystemExit, match=r"Failed.*: accuracy: salmon$"):
        main([*words, "accuracy", "rulers"])
    assert "| With numbers | " in (tmp_path / "docs/benchmarks/shapes.md").read_text()
    assert "rulers: Ticks only took" in capsys.readouterr().out

    (result := tmp_path / "work/figures/accuracy/salmon.json").parent.mkdir()
    shares = dict.fromkeys(("found", "right", "rejected", "object_gap", "landmark_gap"), 0.5)
    errors = {"error": 6.7, "reported": 3.0, "posed": 6.7, "another_day": 13.4}
    result.write_text(json.dumps({"features": "network", **errors, **shares}))
    main([*words, "accuracy", "rulers"])
    assert capsys.readouterr().out == ""
    page = (tmp_path / "docs/benchmarks/accuracy.md").read_text()
    assert "| salmon | network | 6.70 | 3.00 |  |  | 3.35 | 2.00 |" in page
    assert "| salmon | network | 1.00 | 2.00 |" in page
    assert "**field sets**" not in page  # five of the six are missing
    for name in ("README.md", "docs/benchmarks/speed.md"):
        assert "-->\nNot measured.\n<!-- end -->" in (tmp_path / name).read_text()
    assert not (tmp_path / "docs/benchmarks/cameras.md").exists()
