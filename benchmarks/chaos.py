"""Kill the service's processes at random under mixed load, then check that nothing accepted is lost.

python -m benchmarks.chaos [--kills 50] [--seed 0] [--remote]
"""

import argparse
import itertools
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil
from redis import Redis, RedisError

from app.demo.samples import fish_files
from benchmarks.remote import Network, remote_workers
from benchmarks.service import ENDED, Command, Service, edition, is_running, wait_until
from worker.tickets import SILENCE_SECONDS

VICTIMS = {"worker": 8, "api": 5, "redis": 3, "redis's contents": 2, "guard": 1, "serve": 2, "all": 2}
REMOTE_VICTIMS = {"network": 6, "the workers' machine": 2}
MOST_OPEN_JOBS = 4


class Ledger:
    """Makes requests, notes what the service accepted, and later checks that it is all there."""

    def __init__(self, service: Service, seed: int) -> None:
        self.service, self.random = service, random.Random(seed)
        self.files = fish_files(range(3))
        self.image = self.files["fish-000.jpg"]
        service.upload("few", self.files)
        service.upload("many", fish_files(range(200), marked=False, size=(320, 240)))
        service.upload("edited", self.files)
        service.train("few", "base")
        self.model_file = self.get("/v1/models/base/file").content
        self.answer = self.detect()
        self.results = self.results_of(service.run("detect", "many", "base")["id"])
        self.first_label = self.label()
        self.uploads: set[int] = set()
        self.jobs: list[str] = []
        self.imports: dict[int, bytes] = {}
        self.labels = [0]  # the last accepted shift, and any later ones whose replies were cut off
        self.detections = 0

    def get(self, path: str, **query: str) -> httpx.Response:
        return self.service.client.get(path, params=query).raise_for_status()

    def detect(self) -> dict:
        return (
            self.service.client.post("/v1/models/base/detect", content=self.image).raise_for_status().json()
        )

    def results_of(self, job_id: str) -> str:
        return self.get(f"/v1/jobs/{job_id}/results", format="csv").text

    def label(self) -> list[list[float]]:
        return self.get("/v1/datasets/edited/labels", image="fish-000.jpg").json()["objects"][0]

    def do_upload(self, number: int) -> None:
        self.service.upload(f"upload-{number}", self.files)
        self.uploads.add(number)

    def do_label(self, number: int) -> None:
        self.labels.append(number)
        objects = [[[x + number / 1000, y] for x, y in self.first_label]]
        reply = self.service.client.put(
            "/v1/datasets/edited/labels?image=fish-000.jpg", json={"objects": objects}
        )
        reply.raise_for_status()
        self.labels = [number]

    def do_job(self, number: int) -> None:
        if sum(job["status"] not in ENDED for job in self.get("/v1/jobs").json()) < MOST_OPEN_JOBS:
            kind = self.random.choice(["landmarks", "detect", "evaluate"])
            dataset, model = (
                "many" if kind == "detect" else "few",
                "trained" if kind == "landmarks" else "base",
            )
            options = {"features": "gradient"} if kind == "landmarks" else {}
            self.jobs.append(self.service.submit(kind, dataset, model, options=options))

    def do_import(self, number: int) -> None:
        content = edition(self.model_file, number)
        version = self.service.import_model("imported", content)
        require(self.imports.setdefault(version, content) == content, "a version number was given twice")

    def do_detect(self, number: int) -> None:
        require(self.detect() == self.answer, "a detection changed")
        self.detections += 1

    def audit(self) -> None:
        for job_id in self.jobs:
            self.service.job(job_id)
        # Also the jobs that were accepted while their replies were cut off.
        jobs = [self.service.wait_for_job(job["id"]) for job in self.get("/v1/jobs").json()]
        for job in jobs:
            require(job["status"] == "succeeded", f"a job did not succeed: {job}")
            require(job["kind"] != "detect" or self.results_of(job["id"]) == self.results, "a batch differs")
        self._audit_models({job["result"]["version"]: job["id"] for job in jobs if job["model"] == "trained"})

        sets = {found["name"]: found for found in self.get("/v1/datasets").json()}
        require({f"upload-{number}" for number in self.uploads} <= sets.keys(), "an upload is lost")
        for name in sets.keys() - {"many"}:
            require(sets[name]["images"] == sets[name]["annotated"] == 3, f"{name} is half there")
            self.get(f"/v1/datasets/{name}/image", image="fish-002.jpg")
        require(round(1000 * (self.label()[0][0] - self.first_label[0][0])) in self.labels, "a label is lost")
        for litter in ("tmp/*", "jobs/active/*"):
            wait_until(lambda litter=litter: not any(self.service.data_dir.glob(litter)), 60)
        reruns = sum(job["attempts"] - 1 for job in jobs)
        print(
            f"Nothing lost of {len(self.uploads)} uploads, {len(self.imports)} imports and {len(jobs)} jobs "
            f"({reruns} steps ran again). All {self.detections} detections were the same."
        )

    def _audit_models(self, trained: dict[int, str]) -> None:
        versions = {model["name"]: model["versions"] for model in self.get("/v1/models").json()}
        listed = len(self.get("/v1/jobs", model="trained").json())
        require(
            versions.get("trained", []) == sorted(trained) and len(trained) == listed, "not one version a job"
        )
        require(set(self.imports) <= set(versions.get("imported", [])), "an import is lost")
        for name, numbers in versions.items():
            for number in numbers:
                content = self.get(f"/v1/models/{name}@{number}/file").content
                # An import whose reply was cut off has passed its checksum, and no more is known of it.
                expected = self.imports.get(number, content) if name == "imported" else self.model_file
                require(content == expected, f"{name}@{number} differs")


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


def repeat(action: Callable[[int], None], pause: float, stop: threading.Event) -> None:
    """A cut connection is expected. Any error status is a fault."""
    for number in itertools.count(1):
        with suppress(httpx.TransportError):
            action(number)
        if stop.wait(pause):
            return


def is_busy(service: Service, since: float) -> bool:
    """Whether a step was begun after `since`, and runs. A slow machine would otherwise only restart."""
    with suppress(FileNotFoundError):
        return any(step.stat().st_mtime > since for step in service.data_dir.glob("jobs/records/*/steps/*"))
    return False


def strike(service: Service, workers: Command, network: Network, victim: str, choose: random.Random) -> None:
    if victim == "network":
        with network.cut():
            time.sleep(choose.uniform(0, 2 * SILENCE_SECONDS))
    elif victim == "redis's contents":
        with suppress(RedisError, IndexError, psutil.Error), Redis.from_url(service.redis_url) as redis:
            redis.flushall()
    elif victim in ("serve", "all", "the workers' machine"):
        command = workers if victim == "the workers' machine" else service
        wait_until(lambda: command.children("guard"))
        children = command.process.children()
        for process in [command.process, *(children if victim != "serve" else [])]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        command.process.wait()
        wait_until(lambda: not any(map(is_running, children)), 30)
        command.start()
    else:
        command = workers if victim == "worker" else service
        process = choose.choice(wait_until(lambda: command.children(victim)))
        process.kill()
        process.wait(30)  # a dying process still holds its connections, and the audit may come next


def run(folder: Path, kills: int, seed: int, mean_pause: float, remote: bool = False) -> None:
    choose, stop, network = random.Random(seed), threading.Event(), Network()
    weights = VICTIMS | REMOTE_VICTIMS if remote else VICTIMS
    victims = choose.choices(list(weights), list(weights.values()), k=kills)
    # These deaths are not the jobs' fault, so none may be given up.
    service = Service(
        folder / "data", workers=0 if remote else 2, api_processes=2, max_job_attempts=kills + 1
    )
    with service, ExitStack() as elsewhere, ThreadPoolExecutor(5) as clients:
        workers: Command = service
        if remote:
            workers = elsewhere.enter_context(remote_workers(service, folder / "far", network, workers=2))
        ledger = Ledger(service, seed)
        pauses = {
            ledger.do_upload: 0.5,
            ledger.do_label: 0.1,
            ledger.do_job: 0.5,
            ledger.do_import: 3.0,
            ledger.do_detect: 0.1,
        }
        loads = [clients.submit(repeat, action, pause, stop) for action, pause in pauses.items()]
        try:
            for victim in victims:
                wait_until(partial(is_busy, service, time.time()))
                time.sleep(choose.uniform(0, 2 * mean_pause))
                strike(service, workers, network, victim, choose)
        finally:
            stop.set()
        for load in loads:
            load.result()
        print("Killed:", ", ".join(f"{victim} {count}" for victim, count in Counter(victims).most_common()))
        ledger.audit()
        children = service.process.children()
    require(not any(map(is_running, children)), "a process was left behind")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--pause", type=float, default=1.0, help="mean seconds from a busy worker to a kill")
    parser.add_argument(
        "--remote", action="store_true", help="workers with no data folder, and a cut network"
    )
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="chaos-"))
    print(f"After a fault, the data and the log stay in {folder}", file=sys.stderr)
    run(folder, arguments.kills, arguments.seed, arguments.pause, arguments.remote)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
