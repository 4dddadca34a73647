"""HTTP clients that take little from the service, whose cores they share."""

import http.client
import itertools
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

from app.demo.samples import fish_files
from benchmarks.service import Service

MODEL = "model"


class Client:
    """One kept-alive connection."""

    def __init__(self, service: Service, model: str = MODEL) -> None:
        self._model = model
        self._connection = http.client.HTTPConnection("127.0.0.1", service.port, timeout=120)

    def detect(self, image: bytes) -> http.client.HTTPResponse:
        self._connection.request("POST", f"/v1/models/{self._model}/detect", image)
        response = self._connection.getresponse()
        response.read()
        return response


@dataclass(frozen=True)
class Load:
    statuses: Counter[int]
    latencies: list[float]  # seconds, of the requests that were served
    rate: float  # served a second


def press(
    service: Service, images: Sequence[bytes], clients: int, seconds: float, model: str = MODEL
) -> Load:
    """Each client sends its next image as soon as it has a reply, whatever that is."""
    started = time.perf_counter()

    def send(first: int) -> list[tuple[int, float]]:
        client, replies = Client(service, model), []
        for image in itertools.islice(itertools.cycle(images), first, None):
            if (sent := time.perf_counter()) > started + seconds:
                break
            replies.append((client.detect(image).status, time.perf_counter() - sent))
        return replies

    with ThreadPoolExecutor(clients) as threads:
        replies = list(itertools.chain.from_iterable(threads.map(send, range(clients))))
    latencies = [latency for status, latency in replies if status == 200]
    rate = len(latencies) / (time.perf_counter() - started)
    return Load(Counter(status for status, _ in replies), latencies, rate)


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Confines the clients too, so that they take the same share of one core as of two."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def train_on_fish(service: Service) -> list[bytes]:
    """Leaves the model MODEL, and returns JPEGs of other fish."""
    service.upload("fish", fish_files(range(20), size=(640, 480)))
    service.train("fish", MODEL)
    return list(fish_files(range(100, 150), marked=False, size=(640, 480)).values())
