"""Large data sets through the service, and the command line from start to end.

python -m benchmarks.batch FOLDER [--sizes 500 5000]

FOLDER holds images/, train.csv and test.csv. Its images are repeated to fill each size.
"""

import itertools
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import psutil

from benchmarks.harness import TRAINING_ROWS, DataSet, read_set, use_one_core
from benchmarks.service import ENDED, Service
from benchmarks.service_figures import parser_for, record
from models.detection import DetectOptions, Detector
from runtime.settings import MEGABYTE
from store.media.images import decode_image
from store.models.file import decode_model

MODEL = "model"
FORMATS = ("csv", "tps", "coco", "dlib")
_PEER_IMAGES = 20  # at each look at the batch, so that both meet the same state of the machine
_SECONDS_BETWEEN_LOOKS = 1

Figures = dict[str, float]


def cpu_seconds(processes: Iterable[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def copies(data: DataSet, count: int) -> dict[str, bytes]:
    """Marked images that all differ, by bytes after their end."""
    files, rows = {}, [["image", *(f"{name}_{axis}" for name in data.names for axis in "xy")]]
    for number, example in zip(range(count), itertools.cycle(data.train + data.test)):
        name = f"{number:05}-{example.name}"
        files[name] = data.path_of(example).read_bytes() + name.encode()
        rows.append([name, *map(str, example.objects.flat)])
    return files | {"labels.csv": "\n".join(map(",".join, rows)).encode()}


def time_batch(service: Service, dataset: str, model: Detector, paths: list[Path]) -> tuple[str, Figures]:
    """The job's id, and the worker's rate beside a plain loop that reads, decodes and detects."""
    (worker,) = service.children("worker")
    images, looped, loop_seconds, memory = itertools.cycle(paths), 0, 0.0, []
    before, job_id = cpu_seconds([worker]), service.submit("detect", dataset, MODEL)
    while (job := service.job(job_id))["status"] not in ENDED:
        start = time.process_time()
        for path in itertools.islice(images, _PEER_IMAGES):
            image = decode_image(path.read_bytes(), sys.maxsize, colour=model.uses_colour)
            model.detect(image, DetectOptions())
        looped, loop_seconds = looped + _PEER_IMAGES, loop_seconds + time.process_time() - start
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        memory.append(worker.memory_info().rss / MEGABYTE)
    rate = job["result"]["images"] / (cpu_seconds([worker]) - before)
    return job_id, {
        "worker, images per CPU second": rate,
        "plain loop, images per CPU second": looped / loop_seconds,
        "worker against plain loop": rate * loop_seconds / looped,
        "worker's memory at the start, MB": memory[0],
        "worker's memory at its peak, MB": max(memory),
    }


def time_size(service: Service, data: DataSet, count: int, model: Detector) -> Figures:
    name, files, api = f"set-{count}", copies(data, count), service.children("api")

    def fetch(address: str) -> None:
        service.client.get(address).raise_for_status()

    def milliseconds(request: Callable[[], object], repeats: int) -> float:
        before = cpu_seconds(api)
        for _ in range(repeats):
            request()
        return 1000 * (cpu_seconds(api) - before) / repeats

    figures = {"upload, ms": milliseconds(lambda: service.upload(name, files), 1)}
    figures["API's memory after the upload, MB"] = api[0].memory_info().rss / MEGABYTE
    job_id, batch = time_batch(service, name, model, [data.path_of(each) for each in data.train + data.test])
    addresses = {
        "summary": f"/v1/datasets/{name}",
        "last page of 100 images": f"/v1/datasets/{name}/images?offset={count - 100}",
        "100 least confident results": f"/v1/jobs/{job_id}/results",
        **{f"labels as {kind}": f"/v1/datasets/{name}/annotations?format={kind}" for kind in FORMATS},
        **{f"results as {kind}": f"/v1/jobs/{job_id}/results?format={kind}" for kind in FORMATS},
    }
    for title, address in addresses.items():
        figures[f"{title}, ms"] = milliseconds(partial(fetch, address), 3)
    return batch | figures


def time_commands(data: DataSet, folder: Path, url: str) -> Figures:
    """CPU seconds of each command, start-up included."""
    (marked := folder / "marked").mkdir()
    for name, content in copies(data, TRAINING_ROWS).items():
        (marked / name).write_bytes(content)
    here, detect = ["--data-dir", "local"], ["detect", MODEL, data.folder / "images", "-o", "results.tps"]
    commands = {
        "--help": ["--help"],
        "models list --url": ["models", "list", "--url", url],
        "models list": ["models", "list", *here],
        f"train, {TRAINING_ROWS} images": ["train", marked, "-m", MODEL, "--features", "gradient", *here],
        "detect": [*detect, *here],
        "detect --overlays": [*detect, "--overlays", "checked", *here],
    }
    figures = {}
    for title, words in commands.items():
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        program = Path(sys.executable).with_name("landmarkd")
        subprocess.run([program, *words], cwd=folder, check=True, capture_output=True)
        figures[title] = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return figures


def as_table(columns: dict[str, Figures]) -> str:
    lines = [f"| | {' | '.join(columns)} |", f"|---|{'---:|' * len(columns)}"]
    for title in next(iter(columns.values())):
        rounded = (float(f"{figures[title]:.3g}") for figures in columns.values())
        lines.append(f"| {title} | {' | '.join(map('{:,g}'.format, rounded))} |")
    return "\n".join(lines)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs="*", default=[500, 5000])
    arguments = parser.parse_args()
    use_one_core()
    data = read_set(arguments.folder.resolve())
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder) / "data", api_processes=1) as service:
        service.upload("marked", copies(data, TRAINING_ROWS))
        service.train("marked", MODEL)
        model = decode_model(service.client.get(f"/v1/models/{MODEL}/file").content, MODEL)
        model.detect(data.train[0].load(), DetectOptions())
        sizes = {f"{count:,} images": time_size(service, data, count, model) for count in arguments.sizes}
        commands = {"CPU seconds": time_commands(data, Path(folder), service.url)}
    for section, columns in {"sizes": sizes, "commands": commands}.items():
        if columns:
            record(arguments.out, section, columns, as_table(columns))


if __name__ == "__main__":
    main()
