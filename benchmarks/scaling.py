"""Requests on two cores against one, and a batch on two workers against one. Needs Linux and a quiet machine.

python -m benchmarks.scaling [--seconds 15] [--images 3000]
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import merge_results
from benchmarks.load import MODEL, RESULTS, press, train_on_fish
from benchmarks.service import Service, wait_until

CLIENTS = (2, 8)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confines the clients too, so that they take the same share of one core as of two."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def request_rates(data: Path, images: Sequence[bytes], cores: int, seconds: float) -> dict[int, float]:
    with on_cores(cores), Service(data) as service:
        press(service, images, max(CLIENTS), seconds / 3)  # until every process is up
        return {clients: press(service, images, clients, seconds).rate for clients in CLIENTS}


def batch_rate(data: Path, images: int, workers: int) -> float:
    with Service(data, workers=workers, api_processes=1) as service:
        wait_until(lambda: service.client.get("/readyz").json()["workers"] == workers)
        started = time.perf_counter()
        service.run("detect", "batch", MODEL)
        return images / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--images", type=int, default=3000)
    parser.add_argument("--results", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "data"
        with Service(data) as service:
            images = train_on_fish(service)
            service.upload("batch", {f"{n}.jpg": images[n % len(images)] for n in range(arguments.images)})
        one, two = (request_rates(data, images, cores, arguments.seconds) for cores in (1, 2))
        rates = {f"requests, {clients} clients": (one[clients], two[clients]) for clients in CLIENTS}
        rates["batch"] = batch_rate(data, arguments.images, 1), batch_rate(data, arguments.images, 2)
    for name, (on_one, on_two) in rates.items():
        print(f"{name}: {on_one:.1f} images/s on one, {on_two:.1f} on two, {on_two / on_one:.2f} times")
        merge_results(arguments.results, ["scaling", name], {"one": on_one, "two": on_two})


if __name__ == "__main__":
    main()
