"""Requests on two cores against one, and a batch on two workers against one. Needs Linux and a quiet machine.

python -m benchmarks.scaling [--seconds 10] [--images 3000]
"""

import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.load import MODEL, on_cores, press, train_on_fish
from benchmarks.service import Command, Service, wait_until
from benchmarks.service_figures import parser_for, record
from benchmarks.versus.tables import table

CLIENTS = (2, 8)


def request_rates(data: Path, images: Sequence[bytes], cores: int, seconds: float) -> dict[int, float]:
    with on_cores(cores), Service(data) as service:
        service.wait_until_idle()
        return {clients: press(service, images, clients, seconds).rate for clients in CLIENTS}


def batch_rate(data: Path, images: int, workers: int) -> float:
    with Service(data, workers=workers, api_processes=1) as service:
        return _rate_of(service, images)


def remote_batch_rate(data: Path, images: int, workers: int) -> float:
    """Their cache is empty, so they fetch every image."""
    with Service(data, workers=0, api_processes=1) as service:
        addresses = {"url": service.url, "redis_url": service.redis_url}
        with Command("worker", data.with_name(f"far-{workers}"), workers=workers, **addresses):
            wait_until(lambda: service.client.get("/readyz").json()["workers"] == workers)
            return _rate_of(service, images)


def _rate_of(service: Service, images: int) -> float:
    service.wait_until_idle()
    started = time.perf_counter()
    service.run("detect", "batch", MODEL)
    return images / (time.perf_counter() - started)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--images", type=int, default=3000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "data"
        with Service(data) as service:
            images = train_on_fish(service)
            # Bytes past a JPEG's end give each a checksum of its own.
            files = {f"{n}.jpg": images[n % len(images)] + b"%d" % n for n in range(arguments.images)}
            service.upload("batch", files)
        one, two = (request_rates(data, images, cores, arguments.seconds) for cores in (1, 2))
        rates = {
            f"Requests of {clients} clients, by cores": (one[clients], two[clients]) for clients in CLIENTS
        }
        for name, rate in (("workers", batch_rate), ("remote workers", remote_batch_rate)):
            rates[f"A batch, by {name}"] = tuple(rate(data, arguments.images, n) for n in (1, 2))
    rows = [(name, f"{one:.0f}", f"{two:.0f}", f"{two / one:.2f}") for name, (one, two) in rates.items()]
    record(arguments.out, "scaling", rates, table("Images a second, One, Two, Ratio", rows))


if __name__ == "__main__":
    main()
