"""Speed by the clock, as users meet it, beside another release, SLEAP and dlib. It wants a quiet machine."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import av

from benchmarks import sleap
from benchmarks.harness import TRAINING_ROWS, merge_results, read_set, take_turns
from benchmarks.load import MODEL, Client
from benchmarks.manual import fill_page
from benchmarks.rival import trained_dlib
from benchmarks.round_trip import grey
from benchmarks.service import LANDMARKD, Service
from benchmarks.service_figures import PROJECT, parser_for
from benchmarks.versus.tables import table
from runtime.settings import usable_cores
from store.models.file import SUFFIX, verify

Figures = dict[str, Any]
Releases = dict[str, tuple[Path, Path]]  # "ours" and "theirs": the code, and the model that it trained
REQUESTS = 60  # or the test images once, if those are more


@contextmanager
def running(code: Path) -> Iterator[None]:
    """What starts in here runs that checkout."""
    with patch.dict(os.environ, PYTHONPATH=str(code.resolve())):
        yield


def command(code: Path, folder: Path, *words: object) -> tuple[float, Figures]:
    """Its seconds from start to finish, and what it says."""
    with running(code):
        start = time.perf_counter()
        said = subprocess.check_output([*LANDMARKD, *map(str, words), "--json", "--data-dir", folder])
        return time.perf_counter() - start, json.loads(said)


def time_tracking(video: Path, releases: Releases, rounds: int, sleap_folder: Path | None) -> Figures:
    """The best of `rounds` turns. Importing the model has compiled what it needs."""
    figures: Figures = dict.fromkeys(releases, float("inf"))
    with tempfile.TemporaryDirectory() as scratch:
        for name, (code, model) in releases.items():
            command(code, Path(scratch, name), "models", "import", model, "--model", MODEL)
        for name in [*releases] * rounds:
            words = "detect", MODEL, video, "--output", Path(scratch, f"{name}.csv")
            seconds, said = command(releases[name][0], Path(scratch, name), *words)
            figures[name] = min(figures[name], seconds)
            if name == "ours":
                figures |= {key: said["videos"][0][key] for key in ("frames", "found", "tracks")}
    if sleap_folder:
        with av.open(video) as container:
            stream = container.streams.video[0]
            figures["sleap"] = sleap.frames_a_second(
                sleap_folder, stream.width, stream.height, figures["tracks"]
            )
    return figures


def time_requests(folder: Path, releases: Releases) -> Figures:
    """Mean milliseconds for one request at a time, on the set's test images, with `serve` as it comes."""
    data, calls = read_set(folder), {}
    images = [data.path_of(example).read_bytes() for example in data.test]
    features = verify(releases["ours"][1].read_bytes(), "The model").features
    if features == "gradient":
        rival = trained_dlib(data.train[:TRAINING_ROWS], "shallow")
        calls["dlib"] = lambda image: rival.detect(grey(image))
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as started:
        for name, (code, model) in releases.items():
            with running(code):
                service = started.enter_context(Service(Path(scratch, name), workers=0))
            service.import_model(MODEL, model.read_bytes())
            service.wait_until_idle()
            calls[name] = partial(_ask, Client(service))
        turns = images * max(1, REQUESTS // len(images))
        return {"features": features, **take_turns(calls, turns, time.perf_counter)}


def _ask(client: Client, image: bytes) -> None:
    if (status := client.detect(image).status) != 200:
        raise RuntimeError(f"A request was answered with {status}")


def tables(figures: Figures) -> dict[str, str]:
    def ratio(above: float | None, below: float | None) -> float | None:
        return above / below if above and below else None

    videos = [
        (
            name,
            *(f["tracks"], round(f["frames"] / f["ours"]), 1000 * f["ours"] / f["frames"] / f["tracks"]),
            *(ratio(f.get("theirs"), f["ours"]), ratio(f["frames"] / f["ours"], f.get("sleap"))),
        )
        for name, f in figures.get("videos", {}).items()
    ]
    requests = [
        (name, f["features"], f["ours"], ratio(f.get("theirs"), f["ours"]), ratio(f["ours"], f.get("dlib")))
        for name, f in figures.get("requests", {}).items()
    ]
    return {
        "machine": "Measured on {cores} cores, with a load average of {load:.1f} before the run.".format(
            **figures
        ),
        "videos": table(
            "Video, Objects, Frames a second, Milliseconds an object, Times as fast as before, As SLEAP",
            videos,
        ),
        "requests": table(
            "Set, Locator, Milliseconds, Times as fast as before, Share of dlib's time", requests
        ),
    }


def parse_arguments() -> argparse.Namespace:
    parser = parser_for(__doc__)
    add = parser.add_argument
    add("other", type=Path, help="a checkout of the other release")
    add("--ours", type=Path, required=True, help=f"holds NAME{SUFFIX} for each video's or set's folder NAME")
    add(
        "--theirs",
        type=Path,
        required=True,
        help="the same, trained by the other release; some may be absent",
    )
    add("--videos", type=Path, nargs="*", default=[])
    add("--sets", type=Path, nargs="*", default=[], help="folders with images/, train.csv and test.csv")
    add("--sleap", type=Path, help="a folder into which sleap-nn was installed")
    add("--rounds", type=int, default=1, help="of each video")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()

    def releases(name: str) -> Releases:
        ours, theirs = (folder / f"{name}{SUFFIX}" for folder in (arguments.ours, arguments.theirs))
        return {"ours": (PROJECT, ours)} | ({"theirs": (arguments.other, theirs)} if theirs.exists() else {})

    results = arguments.out / "benchmarks/results/speed.json"
    merge_results(results, ["cores"], usable_cores())
    merge_results(results, ["load"], os.getloadavg()[0])
    for video in arguments.videos:
        name = video.resolve().parent.name
        figures = time_tracking(video, releases(name), arguments.rounds, arguments.sleap)
        merge_results(results, ["videos", name], figures)
    for folder in arguments.sets:
        merge_results(results, ["requests", folder.name], time_requests(folder, releases(folder.name)))
    made = tables(json.loads(results.read_text()))
    fill_page("benchmarks/speed.md", made, arguments.out / "docs")
    print(*made.values(), sep="\n\n")


if __name__ == "__main__":
    main()
