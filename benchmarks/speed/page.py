"""The parts and tables of speed.md."""

import math

from benchmarks.accuracy.recorded import RESNET_BY_KIND
from benchmarks.manual import ratio, table, whole
from benchmarks.run import Figures, Part, Run, Stage
from benchmarks.speed.requests import requests
from benchmarks.speed.scaling import by_cores, by_workers
from benchmarks.speed.tracking import tracking
from benchmarks.speed.training import first_training, retraining, training_before

MOUSE, WINGS, CATS = "mouse-openfield", "fly-wings", "cat-faces"
QUICK = WINGS, "imm-faces", "london-faces"  # to train
PEAK = (
    70  # requests a second that cores must manage: a million a day, three times that at the peak, half idle
)


def parts(run: Run) -> dict[str, Part]:
    slowest_first = sorted(
        run.holding("train.csv"), key=lambda name: (name not in RESNET_BY_KIND["varied"], name in QUICK)
    )
    asked = run.among(MOUSE, CATS, *QUICK)
    loads = run.among(WINGS, f"{WINGS} at 24 megapixels", MOUSE, CATS)
    jobs = run.among(f"{WINGS} batch", f"{WINGS} batch on remote workers", f"{MOUSE} video")
    return {
        "models": Part(first_training, slowest_first, Stage.TRAINING),
        "before": Part(training_before, asked, Stage.TRAINING, by_default=bool(run.before)),
        "retraining": Part(retraining, run.among(MOUSE)),
        "tracking": Part(tracking, run.among(MOUSE, "fly-pair", "bees"), Stage.TIMING),
        "requests": Part(requests, asked, Stage.TIMING),
        "workers": Part(by_workers, jobs, Stage.TIMING),
        "cores": Part(by_cores, loads, Stage.TIMING),
    }


def tables(results: Figures) -> dict[str, str]:
    videos = [
        (
            *(name, f"{f['objects']:.1f}", whole(f["rate"]), ratio(1000 / f["rate"], f["objects"])),
            *(ratio(f["rate"], f.get(rival)) for rival in ("sleap", "before")),
        )
        for name, f in results["tracking"].items()
    ]
    asked = [
        (
            *(name, f["features"], f["ours"], f.get("in_process"), f.get("dlib")),
            *(ratio(f["ours"], f.get("dlib")), ratio(f.get("before"), f["ours"])),
        )
        for name, f in results["requests"].items()
    ]
    loads = [(*_doubled(name, f), math.ceil(PEAK / f["rates"][0])) for name, f in results["cores"].items()]
    return {
        "videos": table(
            "Video | Objects | Frames a second | Milliseconds an object | Times as fast as SLEAP | "
            "As the last release",
            videos,
        ),
        "requests": table(
            "Set | Locator | Over HTTP (ms) | In process (ms) | dlib (ms) | HTTP over dlib | "
            "Times as fast as the last release",
            asked,
        ),
        "cores": table("Requests | Locator | One core | Two | Ratio | Cores for a million a day", loads),
        "workers": table(
            "Job | Locator | One worker | Two | Ratio",
            [_doubled(*each) for each in results["workers"].items()],
        ),
        **_training(results),
    }


def _doubled(name: str, figures: Figures) -> tuple[object, ...]:
    one, two = figures["rates"]
    return name, figures["features"], whole(one), whole(two), ratio(two, one)


def _training(results: Figures) -> dict[str, str]:
    first, before = ({n: f["seconds"] for n, f in results[part].items()} for part in ("models", "before"))
    sets = [
        (name, f["features"], whole(first[name]), ratio(before.get(name), first[name]))
        for name, f in sorted(results["models"].items())
    ]
    again = [
        (name, whole(f["seconds"]), ratio(f["seconds"], first.get(name)), *f["errors"])
        for name, f in results["retraining"].items()
    ]
    return {
        "training": table("Set | Locator | CPU seconds | Times as fast as the last release", sets),
        "retraining": table("Set | CPU seconds | Over the first training's | Error before | After", again),
    }
