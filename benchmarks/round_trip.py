"""A whole HTTP round trip against dlib's decoding and detection in process, on one core, taking turns.

python -m benchmarks.round_trip DATA [SET ...]
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import (
    TRAINING_ROWS,
    DataSet,
    geometric_mean,
    merge_results,
    read_sets,
    take_turns,
    use_one_core,
)
from benchmarks.load import MODEL, RESULTS, Client
from benchmarks.rival import trained_dlib
from benchmarks.scaling import on_cores
from benchmarks.service import Service, training_files
from models.detection import DetectOptions
from store.images import decode_image
from store.model_file import decode_model


def measure(data: DataSet, folder: Path) -> dict[str, float]:
    rival = trained_dlib(data.train[:TRAINING_ROWS], "shallow", Path.home() / ".cache/landmarkd-benchmarks")
    images = [data.path_of(example).read_bytes() for example in data.test]
    with Service(folder) as service:
        service.upload("training", training_files(data.folder, TRAINING_ROWS))
        service.train("training", MODEL)
        model = decode_model(service.client.get(f"/v1/models/{MODEL}/file").content, MODEL)
    with on_cores(1), Service(folder, workers=0) as service:
        client, started = Client(service), time.perf_counter()
        client.detect(images[0])
        first = 1000 * (time.perf_counter() - started)
        rivals = {
            "round_trip": client.detect,
            "in_process": lambda image: model.detect(
                decode_image(image, 10**9, colour=model.uses_colour), DetectOptions()
            ),
            "dlib": lambda image: rival.detect(
                cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_GRAYSCALE)
            ),
        }
        return take_turns(rivals, images, time.perf_counter) | {"first_request": first}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--results", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    use_one_core()
    ratios = []
    for data in read_sets(arguments.data, arguments.sets):
        with tempfile.TemporaryDirectory() as folder:
            times = measure(data, Path(folder) / "data")
        ratios.append(times["round_trip"] / times["dlib"])
        print(data.name, *(f"{name} {ms:.1f} ms," for name, ms in times.items()), f"ratio {ratios[-1]:.2f}")
        merge_results(arguments.results, ["round_trip", data.name], times)
    print(f"Geometric mean of round trip over dlib: {geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
