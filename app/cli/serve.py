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
    options = {"host": host, "port": port, "workers": workers, "api_processes": api_processes}
    with _starting(data_dir=data_dir, redis_url=redis_url, models=model or None, **options) as settings:
        from app.process import launcher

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


def worker(
    url: Annotated[
        str | None, typer.Option(help="The service's address. The data folder is then only a cache.")
    ] = None,
    data_dir: DataDir = None,
    workers: Workers = None,
    redis_url: RedisUrl = None,
) -> None:
    """Run jobs for a service. It needs REDIS_URL, and its data folder or --url with LANDMARKD_API_KEY."""
    with _starting(url=url, data_dir=data_dir, workers=workers, redis_url=redis_url) as settings:
        from app.process import launcher

        launcher.work(settings)


@contextmanager
def _starting(**options: Any) -> Iterator["Settings"]:
    """The launcher imports NumPy, so it has to wait for this."""
    from runtime.logs import configure_logging
    from runtime.process import configure_process
    from runtime.settings import read_settings

    try:
        configure_process(settings := read_settings(**options))
        configure_logging(settings.log_level)
        yield settings
    except Refusal as refusal:
        typer.echo(f"Error: {refusal.detail}", err=True)
        raise typer.Exit(2) from None
