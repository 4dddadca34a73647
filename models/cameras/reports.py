"""What users are told of a calibration and of a triangulation."""

from typing import Literal

from pydantic import BaseModel, Field


class CameraFit(BaseModel):
    name: str
    boards: int = Field(description="Pictures in which the board was found.")
    used: int
    error: float = Field(description="Root mean square of the corners' reprojection errors, in pixels.")


class SharedViews(BaseModel):
    cameras: tuple[str, str]
    views: int = Field(description="Moments at which both saw the board.")


class CalibrationReport(BaseModel):
    error: float
    cameras: list[CameraFit]
    pairs: list[SharedViews]
    warnings: list[str]


class Fault(BaseModel):
    """Something wrong with the rig or the recording, and what was done about it."""

    code: Literal["wrong_camera", "wrong_size", "out_of_step", "poor_fit"]
    camera: str | None
    detail: str
