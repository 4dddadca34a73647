"""`landmarkd models`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.options import Force, Ref
from app.cli.session import Session, command


@command
def list_all(session: Session) -> None:
    """List the models."""
    models = session.api.call("GET", "models")
    _show(session, models, models)


@command
def show(session: Session, model: Ref) -> None:
    """Describe one version; --json has its whole report."""
    described = session.api.call("GET", "models", model)
    _show(session, described, [described])


@command
def export(
    session: Session,
    model: Ref,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", dir_okay=False, show_default="NAME-VERSION.landmarkd")
    ] = None,
    force: Force = False,
) -> None:
    """Save one version as a file."""
    chosen = session.service.model(model)
    output = chosen.export(output, force=force)
    outcome = {"model": chosen.name, "version": chosen.version, "output": str(output)}
    session.show(outcome, f"Wrote {chosen.ref} to {output}.")


@command
def import_(
    session: Session,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    model: Annotated[str, typer.Option("--model", "-m", help="The name to add it to.")],
) -> None:
    """Add an exported file as a new version."""
    added = session.service.import_model(file, model)
    if added.version < max(added.description["versions"]):
        session.warn(
            f"The file is {added.ref} already, so no version was added. "
            f"For the bare name to mean it, run `landmarkd models promote {added.ref}`."
        )
    session.show(added.description, f"Imported {added.ref}.")


@command
def promote(session: Session, model: Ref, alias: str = "production") -> None:
    """Point an alias at a version. A model's bare name means its production alias."""
    chosen = session.service.model(model)
    chosen.promote(alias)
    session.show(chosen.description, f"{chosen.name}@{alias} is now {chosen.ref}.")


@command
def demote(session: Session, model: Ref, alias: str = "production") -> None:
    """Take an alias off. Without production, a model's bare name means its newest version."""
    name = model.partition("@")[0]
    session.api.call("DELETE", "models", name, "aliases", alias)
    session.show({"model": name, "removed": alias}, f"{name} has no alias {alias} any more.")


@command
def delete(session: Session, model: Annotated[str, typer.Argument(help="wing@3.")]) -> None:
    """Delete one version."""
    session.api.call("DELETE", "models", model)
    session.show({"deleted": model}, f"Deleted {model}.")


COMMANDS = {
    "list": list_all,
    "show": show,
    "promote": promote,
    "demote": demote,
    "export": export,
    "import": import_,
    "delete": delete,
}


def _show(session: Session, outcome: Any, models: list[dict[str, Any]]) -> None:
    session.warn(*(model["error"] for model in models if model["error"]))
    rows = [
        (
            *(model["name"], model["version"], model["kind"], len(model["landmarks"])),
            f"{error['percent_of_span']:.2f}" if (error := (model["report"] or {}).get("error")) else None,
            ",".join(map(str, model["versions"])),
            ",".join(f"{alias}={version}" for alias, version in model["aliases"].items()),
        )
        for model in models
    ]
    session.show_table(
        outcome, ("name", "version", "kind", "landmarks", "error %", "versions", "aliases"), rows
    )
