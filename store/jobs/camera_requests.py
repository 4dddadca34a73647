"""What the jobs on several cameras are asked. They come with files, and need no data set."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from models.cameras.boards import Board
from models.shapes.measurements import Measurement, Unit

_Name = Annotated[str, Field(max_length=1000)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Calibrating(_Strict):
    rig: _Name | None = Field(default=None, description="Keep the calibration as a new version of this rig.")
    unit: Unit | None = Field(default=None, description="Of the board's lengths, if its file does not say.")
    board: Board | None = Field(default=None, description="In place of a board.toml.")


class BoardFile(_Strict):
    camera: str
    name: str
    is_video: bool


class CalibrateRequest(_Strict):
    """As it is stored."""

    kind: Literal["calibrate"] = "calibrate"
    board: Board
    files: list[BoardFile]


class ViewSource(_Strict):
    """Where a camera's points come from: a file that is sent along, or a detect job."""

    file: _Name | None = None
    job: _Name | None = None
    dataset: _Name | None = Field(default=None, description="With `video`: the footage of a file's tracks.")
    video: _Name | None = Field(default=None, description="Needed if the job has several.")
    digest: _Name | None = Field(default=None, description="Of that video. It is filled in.")
    folder: _Name | None = Field(
        default=None, description="For a job on photos: the one that is this camera's."
    )
    lag: int = Field(
        default=0, ge=-(10**6), le=10**6, description="Its frame that shows the others' frame 0."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.file is None) == (self.job is None):
            raise ValueError("a view is either a file or a job")
        return self


class Triangulating(_Strict):
    rig: _Name | None = Field(default=None, description="A stored rig, in place of a calibration.toml.")
    views: dict[_Name, ViewSource] = Field(description="By the name of the camera.")
    min_confidence: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Points below it are not seen. Left out: 0, or 0.1 for DeepLabCut.",
    )
    rate: float | None = Field(
        default=None, ge=1e-6, le=1e9, description="Frames a second, for tracks without times."
    )


class TriangulateRequest(Triangulating):
    """As it is stored."""

    kind: Literal["triangulate"] = "triangulate"
    measurements: tuple[Measurement, ...] = ()
    landmark_ids: dict[str, dict[str, str]] = {}  # by camera and name, in the set of a view that is a job
