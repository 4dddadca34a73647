"""The `landmarkd` command. Its modules import anything heavy inside a command, so that it starts quickly."""

import typer

from app.cli import datasets, jobs, models
from app.cli.detect import detect
from app.cli.serve import serve, worker
from app.cli.train import evaluate, train


def create_cli() -> typer.Typer:
    cli = typer.Typer(
        help="Learn an object's landmarks from marked images, and find them in new ones.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for command in (train, detect, evaluate, serve, worker):
        cli.command()(command)
    for name, purpose, commands in (
        ("models", "List, promote, export and import models.", models.COMMANDS),
        ("datasets", "Keep data sets, and convert their labels.", datasets.COMMANDS),
        ("jobs", "List and cancel jobs, and export their results.", jobs.COMMANDS),
    ):
        group = typer.Typer(help=purpose, no_args_is_help=True)
        for verb, function in commands.items():
            group.command(verb)(function)
        cli.add_typer(group, name=name)
    return cli


def main() -> None:
    create_cli()()
