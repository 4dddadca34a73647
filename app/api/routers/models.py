"""Models, their versions and aliases, and their files."""

from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response, UploadFile
from pydantic import BaseModel, Field, StrictInt

from app.api.dependencies import ModelsDep
from models.shapes.curves import Curve
from runtime.errors import Conflict, Invalid, NotFound
from store.datasets.curves import curves_in
from store.datasets.landmarks import namings_of
from store.models.file import SUFFIX, ModelKind, verify
from store.models.store import ModelStore
from store.names import check_name
from worker.rehearsal import check_import

router = APIRouter(prefix="/v1/models", tags=["models"])

_PRIVATE = ("dataset", "dataset_id", "job", "data_digest", "options", "report", "problem")


class Model(BaseModel):
    """One version of a model, with what other versions there are."""

    name: str
    version: int | None = None
    versions: list[int] = []
    aliases: dict[str, int] = {}
    created_at: datetime | None = None
    dataset: str | None = None
    dataset_id: str | None = Field(default=None, description="Tells that set from a later one of its name.")
    job: str | None = None
    kind: ModelKind | None = None
    features: str | None = None
    landmarks: list[str] = []
    landmark_ids: list[str] = []
    skeleton: list[tuple[str, str]] = []
    curves: list[Curve] = []
    settings: dict[str, Any] = Field(
        default={}, description="Those of the data set, such as its measurements."
    )
    problem: str | None = Field(default=None, description="Why the bare name does not mean this version.")
    data_digest: str | None = None
    options: dict[str, Any] | None = None
    report: dict[str, Any] | None = None
    error: str | None = Field(default=None, description="In a list: why this version cannot be served.")


class AliasTarget(BaseModel):
    version: StrictInt


@router.get("")
def list_models(request: Request, models: ModelsDep) -> list[Model]:
    """Each as the version that its bare name means."""
    listed = []
    for name in models.names():
        with suppress(NotFound):
            listed.append(_as_seen_by(request, _describe(models, name)))
    return listed


@router.get("/{ref}")
def get_model(ref: str, request: Request, models: ModelsDep) -> Model:
    """`ref` is `wing@3`, `wing@production`, or `wing`: that alias if it exists, else the newest version."""
    models.resolve(ref).verify()
    return _as_seen_by(request, _describe(models, ref))


@router.delete("/{ref}", status_code=204)
def delete_version(ref: str, models: ModelsDep) -> None:
    models.delete(ref)


@router.get(
    "/{ref}/file", response_class=Response, responses={200: {"content": {"application/octet-stream": {}}}}
)
def export_model(ref: str, models: ModelsDep) -> Response:
    file = models.resolve(ref)
    content = file.read()
    verify(content, file.label)
    disposition = f"attachment; filename*=utf-8''{quote(file.name)}-{file.version}{SUFFIX}"
    return Response(
        content, media_type="application/octet-stream", headers={"Content-Disposition": disposition}
    )


@router.post("/{name}/versions", status_code=201)
def import_model(name: str, file: UploadFile, response: Response, models: ModelsDep) -> Model:
    """The file is checked, loaded and run once before it becomes a version."""
    check_name(name, "model")
    content = file.file.read()
    check_import(content, label := f"The file {file.filename!r}")
    ref = f"{name}@{models.publish(name, content, problem=verify(content, label).problem)}"
    response.headers["Location"] = f"/v1/models/{quote(ref, safe='@')}"
    return _describe(models, ref)


@router.put("/{name}/aliases/{alias}")
def set_alias(name: str, alias: str, target: AliasTarget, models: ModelsDep) -> Model:
    """Promote a version, or roll back to one."""
    models.set_alias(name, alias, target.version)
    return _describe(models, f"{name}@{target.version}")


@router.delete("/{name}/aliases/{alias}", status_code=204)
def delete_alias(name: str, alias: str, models: ModelsDep) -> None:
    models.delete_alias(name, alias)


def _as_seen_by(request: Request, model: Model) -> Model:
    """The detect-only key is handed out, and a report names the training images."""
    if request.state.access == "full":
        return model
    return model.model_copy(update=dict.fromkeys(_PRIVATE))


def _describe(models: ModelStore, ref: str) -> Model:
    facts: dict[str, Any] = {"name": ref.partition("@")[0]}
    try:
        index = models.index(facts["name"])
        try:
            file = models.resolve_in(index, ref)
        except Conflict:  # no version is usable, and the list still shows the model
            file = models.resolve_in(index, f"{ref}@{max(index.versions)}")
        facts |= {"version": file.version, "versions": sorted(index.versions), "aliases": index.aliases}
        facts |= dict(index.versions[file.version])
        facts |= dict(described := file.describe())
        facts["curves"] = curves_in(described.settings, namings_of(described)[0])
    except Invalid as refusal:
        facts["error"] = refusal.detail
    return Model(**facts)
