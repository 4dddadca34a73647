"""The `landmarkd` command. Its modules import anything heavy inside a command, so that it starts quickly."""

import typer

from app.cli.serve import serve, worker


def create_cli() -> typer.Typer:
    cli = typer.Typer(
        help="Learn an object's landmarks from marked images, and find them in new ones.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    cli.command()(serve)
    cli.command()(worker)
    return cli


def main() -> None:
    create_cli()()
