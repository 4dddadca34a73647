"""The commands that run the service. An option left out comes from its LANDMARKD_* variable."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from runtime.errors import Invalid, Refusal

if TYPE_CHECKING:
    from runtime.settings import Settings

DataDir = Annotated[
    Path | None,
    typer.Option(help="Where data sets, models and jobs are kept.", show_default="your user data folder"),
]
Workers = Annotated[int | None, typer.Option(help="How many jobs run at once.", show_default="one a core")]
RedisUrl = Annotated[str | None, typer.Option(help="Prefer the variable REDIS_URL if it holds a password.")]


def serve(
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="Serve this model file, and store nothing. Repeatable."),
    ] = None,
    host: Annotated[
        str | None, typer.Option(help="Any but loopback needs LANDMARKD_API_KEY.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[int | None, typer.Option(help="0 picks a free one.", show_default="8000")] = None,
    data_dir: DataDir = None,
    workers: Workers = None,
    api_processes: Annotated[
        int | None,
        typer.Option(help="How many processes answer requests.", show_default="one a core, up to 4"),
    ] = None,
    redis_url: RedisUrl = None,
    demo: Annotated[
        bool, typer.Option("--demo", envvar="LANDMARKD_DEMO", help="Train a demo model on drawn fish.")
    ] = False,
) -> None:
    """Serve the API and the web page, with workers and, unless REDIS_URL is set, a private Redis."""
    from app.process import launcher

    options = {"host": host, "port": port, "workers": workers, "api_processes": api_processes}
    with _starting(data_dir=data_dir, redis_url=redis_url, models=model or None, **options) as settings:
        if settings.models:
            if demo:
                raise Invalid("--demo needs a data folder, and --model serves without one. Leave one out.")
            names = ", ".join(settings.models)
            return launcher.serve_files(
                settings, lambda url: typer.echo(f"landmarkd is serving {names} at {url}")
            )

        def on_ready(url: str) -> None:
            typer.echo(f"landmarkd is serving at {url} from {settings.data_dir}")
            if demo:
                from app.demo.setup import set_up_demo

                set_up_demo(settings, url)

        launcher.serve(settings, on_ready)


def worker(data_dir: DataDir = None, workers: Workers = None, redis_url: RedisUrl = None) -> None:
    """Run jobs for a service whose REDIS_URL and data folder this shares."""
    from app.process import launcher

    with _starting(data_dir=data_dir, workers=workers, redis_url=redis_url) as settings:
        launcher.work(settings)


@contextmanager
def _starting(**options: Any) -> Iterator["Settings"]:
    from runtime.settings import read_settings

    try:
        yield read_settings(**options)
    except Refusal as refusal:
        typer.echo(f"Error: {refusal.detail}", err=True)
        raise typer.Exit(2) from None
