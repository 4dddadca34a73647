"""What every command shares: its way to the API, its output and its exit code."""

import functools
import inspect
import json
import signal
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from runtime.errors import Refusal

if TYPE_CHECKING:
    from app.cli.client import Client

_WHERE = "Where to run"


class Exit(IntEnum):
    FAILED = 1
    REFUSED = 2
    SOME_IMAGES_FAILED = 3
    UNREACHABLE = 4


class Session:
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

    @functools.cached_property
    def api(self) -> "Client":
        from app.cli.client import local_client, remote_client

        return self.closing.enter_context(
            remote_client(self._url, self._key) if self._url else local_client(self._data_dir)
        )

    def move_to_temporary_folder(self) -> Path:
        """From here on, `api` serves a data folder that goes when the command ends."""
        self._data_dir = Path(self.closing.enter_context(tempfile.TemporaryDirectory(prefix="landmarkd-")))
        self._url = None
        del self.api
        return self._data_dir

    def show(self, outcome: Any, *lines: str) -> None:
        typer.echo(json.dumps(outcome, indent=2) if self.as_json else "\n".join(lines))

    def show_table(self, outcome: Any, titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        self.show(outcome, *table_lines(titles, rows))

    def warn(self, *warnings: str) -> None:
        for warning in warnings:
            typer.echo(f"Warning: {warning}", err=True)

    @contextmanager
    def progress(self, title: str) -> Iterator[Callable[[float, str], None]]:
        """A bar on a terminal, and nothing elsewhere."""
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

        console = Console(stderr=True)
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeElapsedColumn(),
        )
        with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
            task = bars.add_task(title, total=1)
            yield lambda share, stage: bars.update(task, completed=share, description=stage or title)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Give a function of a `Session` the session's options, and turn refusals into exit codes."""
    shared = inspect.signature(Session).parameters

    @functools.wraps(function)
    def run(**arguments: Any) -> None:
        for ending in (signal.SIGTERM, signal.SIGHUP):  # tidy up as for Ctrl-C, unless under nohup
            if signal.getsignal(ending) == signal.SIG_DFL:
                signal.signal(ending, signal.default_int_handler)
        session = Session(**{name: arguments.pop(name) for name in shared})
        try:
            with session.closing:
                function(session, **arguments)
        except OSError as error:
            _give_up(session, Refusal(f"{error.filename or 'A file'}: {error.strerror}.", code="bad_path"))
        except Refusal as refusal:
            _give_up(session, refusal)

    _, *own = inspect.signature(function).parameters.values()
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def table_lines(titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[str]:
    table = [[("" if cell is None else str(cell)) for cell in row] for row in (titles, *rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def _give_up(session: Session, refusal: Refusal) -> None:
    if session.as_json:
        session.show({"error": {"code": refusal.code, "detail": refusal.detail}})
    typer.echo(f"Error: {refusal.detail}", err=True)
    if refusal.code == "unreachable":
        raise typer.Exit(Exit.UNREACHABLE)
    raise typer.Exit(Exit.REFUSED if refusal.status < 500 else Exit.FAILED)
