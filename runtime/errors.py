"""Refusals that a user can act on. The API, the command line and failed jobs all report these."""

import errno
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class Refusal(Exception):
    """`detail` names what is at fault and what to do; `code` is stable, for programs.

    Of an upload, `file` is the one at fault, and `kinds` are the kinds of object to choose from.
    """

    status = 400
    code = "bad_request"

    def __init__(
        self,
        detail: str,
        *,
        code: str | None = None,
        file: str | None = None,
        kinds: Sequence[str] | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.file, self.kinds = file, kinds


class NotFound(Refusal):
    status = 404
    code = "not_found"


class Conflict(Refusal):
    status = 409
    code = "conflict"


class Stale(Refusal):
    status = 412
    code = "stale"


class TooLarge(Refusal):
    status = 413
    code = "too_large"


class Invalid(Refusal):
    status = 422
    code = "invalid"


class Overloaded(Refusal):
    status = 503
    code = "overloaded"


class StorageUnavailable(Refusal):
    status = 503
    code = "storage_unavailable"


class StorageFull(Refusal):
    status = 507
    code = "storage_full"


@contextmanager
def about(file: str) -> Iterator[None]:
    """A refusal from within is the fault of this file, unless it names another."""
    try:
        yield
    except Refusal as refusal:
        refusal.file = refusal.file or file
        raise


def as_refusal(error: BaseException) -> Refusal | None:
    """What to tell the user about an exception, or None if it is our own fault."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return StorageFull("The disk of the data folder is full. Free some space and try again.")
    return None
