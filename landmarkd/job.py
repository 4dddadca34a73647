"""Jobs: submitting one, and following it to its end."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

from landmarkd.api import Api, without_none
from landmarkd.errors import Error, JobFailed

SECONDS_OF_PATIENCE = 120  # a job outlives a restart of its service
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.2


class Job:
    """`record` is the job as it was last seen, with the fields of GET /v1/jobs/{id}."""

    def __init__(self, api: Api, record: dict[str, Any]) -> None:
        self.api, self.record = api, record

    @classmethod
    def submit(
        cls, api: Api, kind: str, dataset: str, model: str, options: dict[str, Any], **fields: Any
    ) -> Self:
        request = {"kind": kind, "dataset": dataset, "model": model, "options": without_none(options)}
        return cls(api, api.call("POST", "jobs", json=request | fields))

    def __repr__(self) -> str:
        return f"<Job {self.id}: {self.record['kind']}, {self.status}>"

    @property
    def id(self) -> str:
        return self.record["id"]

    @property
    def status(self) -> str:
        """queued, running, succeeded, failed or cancelled."""
        return self.record["status"]

    @property
    def result(self) -> dict[str, Any]:
        """Empty until the job has succeeded."""
        return self.record["result"] or {}

    def refresh(self) -> Self:
        self.record = self.api.call("GET", "jobs", self.id)
        return self

    def wait(self) -> Self:
        """Show the job's progress until it has succeeded, or raise `JobFailed`."""
        with self.api.feedback.progress("queued") as report:
            pause = _FIRST_PAUSE
            while self._refresh_patiently().status in ("queued", "running"):
                report(self.record["progress"], self.record["stage"])
                left = max(1 - self.record["progress"], 0.2)  # ask more often near the end
                time.sleep(pause := min(1.5 * pause, left * _LONGEST_PAUSE))
        if self.status != "succeeded":
            error = self.record["error"] or {"code": self.status, "detail": "Someone cancelled it."}
            raise JobFailed(f"Job {self.id} did not succeed. {error['detail']}", error["code"], 500)
        self.api.feedback.warn(*self.result.get("unlike_training", ()))
        return self

    def finish(self) -> Self:
        """As `wait`, but Ctrl-C cancels the job."""
        with self.cancelled_on_failure(KeyboardInterrupt):
            return self.wait()

    @contextmanager
    def cancelled_on_failure(self, failure: type[BaseException] = BaseException) -> Iterator[None]:
        try:
            yield
        except failure:
            with suppress(Error):
                self.cancel()
            raise

    def cancel(self) -> None:
        self.record = self.api.call("POST", "jobs", self.id, "cancel")

    def delete(self) -> None:
        """Forget a job that has ended, with its results. A model that it trained stays."""
        self.api.call("DELETE", "jobs", self.id)

    def _refresh_patiently(self) -> Self:
        deadline = time.monotonic() + (0 if self.api.private else SECONDS_OF_PATIENCE)
        while True:
            try:
                return self.refresh()
            except Error as error:
                if error.status < 500 or time.monotonic() >= deadline:
                    raise
                time.sleep(_LONGEST_PAUSE)
