"""The service's desk, for a worker that has only its address and its key. `app.api.routers.steps` answers."""

import hashlib
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import landmarkd
from landmarkd.api import Api
from landmarkd.feedback import Feedback
from runtime.errors import NotFound, Refusal, StorageFull, as_refusal
from runtime.settings import Settings
from store.files import make_data_folder, sweep
from store.jobs.records import Failure, JobRecord
from store.jobs.store import RESULTS
from worker.file_cache import FileCache
from worker.inputs import Input
from worker.steps import Assignment, CutOff, Done, Step

Result = TypeVar("Result")

RELEASE = version("landmarkd")
_FILES_AT_ONCE = 1000
_BRIEF, _LONG = 5.0, 120.0  # seconds of silence that a call bears
_SECONDS_TO_INSIST = 600  # a finished training is worth waiting for the network
_PASSING = (401, 403, 408, 429, 502, 503, 504)  # statuses that say nothing about the job

logger = logging.getLogger(__name__)


class RemoteDesk:
    def __init__(self, settings: Settings) -> None:
        assert settings.url
        self._data_dir = settings.data_dir
        key = settings.api_key.get_secret_value() if settings.api_key else None
        self._api = Api(settings.url, key, Feedback(False))
        self._cache = FileCache(settings.data_dir / "cache", settings.worker_cache_bytes)

    def check(self) -> None:
        make_data_folder(self._data_dir)
        with _translated(passing=(502, 503, 504)):
            self._api.call("GET", "steps", params={"release": RELEASE}, timeout=_BRIEF)

    def begin(self, step: Step, ending: str = "") -> Assignment | None:
        sweep(self._data_dir)
        reply = self._call(step, "begin", json={"ending": ending})
        return reply and Assignment.model_validate(reply)

    def fetch(self, step: Step, job: JobRecord, target: Path) -> None:
        inputs = [Input(**each) for each in _insist(lambda: self._call(step, "inputs", timeout=_LONG))]
        try:
            for folder in {target / RESULTS, *((target / each.path).parent for each in inputs)}:
                folder.mkdir(parents=True, exist_ok=True)
            with self._cache.turn(job.id):
                self._fill(step, [each for each in inputs if not each.is_image], target)
            self._fill(step, [each for each in inputs if each.is_image], target)  # no other step wants these
        except OSError as error:
            if not as_refusal(error):
                raise
            raise StorageFull(
                f"The disk of the worker {step.worker} has no room for the job's files."
            ) from error
        finally:
            self._cache.trim()

    def report(self, step: Step, share: float = 0, stage: str = "") -> bool:
        return self._call(step, "report", json={"share": share, "stage": stage})

    def finish(self, step: Step, done: Done, files: Sequence[Path]) -> None:
        parts = [("files", (file.name, file.read_bytes())) for file in files]
        parts.append(("done", ("done", done.model_dump_json().encode())))
        _insist(lambda: self._call(step, "outputs", files=parts, timeout=_LONG))

    def fail(self, step: Step, failure: Failure) -> None:
        _insist(lambda: self._call(step, "fail", json=failure.model_dump()))

    def leave(self, step: Step) -> None:
        self._call(step, "leave")

    def _fill(self, step: Step, inputs: Sequence[Input], target: Path) -> None:
        for start in range(0, len(inputs), _FILES_AT_ONCE):
            _insist(partial(self._fill_once, step, inputs[start : start + _FILES_AT_ONCE], target))

    def _fill_once(self, step: Step, inputs: Sequence[Input], target: Path) -> None:
        """The missing ones come in one reply, end to end."""
        missing = [
            each
            for each in inputs
            if not (target / each.path).exists() and not self._cache.link(each.checksum, target / each.path)
        ]
        if not missing:
            return
        request: dict[str, Any] = {"json": [each.model_dump() for each in missing], "timeout": _LONG}
        with (
            _translated(),
            self._api.open(*_route(step, "contents"), params=_caller(step), **request) as reply,
        ):
            stream = _Stream(reply.iter_bytes())
            for each in missing:
                self._receive(each, stream, target)

    def _receive(self, wanted: Input, stream: "_Stream", target: Path) -> None:
        draft, checksum = target / ".draft", hashlib.sha256()
        with draft.open("wb") as file:
            for block in stream.read(wanted.size):
                checksum.update(block)
                file.write(block)
        if checksum.hexdigest() == wanted.checksum:
            self._cache.add(wanted.checksum, draft.replace(target / wanted.path))
        elif not wanted.is_image:  # a batch lists an image that is absent, and goes on
            raise Refusal(f"The job's file {wanted.path} does not match its checksum.", code="bad_job_record")

    def _call(self, step: Step, action: str, timeout: float = _BRIEF, **request: Any) -> Any:
        with _translated():
            return self._api.call(*_route(step, action), params=_caller(step), timeout=timeout, **request)


class _Stream:
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = blocks, b""

    def read(self, size: int) -> Iterator[bytes]:
        while size:
            if not (block := self._rest or next(self._blocks, b"")):
                raise CutOff("The reply was cut short.")
            piece, self._rest = block[:size], block[size:]
            size -= len(piece)
            yield piece


def _route(step: Step, action: str) -> tuple[str, ...]:
    return "POST", "steps", step.job_id, str(step.index), action


def _caller(step: Step) -> dict[str, str]:
    return {"worker": step.worker, "release": RELEASE}


@contextmanager
def _translated(passing: tuple[int, ...] = _PASSING) -> Iterator[None]:
    """The client's errors, as the desk would raise them."""
    try:
        yield
    except landmarkd.Error as error:
        if error.status in passing:
            raise CutOff(error.detail) from error
        raise (NotFound if error.status == 404 else Refusal)(error.detail, code=error.code) from error


def _insist(call: Callable[[], Result]) -> Result:
    deadline = time.monotonic() + _SECONDS_TO_INSIST
    while True:
        try:
            return call()
        except CutOff as error:
            if time.monotonic() > deadline:
                raise
            logger.warning("Waiting for the service: %s", error)
            time.sleep(1)
