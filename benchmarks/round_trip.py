"""What the service adds to the mathematics, on one core: a round trip beside dlib, a large photo and a job.

python -m benchmarks.round_trip DATA SET [SET ...]
"""

import math
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import TRAINING_ROWS, DataSet, geometric_mean, read_sets, take_turns, use_one_core
from benchmarks.load import MODEL, Client, on_cores
from benchmarks.rival import CACHE, trained_dlib
from benchmarks.service import Service, training_files
from benchmarks.service_figures import parser_for, record
from benchmarks.versus.tables import table
from models.arrays import Image
from models.detection import DetectOptions
from models.examples import Example
from models.landmarks.options import LandmarkOptions
from models.landmarks.training.train import train_landmarks
from store.models.file import decode_model

REPEATS = 5
PHOTO_PIXELS = 24e6
SENSOR_NOISE = 3  # grey levels; an enlarged image is otherwise far quicker to decode than a real photo

Times = dict[str, float]


def grey(content: bytes) -> Image:
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)


def as_photo(example: Example) -> bytes:
    image = example.load()
    scale = math.sqrt(PHOTO_PIXELS / math.prod(image.shape[:2]))
    large = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    noise = cv2.randn(np.empty(large.shape, np.int8).reshape(len(large), -1), 0, SENSOR_NOISE)
    noisy = cv2.add(large, noise.reshape(large.shape), dtype=cv2.CV_8U)
    return cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()


def time_training(data: DataSet, folder: Path) -> Times:
    """CPU seconds. The job's are those of every process, from the upload until all are idle again."""
    with Service(folder) as service:
        service.wait_until_idle()
        before = service.cpu_seconds()
        service.upload("training", training_files(data.folder, TRAINING_ROWS))
        service.train("training", MODEL)
        service.wait_until_idle()
        job = service.cpu_seconds() - before
    before = time.process_time()
    train_landmarks(data.train[:TRAINING_ROWS], data.names, LandmarkOptions(features="gradient"))
    return {"job_seconds": job, "training_seconds": time.process_time() - before}


def time_requests(data: DataSet, folder: Path) -> Times:
    """Milliseconds by the clock."""
    rival = trained_dlib(data.train[:TRAINING_ROWS], "shallow", CACHE)
    images = [data.path_of(example).read_bytes() for example in data.test]
    photos = [as_photo(example) for example in data.test[:3]]
    with on_cores(1), Service(folder, workers=0) as service:
        client, started = Client(service), time.perf_counter()
        client.detect(images[0])
        first = 1000 * (time.perf_counter() - started)
        model = decode_model(service.client.get(f"/v1/models/{MODEL}/file").content, MODEL)
        small = {
            "round_trip": client.detect,
            "in_process": lambda image: model.detect(grey(image), DetectOptions()),
            "dlib": lambda image: rival.detect(grey(image)),
        }
        large = {"photo_round_trip": client.detect, "photo_decoding": grey}
        return {
            "first_request": first,
            **take_turns(small, images * REPEATS, time.perf_counter),
            **take_turns(large, photos * REPEATS, time.perf_counter),
        }


def compare(figures: dict[str, Times], header: str, *columns: str) -> str:
    """A table whose last column is the ratio of the two before it."""
    ratios = {name: times[columns[-2]] / times[columns[-1]] for name, times in figures.items()}
    rows = [
        (name, *(f"{times[column]:.1f}" for column in columns), f"{ratios[name]:.2f}")
        for name, times in figures.items()
    ]
    mean = ("Geometric mean", *[""] * len(columns), f"{geometric_mean(list(ratios.values())):.2f}")
    return table(f"{header}, Ratio", [*rows, mean])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="+")
    arguments = parser.parse_args()
    use_one_core()
    figures = {}
    for data in read_sets(arguments.data, arguments.sets):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch) / "data"
            figures[data.name] = time_training(data, folder) | time_requests(data, folder)
    requests = "Milliseconds, First request, In process, Round trip, dlib in process"
    tables = (
        compare(figures, requests, "first_request", "in_process", "round_trip", "dlib"),
        compare(figures, "Milliseconds at 24 MP, Round trip, Decoding", "photo_round_trip", "photo_decoding"),
        compare(figures, "CPU seconds, Upload and job, Training alone", "job_seconds", "training_seconds"),
    )
    record(arguments.out, "round_trip", figures, "\n\n".join(tables))


if __name__ == "__main__":
    main()
