"""The figures that the project aims for, beside those measured on the regular sets."""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import geometric_mean
from benchmarks.versus.tables import percent, table
from benchmarks.versus.trial import Figures

Row = tuple[str, str, str, bool]


def regular(results: Figures, section: str) -> Figures:
    return {name: f for name, f in results.get(section, {}).items() if name not in results["varied"]}


def targets(results: Figures) -> str:
    of = partial(regular, results)
    rows = [
        *_errors(of("accuracy"), of("learning")),
        *_times(of("speed")),
        *_sizes(of("size")),
        *_trust(of("trust")),
    ]
    return table("Measure, Result, Aim, Met", rows)


def _at_most(measure: str, value: float, aim: float) -> Row:
    return measure, f"{value:.2f}", f"at most {aim:g}", value <= aim


def _errors(accuracy: Figures, learning: Figures) -> Iterator[Row]:
    if accuracy:
        ratios = [f["plain"] / f["dlib"] for f in accuracy.values()]
        yield _at_most("Error over dlib's", geometric_mean(ratios), 0.6)
        worst = max(f["posed"] / f["plain"] for f in accuracy.values())
        yield _at_most("Posed error over plain, worst set", worst, 1.1)
    if ratios := [
        f["few"]["plain"] / accuracy[name]["dlib"] for name, f in learning.items() if name in accuracy
    ]:
        yield _at_most("Error with 5 images over dlib's with 20", geometric_mean(ratios), 1)
        worst = max(f["all"]["plain"] / f["usual"]["plain"] for f in learning.values())
        yield _at_most("Error with all images over that with 20, worst set", worst, 1)


def _times(speed: Figures) -> Iterator[Row]:
    for task, measure, aim in (
        ("plain", "Detection time", 0.5),
        ("posed", "Detection time, posed,", 1),
        ("empty", "Time without an object", 3),
        ("training", "Training time", 0.25),
    ):
        if ratios := [f[task]["ours"] / f[task]["dlib"] for f in speed.values()]:
            yield _at_most(f"{measure} over dlib's", geometric_mean(ratios), aim)
    if speed:
        fewest = min(speed.values(), key=lambda f: f["landmarks"])
        ratio = fewest["candidates"]["ours"] / fewest["candidates"]["dlib"]
        yield _at_most(f"Time for candidates of {fewest['landmarks']} landmarks over dlib's", ratio, 10)


def _sizes(size: Figures) -> Iterator[Row]:
    if runs := [run for f in size.values() for run in f["large"] + f["small"]]:
        yield _at_most("Peak memory of large training jobs, GB", max(r["megabytes"] for r in runs) / 1000, 2)


def _trust(trust: Figures) -> Iterator[Row]:
    if trust:
        rejected = [list(map(sum, zip(*f["rejected"].values(), strict=True))) for f in trust.values()]
        for measure, share in (
            ("True objects found, worst set", min(f["found"]["plain"] for f in trust.values())),
            ("Images without the object rejected, worst set", min(some / of for some, of in rejected)),
        ):
            yield measure, percent(share), "at least 98%", share >= 0.98
