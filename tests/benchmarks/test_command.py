"""The figures that the manual promises for wings, through the benchmark command."""

import json
import sys
from pathlib import Path

import pytest

DATA = Path(__file__).parents[3] / "shared/data"


@pytest.mark.skipif(
    not (DATA / "fly-wings").exists(), reason="the public data sets are not beside the project"
)
def test_wings_survive_a_cover(tmp_path, monkeypatch):
    pytest.importorskip("dlib", reason="the benchmarks extra is not installed")
    from benchmarks.__main__ import main

    sections = ["--sections", "cover"]
    monkeypatch.setattr(
        sys, "argv", ["", str(DATA), "--sets", "fly-wings", "--out", str(tmp_path), *sections]
    )
    main()
    results = json.loads((tmp_path / "benchmarks/results/landmarks.json").read_text())
    cover = results["cover"]["fly-wings"]
    assert cover["auto"]["error"] <= 2 * cover["uncovered"]["error"]
    assert "| fly-wings | " in (tmp_path / "docs/benchmarks/landmarks.md").read_text()
