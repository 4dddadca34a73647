"""Tracking through video. `speed` and `workers` need a quiet machine with two cores.

python -m benchmarks.video DATA [--model FILE] [--only accuracy speed workers memory live identities]

DATA is a folder with train.csv, images/ and clip.mp4, or one that holds such a folder.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import numpy as np

import landmarkd
from app.demo.samples import fish_files
from benchmarks.harness import merge_results
from benchmarks.load import on_cores
from benchmarks.manual import fill_page
from benchmarks.service import ENDED, Service, training_files, wait_until
from benchmarks.service_figures import parser_for
from benchmarks.versus.tables import percent, table
from benchmarks.video.clips import repeated, shoal
from benchmarks.video.identities import identity_shares
from benchmarks.video.mouse import blob_check

MODEL = "animal"
SHOALS, SHOAL_FRAMES = range(11, 17), 300
LIVE_FRAMES = 300

Section = tuple[object, str]  # its figures and its table


@dataclass(frozen=True)
class Bench:
    clip: Path
    frames: int
    folder: Path
    features: str  # of the model

    @contextmanager
    def service(self, workers: int = 1) -> Iterator[Service]:
        with Service(self.folder / "data", workers=workers, api_processes=1) as service:
            service.wait_until_idle()
            yield service


def accuracy(bench: Bench) -> Section:
    with bench.service() as service, landmarkd.connect(service.url) as client:
        before = service.cpu_seconds()
        tracks = client.model(MODEL).track(bench.clip)
        cost = 1000 * (service.cpu_seconds() - before) / bench.frames
        figures = blob_check(bench.clip, tracks.points()[:, 0]) | {"cpu_ms": cost}
    row = (
        bench.features,
        percent(figures["on_the_animal"]),
        percent(figures["with_a_snout"]),
        figures["jumps"],
    )
    return figures, table(
        "Features, On the mouse, Snout given, Jumps, CPU ms a frame", [(*row, f"{cost:.1f}")]
    )


def speed(bench: Bench) -> Section:
    from benchmarks.resnet import frames_per_second

    command = [Path(sys.executable).with_name("landmarkd"), "detect", MODEL, bench.clip, "--force"]
    command += ["--data-dir", bench.folder / "data", "--output", bench.folder / "tracks.csv"]
    with av.open(str(bench.clip)) as container:
        size = container.streams.video[0].width, container.streams.video[0].height
    figures = {}
    for cores in (1, 2):
        with on_cores(cores):
            started = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            figures[cores] = bench.frames / (time.perf_counter() - started), frames_per_second(*size, cores)
    rows = [(n, bench.features, f"{a:.0f}", f"{b:.1f}", f"{a / b:.0f}") for n, (a, b) in figures.items()]
    return figures, table("Cores, Features, Frames a second, ResNet-50, Ratio", rows)


def workers(bench: Bench) -> Section:
    rates = []
    for count in (1, 2):
        with bench.service(count) as service:
            started = time.perf_counter()
            service.run("detect", "once", MODEL)
            rates.append(bench.frames / (time.perf_counter() - started))
    row = bench.features, f"{rates[0]:.0f}", f"{rates[1]:.0f}", f"{rates[1] / rates[0]:.2f}"
    return rates, table("Features, Frames a second with one worker, With two, Ratio", [row])


def memory(bench: Bench) -> Section:
    figures = {}
    for times in (1, 10):
        clip = repeated(bench.clip, times, bench.folder / "repeated.mp4")
        with bench.service() as service:
            service.upload(f"times-{times}", {clip.name: clip.read_bytes()})
            job = service.submit("detect", f"times-{times}", MODEL)
            wait_until(lambda job=job: service.job(job)["status"] in ENDED, 3600, 1)
            service.client.get(f"/v1/jobs/{job}/results?format=csv").raise_for_status()
            figures[times * bench.frames] = [_peak_megabytes(service, role) for role in ("worker", "api")]
    rows = [(bench.features, f"{frames:,}", *peaks) for frames, peaks in figures.items()]
    return figures, table("Features, Frames, Worker's peak MB, API's peak MB", rows)


def live(bench: Bench) -> Section:
    with av.open(str(bench.clip)) as container:
        frames = [frame.to_ndarray(format="gray") for frame in islice(container.decode(video=0), LIVE_FRAMES)]
    with bench.service(0) as service, landmarkd.connect(service.url) as client:
        model, costs = client.model(MODEL), []
        model.detect(frames[0])
        for answers in (map(model.detect, frames), model.follow(frames)):
            before = service.cpu_seconds()
            list(answers)
            costs.append(1000 * (service.cpu_seconds() - before) / len(frames))
    row = bench.features, *(f"{cost:.1f}" for cost in costs)
    return costs, table("Features, CPU ms a frame with `detect`, With `track`", [row])


def identities(bench: Bench) -> Section:
    figures = {}
    with bench.service() as service, landmarkd.connect(service.url) as client:
        service.upload("fish", fish_files(range(20)))
        service.train("fish", "fish")
        for seed in SHOALS:
            truth = shoal(seed, SHOAL_FRAMES, clip := bench.folder / "shoal.mp4")
            figures[str(seed)] = identity_shares(
                client.model("fish").track(clip, max_objects=5).points(), truth
            )
    shares = np.array([list(each.values()) for each in figures.values()])
    rows = [("Mean", *map(percent, shares.mean(axis=0))), ("Worst", *map(percent, shares.min(axis=0)))]
    header = (
        "Clip, Frames with no wrong number, Right of the fish found, Right of all fish, Frames with all five"
    )
    return figures, table(header, rows)


SECTIONS: dict[str, Callable[[Bench], Section]] = {
    each.__name__: each for each in (accuracy, speed, workers, memory, live, identities)
}


def _peak_megabytes(service: Service, role: str) -> int:
    status = Path(f"/proc/{service.children(role)[0].pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024


def _prepare(clip: Path, model: Path | None, folder: Path) -> Bench:
    with Service(folder / "data", api_processes=1) as service:
        if model:
            service.import_model(MODEL, model.read_bytes())
        else:
            service.upload("marked", training_files(clip.parent, 20))
            service.run("landmarks", "marked", MODEL)
        service.upload("once", {clip.name: clip.read_bytes()})
        (video,) = service.client.get("/v1/datasets/once/videos").json()
        return Bench(
            clip, video["frames"], folder, service.client.get(f"/v1/models/{MODEL}").json()["features"]
        )


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, help="a model's file, in place of training on 20 images")
    parser.add_argument("--only", nargs="+", choices=list(SECTIONS), default=list(SECTIONS))
    arguments = parser.parse_args()
    if not (clips := [*arguments.data.glob("clip.mp4"), *sorted(arguments.data.glob("*/clip.mp4"))]):
        parser.error(f"there is no clip.mp4 in {arguments.data} or its folders")
    with tempfile.TemporaryDirectory() as folder:
        bench = _prepare(clips[0], arguments.model, Path(folder))
        for name in arguments.only:
            figures, text = SECTIONS[name](bench)
            print(text, end="\n\n", flush=True)
            merge_results(arguments.out / "benchmarks/results/video.json", [name], figures)
            fill_page("benchmarks/video.md", {name: text}, arguments.out / "docs")


if __name__ == "__main__":
    main()
