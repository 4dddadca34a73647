"""The parts and tables of speed.md."""

import math

from benchmarks.accuracy.recorded import RESNET_BY_KIND
from benchmarks.harness import geometric_mean
from benchmarks.manual import ratio, table, whole
from benchmarks.run import Figures, Part, Run, Stage
from benchmarks.speed.requests import requests
from benchmarks.speed.scaling import by_cores, by_workers
from benchmarks.speed.tracking import tracking
from benchmarks.speed.training import error_over_before, first_training, retraining, training_before

MOUSE, WINGS, BIKES = "mouse-openfield", "fly-wings", "willow-motorbike"
QUICK = WINGS, "imm-faces", "london-faces"  # to train
PEAK = (
    70  # requests a second that cores must manage: a million a day, three times that at the peak, half idle
)


def parts(run: Run) -> dict[str, Part]:
    slowest_first = sorted(
        run.holding("train.csv"), key=lambda name: (name not in RESNET_BY_KIND["varied"], name in QUICK)
    )
    scored = [name for name in slowest_first if name in run.holding("test.csv")]
    loads = run.among(WINGS, f"{WINGS} at 24 megapixels", MOUSE, BIKES)
    jobs = run.among(f"{WINGS} batch", f"{WINGS} batch on remote workers", f"{MOUSE} video")
    return {
        "models": Part(first_training, slowest_first, Stage.TRAINING),
        "before": Part(training_before, scored, Stage.TRAINING, by_default=bool(run.before)),
        "error-before": Part(error_over_before, scored, by_default=bool(run.before)),
        "retraining": Part(retraining, run.among(MOUSE)),
        "tracking": Part(tracking, run.among(MOUSE, "fly-pair", "bees"), Stage.TIMING),
        "requests": Part(requests, run.among(MOUSE, "horses", BIKES, *QUICK), Stage.TIMING),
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
    first = {name: f["seconds"] for name, f in results["models"].items()}
    ratios = {
        name: (results["before"][name]["seconds"] / first[name], f["ratio"])
        for name, f in results["error-before"].items()
    }
    sets = [
        (name, f["features"], whole(first[name]), *ratios.get(name, (None, None)))
        for name, f in sorted(results["models"].items())
    ]
    for kind, names in (("field", RESNET_BY_KIND["field"]), ("all", ratios)):
        if names and names.keys() <= ratios.keys():
            means = (geometric_mean(column) for column in zip(*map(ratios.get, names), strict=True))
            sets.append((f"**{kind} sets**", None, None, *(f"**{mean:.2f}**" for mean in means)))
    again = [
        (name, whole(f["seconds"]), ratio(f["seconds"], first.get(name)), *f["errors"])
        for name, f in results["retraining"].items()
    ]
    return {
        "training": table(
            "Set | Locator | CPU seconds | Times as fast as the last release | Error over the last release's",
            sets,
        ),
        "retraining": table("Set | CPU seconds | Over the first training's | Error before | After", again),
    }
