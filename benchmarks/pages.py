"""From a run's results to the manual's pages and the README."""

import json
import platform
import re
import tomllib
import traceback
from importlib import import_module
from pathlib import Path

from benchmarks.headline import headline
from benchmarks.manual import fill_page
from benchmarks.run import PROJECT, Figures, Run
from runtime.settings import usable_cores

# Each has `parts(run)`, and `tables(results)`, which takes the figures by part and then by subject.
PAGES = {
    name: import_module(f"benchmarks.{name}.page")
    for name in ("speed", "video", "accuracy", "papers", "shapes", "cameras")
}
# The others show one set of models together. These need no model, so a run that skips them leaves them.
STANDALONE = ("shapes", "cameras")


def publish(run: Run, out: Path) -> list[str]:
    """Write every page from the work folder alone. Gives the pages that could not be written."""
    results, failed = {name: _results(run, name) for name in PAGES}, []
    own = [name for name in PAGES if any(results[name].values()) or name not in STANDALONE]
    if not any(any(results[name].values()) for name in PAGES if name not in STANDALONE):
        own = [name for name in own if name in STANDALONE]
    for name in own:
        try:
            _write_page(name, results[name], out)
        except Exception:
            traceback.print_exc()
            failed.append(f"the page {name}")
    if "accuracy" in own and not failed:
        fill_page("README.md", {"headline": headline(results)}, out)
    return failed


def _results(run: Run, page: str) -> Figures:
    return {
        name: {
            subject: json.loads(file.read_text())
            for subject in part.subjects
            if (file := run.result_file(name, subject)).exists()
        }
        for name, part in PAGES[page].parts(run).items()
    }


def _write_page(name: str, results: Figures, out: Path) -> None:
    (record := out / f"benchmarks/results/{name}.json").parent.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(results, indent=1) + "\n")
    fill_page(f"docs/benchmarks/{name}.md", PAGES[name].tables(results) | {"machine": _machine()}, out)


def _machine() -> str:
    release = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["version"]
    (processor, *_) = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()) or ["unnamed"]
    return f"Measured with release {release} on {usable_cores()} cores ({processor}, {platform.machine()})."
