"""What the client raises."""

from collections.abc import Sequence
from typing import Any


class Error(Exception):
    """`detail` names what is at fault and what to do, `code` is stable, and `status` is HTTP's.

    Of an upload, `file` is the one at fault, and `kinds` are the kinds of object to choose from.
    """

    def __init__(
        self, detail: str, code: str, status: int = 400, file: str | None = None, kinds: Sequence[str] = ()
    ) -> None:
        super().__init__(detail)
        self.detail, self.code, self.status = detail, code, status
        self.file, self.kinds = file, list(kinds)

    def __reduce__(self) -> tuple[Any, ...]:
        """So that it can cross to the parent of a process pool."""
        return type(self), (self.detail, self.code, self.status, self.file, self.kinds)


class NotFound(Error):
    """There is no such model, version, data set, image or job."""


class JobFailed(Error):
    """A job failed or was cancelled."""


class Unreachable(Error):
    """The service does not answer, or something else answers in its place."""
