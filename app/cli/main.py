"""The `landmarkd` command. Its modules import anything heavy inside a command, so that it starts quickly."""

from importlib.metadata import version
from typing import Annotated

import typer

from app.cli import cameras, datasets, jobs, models
from app.cli.behaviour import behaviour
from app.cli.detect import detect
from app.cli.serve import serve, worker
from app.cli.train import evaluate, train


def _print_release(asked: bool) -> None:
    if asked:
        typer.echo(f"landmarkd {version('landmarkd')}")
        raise typer.Exit


def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_release, help="Show the release.")] = False,
) -> None:
    """What may come before a command."""


def create_cli() -> typer.Typer:
    cli = typer.Typer(
        help="Learn an object's landmarks from marked images, and find them in new ones.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for command in (
        train,
        detect,
        behaviour,
        evaluate,
        cameras.calibrate,
        cameras.triangulate,
        serve,
        worker,
    ):
        cli.command()(command)
    for name, purpose, commands in (
        ("models", "List, promote, export and import models.", models.COMMANDS),
        ("datasets", "Keep data sets, and convert their labels.", datasets.COMMANDS),
        ("rigs", "List, promote, export and import calibrated cameras.", cameras.COMMANDS),
        ("jobs", "List and cancel jobs, and export their results.", jobs.COMMANDS),
    ):
        group = typer.Typer(help=purpose, no_args_is_help=True)
        for verb, function in commands.items():
            group.command(verb)(function)
        cli.add_typer(group, name=name)
    return cli


def main() -> None:
    create_cli()()
