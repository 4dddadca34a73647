"""The real service as child processes on loopback, for the benchmarks and the tests."""

import csv
import hashlib
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

import httpx
import numpy as np
import psutil

Value = TypeVar("Value")

ENDED = ("succeeded", "failed", "cancelled")
LANDMARKD = [sys.executable, "-P", "-c", "from app.cli.main import main; main()"]
_ROLES = {
    "app.process.server": "api",
    "worker.process": "worker",
    "landmarkd-guard": "guard",
    "-server": "redis",
}


def wait_until(condition: Callable[[], Value], seconds: float = 120, pause: float = 0.05) -> Value:
    """The first true value of `condition`. The time is generous: it only keeps a fault from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s")
        time.sleep(pause)
    return value


def is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def points_of(found: Mapping[str, Any]) -> np.ndarray:
    """The (landmarks, 2) points of an object in a reply."""
    return np.array([(point["x"], point["y"]) for point in found["landmarks"]])


def edition(model_file: bytes, number: int) -> bytes:
    """The same model in another file, since importing one file twice makes one version."""
    body = model_file[:-64].replace(b'"options":{', b'"options":{"edition":%d,' % number, 1)
    return body + hashlib.sha256(body).hexdigest().encode()


def training_files(folder: Path, images: int) -> dict[str, bytes]:
    """The first images of a data set's train.csv, with their rows, as an upload."""
    header, *lines = (folder / "train.csv").read_text().splitlines(keepends=True)
    names = [row["image"] for row in csv.DictReader([header, *lines])]
    files = {name: (folder / "images" / name).read_bytes() for name in [*dict.fromkeys(names)][:images]}
    rows = (line for line, name in zip(lines, names, strict=True) if name in files)
    return files | {"train.csv": "".join([header, *rows]).encode()}


class Command:
    """`landmarkd serve` or `landmarkd worker`. Settings go by their names in `Settings`."""

    def __init__(self, command: str, data_dir: Path, **settings: Any) -> None:
        self.data_dir = data_dir
        self.log = data_dir.with_name(f"{data_dir.name}-{command}.log")
        self._command = command
        own = {name: value for name, value in os.environ.items() if not name.startswith("LANDMARKD_")}
        own.pop("REDIS_URL", None)
        settings = {"data_dir": data_dir, **settings}
        self._environment = own | {
            f"LANDMARKD_{name.upper()}": str(value) for name, value in settings.items()
        }

    def start(self) -> Self:
        with self.log.open("ab") as log:
            self.process = psutil.Popen(
                [*LANDMARKD, self._command], env=self._environment, stdout=log, stderr=subprocess.STDOUT
            )
        return self

    def stop(self) -> None:
        if self.process.poll() is None:
            self.process.terminate()
        self.process.wait(60)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *error: object) -> None:
        self.stop()

    def children(self, role: str | None = None) -> list[psutil.Process]:
        """The live ones, or those whose role is api, worker, redis or guard."""
        return [child for found, child in self._roles() if role in (None, found)]

    def cpu_seconds(self) -> float:
        return sum(sum(child.cpu_times()[:2]) for child in self.children())

    def wait_until_idle(self) -> None:
        """Every process has started and warmed up."""
        before = -1.0
        while (now := self.cpu_seconds()) - before > 0.025:
            before = now
            time.sleep(1)

    def _roles(self) -> Iterator[tuple[str, psutil.Process]]:
        for child in self.process.children():
            with suppress(psutil.Error):
                words = " ".join(child.cmdline())
                if role := next((role for mark, role in _ROLES.items() if mark in words), None):
                    yield role, child


class Service(Command):
    def __init__(self, data_dir: Path, **settings: Any) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        super().__init__("serve", data_dir, port=self.port, **settings)
        self.url = f"http://127.0.0.1:{self.port}"
        headers = {"Authorization": f"Bearer {settings['api_key']}"} if "api_key" in settings else {}
        self.client = httpx.Client(base_url=self.url, headers=headers, timeout=300, trust_env=False)

    def start(self) -> Self:
        super().start()
        try:
            wait_until(self._answers, 600)  # a first start compiles the kernels
        except BaseException:
            self.stop()
            raise
        return self

    @property
    def redis_url(self) -> str:
        return self.children("api")[0].environ()["LANDMARKD_REDIS_URL"]

    def upload(self, dataset: str, files: Mapping[str, bytes]) -> dict[str, Any]:
        parts = [("files", file) for file in files.items()]
        return _json(self.client.post(f"/v1/datasets/{dataset}/files", files=parts))

    def import_model(self, name: str, content: bytes) -> int:
        return _json(self.client.post(f"/v1/models/{name}/versions", files={"file": content}))["version"]

    def submit(self, kind: str, dataset: str, model: str, **fields: Any) -> str:
        request = {"kind": kind, "dataset": dataset, "model": model, **fields}
        return _json(self.client.post("/v1/jobs", json=request))["id"]

    def job(self, job_id: str) -> dict[str, Any]:
        return _json(self.client.get(f"/v1/jobs/{job_id}"))

    def wait_for_progress(self, job_id: str) -> None:
        wait_until(lambda: self.job(job_id)["progress"] > 0, pause=0.01)

    def wait_for_job(self, job_id: str) -> dict[str, Any]:
        """The job once it has ended, in whatever way."""
        wait_until(lambda: self.job(job_id)["status"] in ENDED, 900, 0.1)
        return self.job(job_id)

    def run(self, kind: str, dataset: str, model: str, **fields: Any) -> dict[str, Any]:
        """A job that has succeeded."""
        job = self.wait_for_job(self.submit(kind, dataset, model, **fields))
        if job["status"] != "succeeded":
            raise RuntimeError(f"The job {job['status']}: {job['error']}")
        return job

    def train(self, dataset: str, model: str, **options: Any) -> dict[str, Any]:
        return self.run("landmarks", dataset, model, options={"features": "gradient", **options})

    def _answers(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"The service did not start:\n{self.log.read_text()}")
        with suppress(httpx.TransportError):
            return self.client.get("/readyz", timeout=5).is_success
        if len(re.findall(r"api process \d+ exited", log := self.log.read_text())) > 2:
            raise RuntimeError(f"The API does not start:\n{log[-4000:]}")
        return False


def _json(response: httpx.Response) -> Any:
    if response.is_error:
        raise httpx.HTTPStatusError(response.text, request=response.request, response=response)
    return response.json()
