"""Many clients for a long time: no error but 503, and memory that stays flat.

python -m benchmarks.soak [--minutes 10] [--clients 64]
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.load import press, train_on_fish
from benchmarks.service import Service

ROUNDS = 10
MOST_GROWTH = 1.05  # from the second round, when buffers have reached their size, to the last


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--clients", type=int, default=64)
    arguments = parser.parse_args()
    loads, megabytes = [], []
    with tempfile.TemporaryDirectory() as folder, Service(Path(folder) / "data") as service:
        images, processes = train_on_fish(service), service.children("api")
        for _ in range(ROUNDS):
            loads.append(press(service, images, arguments.clients, 60 * arguments.minutes / ROUNDS))
            megabytes.append(sum(process.memory_info().rss for process in processes) / 2**20)
            print(f"{loads[-1].rate:6.1f} images/s {megabytes[-1]:7.1f} MB {dict(loads[-1].statuses)}")
    statuses = sum((load.statuses for load in loads), Counter())
    median, slowest = 1000 * np.percentile([time for load in loads for time in load.latencies], [50, 99])
    print(f"Latency: median {median:.0f} ms, 99th percentile {slowest:.0f} ms")
    if statuses.keys() - {200, 503} or megabytes[-1] > MOST_GROWTH * megabytes[1]:
        sys.exit("Failed: an error other than 503, or memory that grew.")


if __name__ == "__main__":
    main()
