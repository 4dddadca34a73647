"""What every command shares: its way to the API, its output and its exit code."""

import functools
import inspect
import json
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

import landmarkd
from landmarkd.api import Api
from landmarkd.feedback import Feedback
from runtime.errors import Refusal

_WHERE = "Where to run"


class Exit(IntEnum):
    FAILED = 1
    REFUSED = 2
    SOME_IMAGES_FAILED = 3
    UNREACHABLE = 4


class Options:
    """Options that several commands share, as the parameters of a subclass's `__init__`.

    A command takes them all by having one parameter of that class, and so may another group.
    """


class Session(Options):
    def __init__(
        self,
        as_json: Annotated[bool, typer.Option("--json", help="Print the outcome as JSON.")] = False,
        url: Annotated[
            str | None,
            typer.Option(envvar="LANDMARKD_URL", help="Use this running service.", rich_help_panel=_WHERE),
        ] = None,
        key: Annotated[
            str | None,
            typer.Option(
                "--key", "--api-key", envvar="LANDMARKD_API_KEY", help="Its key.", rich_help_panel=_WHERE
            ),
        ] = None,
        data_dir: Annotated[
            Path | None,
            typer.Option(
                envvar="LANDMARKD_DATA_DIR", help="The data folder, without --url.", rich_help_panel=_WHERE
            ),
        ] = None,
    ) -> None:
        self.as_json = as_json
        self.closing = ExitStack()
        self._url, self._key, self._data_dir = url, key, data_dir
        feedback = Feedback(shows_progress=sys.stderr.isatty())
        self.warn, self.progress = feedback.warn, feedback.progress

    @functools.cached_property
    def service(self) -> landmarkd.Service:
        service = landmarkd.connect(self._url, self._key, self._data_dir, progress=sys.stderr.isatty())
        return self.closing.enter_context(service)

    @property
    def api(self) -> Api:
        return self.service.api

    def show(self, outcome: Any, *lines: str) -> None:
        typer.echo(json.dumps(outcome, indent=2) if self.as_json else "\n".join(lines))

    def show_table(self, outcome: Any, titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        self.show(outcome, *table_lines(titles, rows))


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Spell out the `Options` of a function of a `Session`, and turn its errors into exit codes."""
    _, *own = inspect.signature(function).parameters.values()

    @functools.wraps(function)
    def run(**arguments: Any) -> None:
        for ending in (signal.SIGTERM, signal.SIGHUP):  # tidy up as for Ctrl-C, unless under nohup
            if signal.getsignal(ending) == signal.SIG_DFL:
                signal.signal(ending, signal.default_int_handler)
        session = Session(**_taken(_members(Session), arguments))
        try:
            taken = _taken(own, arguments)
            with session.closing:
                function(session, **taken)
        except OSError as error:
            _give_up(session, Refusal(f"{error.filename or 'A file'}: {error.strerror}.", code="bad_path"))
        except (landmarkd.Error, Refusal) as error:
            _give_up(session, error)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in _spelled([*own, *_members(Session)])]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def table_lines(titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    table = [[("" if cell is None else str(cell)) for cell in row] for row in (titles, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def _is_group(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Options)


def _members(group: type[Options]) -> list[inspect.Parameter]:
    return list(inspect.signature(group).parameters.values())


def _spelled(parameters: Iterable[inspect.Parameter]) -> Iterator[inspect.Parameter]:
    for each in parameters:
        yield from _spelled(_members(each.annotation)) if _is_group(each.annotation) else [each]


def _taken(parameters: Iterable[inspect.Parameter], arguments: dict[str, Any]) -> dict[str, Any]:
    return {
        each.name: kind(**_taken(_members(kind), arguments))
        if _is_group(kind := each.annotation)
        else arguments[each.name]
        for each in parameters
    }


def _give_up(session: Session, error: landmarkd.Error | Refusal) -> NoReturn:
    if session.as_json:
        session.show({"error": {"code": error.code, "detail": error.detail}})
    typer.echo(f"Error: {error.detail}", err=True)
    if isinstance(error, landmarkd.Unreachable):
        raise typer.Exit(Exit.UNREACHABLE)
    raise typer.Exit(Exit.REFUSED if error.status < 500 else Exit.FAILED)
