"""Measures candidates on the benchmark's data sets, and fills docs/benchmarks/candidates.md."""

import argparse
import json
import pickle
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.candidates import experiments
from benchmarks.harness import DataSet, merge_results, model_path, read_set, use_one_core
from benchmarks.manual import fill_page
from models.landmarks.model import LandmarkModel
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks

FEATURES: dict[str, Any] = {
    **dict.fromkeys(["fly-wings", "imm-faces", "london-faces", "mouse-mirror"], "gradient"),
    **dict.fromkeys(["mouse-openfield", "mouse-reaching", "gauges"], "network"),
    "willow-motorbike": "dinov2",
}
SETS = {
    "faces": ["london-faces"],
    "motorbikes": ["willow-motorbike"],
    "mixtures": ["imm-faces", "mouse-mirror", "mouse-reaching"],
    "registration": ["imm-faces"],
    "models": list(FEATURES)[:-1],
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.candidates", description=__doc__)
    add = parser.add_argument
    add("data", type=Path)
    add("--sections", nargs="*", choices=SETS, default=list(SETS), help="none only rewrites the page")
    add("--sets", nargs="+", help="measure only these")
    add("--cache", type=Path, help="a folder of your own that keeps the trained models between runs")
    add("--out", type=Path, default=Path(__file__).parents[2], help="gets benchmarks/results/ and docs/")
    return parser.parse_args()


def trained(data: DataSet, rows: int | None, cache: Path) -> LandmarkModel:
    if not (path := model_path(cache, data, rows)).exists():
        options = LandmarkOptions(features=FEATURES[data.name])
        path.write_bytes(pickle.dumps(train_landmarks(data.train[:rows], data.names, options)[0]))
    return pickle.loads(path.read_bytes())


def table(rows: dict[str, dict[str, Any]]) -> str:
    def text(cell: Any) -> str:
        if isinstance(cell, list):
            return " / ".join(f"{value:.0f}" for value in cell)
        return f"{cell:.1f}" if isinstance(cell, float) else cell

    columns = list(max(rows.values(), key=len))
    lines = [["", *columns], ["---"] * (1 + len(columns))]
    lines += [[title, *(text(cells.get(column, "")) for column in columns)] for title, cells in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    arguments = parse_arguments()
    use_one_core()
    results = arguments.out / "benchmarks/results/candidates.json"
    with tempfile.TemporaryDirectory() as folder:
        cache = arguments.cache or Path(folder)
        for section in arguments.sections:
            for name in (name for name in SETS[section] if name in (arguments.sets or [name])):
                run = getattr(experiments, section)
                for title, cells in run(
                    read_set(arguments.data / name), lambda d, rows: trained(d, rows, cache)
                ):
                    print(section, title, cells, flush=True)
                    merge_results(results, [section, title], cells)
    tables = {section: table(rows) for section, rows in json.loads(results.read_text()).items()}
    fill_page("benchmarks/candidates.md", tables, arguments.out / "docs")


if __name__ == "__main__":
    main()
