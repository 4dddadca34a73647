"""What the Python client adds to a bare HTTP call, and how long it takes to import and to start.

python -m benchmarks.service_client
"""

import http.client
import io
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

import landmarkd
from benchmarks.load import MODEL, train_on_fish
from benchmarks.service import Service
from benchmarks.service_figures import parser_for, record
from benchmarks.versus.tables import table

ROUNDS = 4
BARE = "A JPEG through http.client"


def time_detection(service: Service, folder: Path) -> dict[str, list[float]]:
    """Median milliseconds by the clock and of this process's CPU, the ways of asking taking turns."""
    images = train_on_fish(service)
    bare = http.client.HTTPConnection("127.0.0.1", service.port)
    model, path = landmarkd.connect(service.url).model(MODEL), folder / "fish.jpg"

    def ask_barely(content: bytes) -> object:
        bare.request("POST", f"/v1/models/{model.ref}/detect", content)
        return json.load(bare.getresponse())

    times = defaultdict(list)
    for content in images * ROUNDS:
        path.write_bytes(content)
        picture = Image.open(io.BytesIO(content))
        for title, ask, image in (
            (BARE, ask_barely, content),
            ("The same bytes through the client", model.detect, content),
            ("Its path", model.detect, path),
            ("A grey array", model.detect, np.asarray(picture.convert("L"))),
            ("An RGB array", model.detect, np.asarray(picture)),
        ):
            started = _clocks()
            ask(image)
            times[title].append(1000 * (_clocks() - started))
    return {title: np.median(each, axis=0).tolist() for title, each in times.items()}


def _clocks() -> np.ndarray:
    return np.array([time.perf_counter(), time.thread_time()])


def cpu_seconds(script: str, folder: Path) -> float:
    """The least of three runs, with those of the script's children."""
    runs = []
    for _ in range(3):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)
        runs.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return min(runs)


def main() -> None:
    arguments = parser_for(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with Service(folder / "data", api_processes=1) as service:
            calls = time_detection(service, folder)
        scripts = ("import landmarkd", "import landmarkd; landmarkd.connect(data_dir='data').close()")
        starts = {script: cpu_seconds(script, folder) for script in scripts}
    rows = [
        (title, f"{clock:.1f}", f"{cpu:.2f}", f"{cpu - calls[BARE][1]:+.2f}")
        for title, (clock, cpu) in calls.items()
    ]
    tables = (
        table("Milliseconds a detection, By the clock, The caller's CPU, Over the bare call's", rows),
        table(
            "A whole script, CPU seconds", [(f"`{script}`", f"{cpu:.2f}") for script, cpu in starts.items()]
        ),
    )
    record(arguments.out, "client", {"calls": calls, "starts": starts}, "\n\n".join(tables))


if __name__ == "__main__":
    main()
