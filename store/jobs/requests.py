"""What each kind of job is asked."""

import logging
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from models.context.options import ContextOptions, RootBox
from models.detection import DetectOptions, Detector, Search
from models.landmarks.options import LandmarkOptions
from store.jobs.camera_requests import CalibrateRequest, TriangulateRequest

JobKind = Literal["landmarks", "context", "evaluate", "detect", "calibrate", "triangulate"]

_NULL_IS_EMPTY = BeforeValidator(lambda value: {} if value is None else value)

logger = logging.getLogger(__name__)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SearchOptions(_Strict):
    max_objects: int | None = Field(
        default=None,
        ge=1,
        description="Left out: 1, or all that it finds if the model was trained on several.",
    )
    min_confidence: float = Field(
        default=DetectOptions.min_confidence, ge=0, le=1, description="0 always answers."
    )
    search: Search = Field(
        default=DetectOptions.search,
        description="`whole` is fast, `parts` survives a half-hidden object, `auto` tries both if unsure.",
    )

    def for_model(self, model: Detector, limit: int) -> DetectOptions:
        """`limit` is the setting `max_objects`."""
        count = self.max_objects or min(model.most_objects, limit)
        return DetectOptions(count, self.min_confidence, self.search)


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
    videos: list[str] | None = Field(
        default=None,
        description="Track through these videos, or with [] search the images. Left out: all the videos if "
        "the set's images are only their frames.",
    )
    extends: str | None = Field(
        default=None,
        max_length=200,
        description="An earlier batch of this model version. Its options and results are taken over, so only "
        "the images that it has not seen are searched.",
    )


JobRequest = Annotated[
    LandmarksRequest | ContextRequest | EvaluateRequest | DetectRequest, Field(discriminator="kind")
]


def _as_far_as_still_valid(request: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """An option that has since been removed, or whose value is no longer taken, goes back to its default."""
    try:
        return validate(request)
    except ValidationError as error:
        places = [fault["loc"][2:] for fault in error.errors() if fault["loc"][1:2] == ("options",)]
        if not places or not isinstance(options := request["options"], dict) or not options:
            raise
    outdated = {place[0] for place in places if place and place[0] in options} or set(options)
    logger.debug("A stored job's options are outdated: %s", outdated)
    rest = {name: value for name, value in options.items() if name not in outdated}
    return _as_far_as_still_valid(request | {"options": rest}, validate)


StoredRequest = Annotated[
    JobRequest | CalibrateRequest | TriangulateRequest,
    Field(discriminator="kind"),
    WrapValidator(_as_far_as_still_valid),
]
