"""What each kind of job is asked."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from models.context.options import ContextOptions, RootBox
from models.detection import DetectOptions, Search
from models.landmarks.options import LandmarkOptions

JobKind = Literal["landmarks", "context", "evaluate", "detect"]

_NULL_IS_EMPTY = BeforeValidator(lambda value: {} if value is None else value)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SearchOptions(_Strict):
    max_objects: int = Field(default=DetectOptions.max_objects, ge=1)
    min_confidence: float = Field(
        default=DetectOptions.min_confidence, ge=0, le=1, description="0 always answers."
    )
    search: Search = Field(
        default=DetectOptions.search,
        description="`whole` is fast, `parts` survives a half-hidden object, `auto` tries both if unsure.",
    )


class _Request(_Strict):
    dataset: str = Field(max_length=200)
    model: str = Field(max_length=200, description="The name to train under, or a reference to run.")


class LandmarksRequest(_Request):
    kind: Literal["landmarks"]
    options: Annotated[LandmarkOptions, _NULL_IS_EMPTY] = LandmarkOptions.model_validate({})


class ContextRequest(_Request):
    kind: Literal["context"]
    root: RootBox
    roots: tuple[RootBox, ...] = Field(default=(), max_length=100, description="Boxes on further images.")
    options: Annotated[ContextOptions, _NULL_IS_EMPTY] = ContextOptions.model_validate({})


class EvaluateRequest(_Request):
    kind: Literal["evaluate"]
    options: Annotated[_Strict, _NULL_IS_EMPTY] = _Strict()


class DetectRequest(_Request):
    kind: Literal["detect"]
    options: Annotated[SearchOptions, _NULL_IS_EMPTY] = SearchOptions()


JobRequest = Annotated[
    LandmarksRequest | ContextRequest | EvaluateRequest | DetectRequest, Field(discriminator="kind")
]
