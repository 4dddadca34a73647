"""Rigs of cameras, their versions and aliases, and their files."""

from contextlib import suppress
from datetime import datetime
from urllib.parse import quote

from fastapi import APIRouter, Response, UploadFile
from pydantic import BaseModel

from app.api.dependencies import SettingsDep
from app.api.routers.models import AliasTarget
from models.cameras.reports import CalibrationReport
from runtime.errors import Refusal
from store.cameras.rigs import RigStore, calibration_in
from store.formats.anipose import MOST_BYTES, read_calibration

router = APIRouter(prefix="/v1/rigs", tags=["cameras"])

TOML = "application/toml"


class RigCamera(BaseModel):
    name: str
    size: tuple[int, int]
    position: tuple[float, float, float]


class Rig(BaseModel):
    """One version of a rig, with what other versions there are."""

    name: str
    version: int
    versions: list[int]
    aliases: dict[str, int]
    created_at: datetime
    job: str | None
    unit: str
    cameras: list[RigCamera]
    report: CalibrationReport | None


@router.get("")
def list_rigs(settings: SettingsDep) -> list[Rig]:
    """Each as the version that its bare name means."""
    listed = []
    for name in RigStore(settings).names():
        with suppress(Refusal):
            listed.append(get_rig(name, settings))
    return listed


@router.get("/{ref}")
def get_rig(ref: str, settings: SettingsDep) -> Rig:
    """`ref` is `arena@3`, `arena@production`, or `arena`: that alias, or else the newest version."""
    rigs = RigStore(settings)
    index = rigs.index(ref.partition("@")[0])
    calibration = calibration_in(file := rigs.resolve_in(index, ref))
    return Rig(
        name=file.name,
        version=file.version,
        versions=sorted(index.versions),
        aliases=index.aliases,
        created_at=index.versions[file.version].created_at,
        job=index.versions[file.version].job,
        unit=calibration.unit,
        cameras=[
            RigCamera(name=each.name, size=each.size, position=each.centre.tolist())
            for each in calibration.cameras
        ],
        report=calibration.report,
    )


@router.delete("/{ref}", status_code=204)
def delete_rig_version(ref: str, settings: SettingsDep) -> None:
    """Points that were made with it stay."""
    RigStore(settings).delete(ref)


@router.get("/{ref}/file", response_class=Response, responses={200: {"content": {TOML: {}}}})
def export_rig(ref: str, settings: SettingsDep) -> Response:
    """Anipose's calibration.toml."""
    return calibration_response(RigStore(settings).resolve(ref).read())


@router.post("/{name}/versions", status_code=201)
def import_rig(name: str, file: UploadFile, response: Response, settings: SettingsDep) -> Rig:
    """Add a calibration.toml as a new version."""
    read_calibration(content := file.file.read(MOST_BYTES + 1), file.filename or "The file")
    ref = f"{name}@{RigStore(settings).publish(name, content)}"
    response.headers["Location"] = f"/v1/rigs/{quote(ref, safe='@')}"
    return get_rig(ref, settings)


@router.put("/{name}/aliases/{alias}")
def set_rig_alias(name: str, alias: str, target: AliasTarget, settings: SettingsDep) -> Rig:
    RigStore(settings).set_alias(name, alias, target.version)
    return get_rig(f"{name}@{target.version}", settings)


@router.delete("/{name}/aliases/{alias}", status_code=204)
def delete_rig_alias(name: str, alias: str, settings: SettingsDep) -> None:
    RigStore(settings).delete_alias(name, alias)


def calibration_response(content: bytes) -> Response:
    return Response(
        content, media_type=TOML, headers={"Content-Disposition": "attachment; filename=calibration.toml"}
    )
