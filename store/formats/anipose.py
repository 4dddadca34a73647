"""Anipose's calibration.toml, read and written, and its board.toml."""

import json
import tomllib
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    FiniteFloat,
    PositiveInt,
    StringConstraints,
    ValidationError,
)

from models.cameras.boards import Board
from models.cameras.camera import MOST_COEFFICIENTS, Camera
from models.cameras.reports import CalibrationReport
from models.shapes.scales import UNSTATED
from runtime.errors import Invalid, TooLarge
from store.formats.reading import as_text
from store.wording import natural_key

MOST_CAMERAS, MOST_BYTES = 32, 2**20

_Three = tuple[FiniteFloat, FiniteFloat, FiniteFloat]
_FLAT = BeforeValidator(
    lambda value: np.ravel(np.array(value, object)).tolist()
)  # OpenCV gives rows and columns


class _Entry(BaseModel, coerce_numbers_to_str=True):
    name: Annotated[str, StringConstraints(min_length=1, max_length=100)]
    size: tuple[PositiveInt, PositiveInt]
    matrix: tuple[_Three, _Three, _Three]
    distortions: Annotated[list[FiniteFloat], _FLAT, Field(min_length=4, max_length=14)]
    rotation: Annotated[_Three, _FLAT]
    translation: Annotated[_Three, _FLAT]
    fisheye: bool = False


@dataclass(frozen=True)
class Calibration:
    cameras: list[Camera]
    unit: str = UNSTATED
    report: CalibrationReport | None = None


def read_calibration(data: bytes, name: str) -> Calibration:
    document = _parsed(data, name, "bad_calibration")
    metadata = _table(document.pop("metadata", None))
    keys = sorted(
        (key for key, entry in document.items() if "matrix" in _table(entry) or key.startswith("cam_")),
        key=natural_key,
    )
    if not 2 <= len(keys) <= MOST_CAMERAS:
        raise Invalid(
            f"{name} describes {len(keys)} camera{'s' * (len(keys) != 1)}. A calibration has from 2 to "
            f"{MOST_CAMERAS}, each under a heading such as [cam_0].",
            code="bad_calibration",
        )
    cameras = [_camera(document[key], f"{name}, [{key}]") for key in keys]
    names = [camera.name for camera in cameras]
    if twice := [each for each in names if names.count(each) > 1]:
        raise Invalid(f"{name} has two cameras named {twice[0]}.", code="bad_calibration")
    try:
        report = CalibrationReport.model_validate(metadata.get("landmarkd"))
    except ValidationError:  # another program made it
        report = None
    return Calibration(cameras, str(metadata.get("unit") or UNSTATED), report)


def write_calibration(calibration: Calibration) -> bytes:
    digits, tables = len(str(len(calibration.cameras) - 1)), []  # Anipose sorts the headings as text
    for index, camera in enumerate(calibration.cameras):
        entry = {field: np.array(getattr(camera, field)).tolist() for field in _Entry.model_fields}
        tables.append(
            _written(f"cam_{index:0{digits}}", {key: value for key, value in entry.items() if value})
        )
    tables.append(_written("metadata", {} if calibration.unit == UNSTATED else {"unit": calibration.unit}))
    if calibration.report:
        report = calibration.report.model_dump()
        lists = {key: report.pop(key) for key in ("cameras", "pairs")}
        tables.append(_written("metadata.landmarkd", report))
        tables += [
            _written(f"[metadata.landmarkd.{key}]", each) for key, rows in lists.items() for each in rows
        ]
    return "\n".join(tables).encode()


def read_board(data: bytes, name: str) -> Board:
    """From a board.toml, or from the section [calibration] of an Anipose project's config.toml."""
    document = _parsed(data, name, "bad_board")
    if section := _table(document.get("calibration")):
        document = {key.removeprefix("board_").replace("_side", ""): value for key, value in section.items()}
        size = np.ravel(np.array(document.get("size"), object))
        document |= dict(zip(("board_x", "board_y"), size, strict=False))
        document["dict_size"] = document.get("marker_dict_number", 50)
        if document.get("type") != "charuco":
            document.pop("marker_length", None)
    try:
        return Board.model_validate(document)
    except ValidationError as error:
        raise Invalid(f"{name}: {_first(error)}.", code="bad_board") from None


def _parsed(data: bytes, name: str, code: str) -> dict[str, Any]:
    if len(data) > MOST_BYTES:
        raise TooLarge(f"{name} is over a megabyte, which no description of cameras or of a board is.")
    try:
        return tomllib.loads(as_text(data))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Invalid(f"{name} is not a TOML file: {error}.", code=code) from None


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _camera(table: Any, where: str) -> Camera:
    try:
        entry = _Entry.model_validate(table)
    except ValidationError as error:
        raise Invalid(f"{where}: {_first(error)}.", code="bad_calibration") from None
    matrix, most = np.array(entry.matrix), 4 if entry.fisheye else MOST_COEFFICIENTS
    if min(matrix[0, 0], matrix[1, 1]) <= 1 or matrix[2].tolist() != [0, 0, 1]:
        raise Invalid(f"{where}: the matrix is not a calibrated lens's.", code="bad_calibration")
    if any(entry.distortions[most:]):
        raise Invalid(
            f"{where}: a lens with over {most} distortions is not supported.", code="bad_calibration"
        )
    vectors = map(np.array, (entry.distortions[:most], entry.rotation, entry.translation))
    return Camera(entry.name, entry.size, matrix, next(vectors), next(vectors), next(vectors), entry.fisheye)


def _first(error: ValidationError) -> str:
    fault = error.errors()[0]
    return ": ".join([*map(str, fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")])


def _written(heading: str, entries: dict[str, Any]) -> str:
    """JSON's numbers, strings and lists are TOML's too."""
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in entries.items())
    return f"[{heading}]\n{''.join(lines)}"
