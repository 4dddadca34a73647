"""Runs a job on the user's files and follows it to its end."""

import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Annotated, Any

import typer

from app.cli.files import Files, upload
from app.cli.session import Session
from runtime.errors import Refusal

DatasetOption = Annotated[
    str | None, typer.Option("--dataset", help="Use this stored data set, and keep any files given in it.")
]

_POLL_SECONDS = 0.2
SECONDS_OF_PATIENCE = 120  # a job outlives a restart of its service


def gather(session: Session, files: Files, dataset: str | None, **params: Any) -> dict[str, Any]:
    """The summary of the data set to work on. Unless it is named, it goes when the command ends."""
    if not files and dataset is None:
        raise Refusal("There are no images to work on. Give a folder of them, or --dataset.", code="no_files")
    api = session.api  # opened first, so closed last
    if dataset is None:
        dataset = f"temporary-{secrets.token_hex(6)}"
        session.closing.callback(_quietly, api.call, "DELETE", "datasets", dataset)
    return upload(session, dataset, files, **params) if files else api.call("GET", "datasets", dataset)


def run(
    session: Session, kind: str, dataset: str, model: str, options: dict[str, Any], **fields: Any
) -> dict[str, Any]:
    """The job, once it has succeeded. Ctrl-C cancels it."""
    api = session.api
    job_id = api.call(
        "POST", "jobs", json={"kind": kind, "dataset": dataset, "model": model, "options": options, **fields}
    )["id"]
    with session.progress("queued") as report, ThreadPoolExecutor(1) as watcher:
        stopped = threading.Event()
        watching = watcher.submit(_watch, session, job_id, report, stopped)
        try:
            api.run_job(job_id) if api.run_job else watching.result()
        except KeyboardInterrupt:
            _quietly(api.call, "POST", "jobs", job_id, "cancel")
            raise
        finally:
            stopped.set()
    job = api.call("GET", "jobs", job_id)
    if job["status"] != "succeeded":
        error = job["error"] or {"code": job["status"], "detail": "Someone cancelled it."}
        failure = Refusal(f"Job {job_id} did not succeed. {error['detail']}", code=error["code"])
        failure.status = 500
        raise failure
    return job


def _watch(
    session: Session, job_id: str, report: Callable[[float, str], None], stopped: threading.Event
) -> None:
    heard = time.monotonic()
    while not stopped.wait(_POLL_SECONDS):
        try:
            job = session.api.call("GET", "jobs", job_id)
        except Refusal as refusal:
            may_pass = refusal.code == "unreachable" or refusal.status >= 500
            if not may_pass or time.monotonic() - heard > SECONDS_OF_PATIENCE:
                raise
            continue
        if job["status"] not in ("queued", "running"):
            return
        heard = time.monotonic()
        report(job["progress"], job["stage"])


def _quietly(call: Callable[..., Any], *arguments: str) -> None:
    """Tidying up must not hide the reason for it."""
    with suppress(Refusal):
        call(*arguments)
