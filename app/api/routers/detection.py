"""Asking a model about one image."""

import time
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from pydantic import AfterValidator, BaseModel, Field

from app.api.inference import IMAGE_BODY, DirectRoute
from app.api.overlays import detections_png, likelihood_png
from models.arrays import Image
from models.detection import Detector
from models.proportions import detect_in_proportion
from models.shapes.measured import FoundRuler
from models.shapes.measurements import Length
from runtime.errors import Invalid
from store.jobs.requests import SearchOptions
from store.media.images import decode_image
from store.media.metadata import image_facts
from store.replies import PIXEL_DIGITS, FoundObject, found_object
from store.results.measured_replies import measure_reply
from worker.rulers import read_ruler
from worker.submission import check_count

router = APIRouter(prefix="/v1/models/{ref}", tags=["detection"], route_class=DirectRoute)

_OR_PICTURE: dict[int | str, dict[str, Any]] = {200: {"content": {"image/png": {}}}}

Rounded = Annotated[float, AfterValidator(lambda value: round(value, PIXEL_DIGITS))]


class DetectQuery(SearchOptions):
    explain: bool = Field(default=False, description="Add the parts that were matched, and their votes.")
    format: Literal["json", "png"] = Field(default="json", description="`png` draws on the image.")
    scale: Length | None = Field(default=None, description="For measurements: units to a pixel.")


class CandidatesQuery(BaseModel):
    count: int = Field(default=10, ge=1)
    format: Literal["json", "png"] = Field(default="json", description="`png` draws a likelihood map.")
    landmark: str | None = Field(default=None, description="Whose map to draw.")


class ImageSize(BaseModel):
    width: int
    height: int


class Reply(BaseModel):
    model: str
    version: int
    image: ImageSize


class DetectReply(Reply):
    objects: list[FoundObject]
    ruler: FoundRuler | None = Field(default=None, exclude_if=lambda value: value is None)


class Place(BaseModel):
    x: Rounded
    y: Rounded
    rotation: Rounded
    scale: Rounded
    log_likelihood: Rounded
    mirrored: bool


class LandmarkPlaces(BaseModel):
    name: str
    candidates: list[Place]


class CandidatesReply(Reply):
    landmarks: list[LandmarkPlaces]


@router.post("/detect", response_model=DetectReply, responses=_OR_PICTURE, openapi_extra=IMAGE_BODY)
async def detect(ref: str, query: Annotated[DetectQuery, Query()], request: Request) -> Response:
    """The objects in an image, most confident first."""
    limit = request.app.state.settings.max_objects
    check_count("max_objects", query.max_objects, limit, "MAX_OBJECTS")

    def work(content: bytes) -> Response:
        asked = Asked(request, ref, content)
        options = replace(query.for_model(asked.model, limit), explain=query.explain)
        aspect = image_facts(content).get("pixel_aspect", 1)
        detections = detect_in_proportion(asked.model, asked.image, aspect, options)
        asked.lap("detect")
        if query.format == "png":
            skeleton = asked.file.describe().skeleton
            return asked.picture(detections_png(asked.in_colour(), detections, asked.model.names, skeleton))
        objects = [found_object(detection, asked.model.names) for detection in detections]
        ruler = None if query.scale else read_ruler(asked.model, asked.image, aspect)
        measure_reply(objects, asked.file, asked.size, content, query.scale, ruler)
        return asked.reply(DetectReply, objects=objects, ruler=ruler)

    return await request.app.state.inference.run(request, work)


@router.post("/candidates", response_model=CandidatesReply, responses=_OR_PICTURE, openapi_extra=IMAGE_BODY)
async def candidates(ref: str, query: Annotated[CandidatesQuery, Query()], request: Request) -> Response:
    """The best places for each landmark alone, by the likelihood of its mixture."""
    check_count("count", query.count, request.app.state.settings.max_candidates, "MAX_CANDIDATES")

    def work(content: bytes) -> Response:
        from models.landmarks.model import LandmarkModel

        asked = Asked(request, ref, content)
        model = asked.model
        if not isinstance(model, LandmarkModel):
            detail = f"{asked.file.label} is a context, and has no candidates. Use detect?explain=true."
            raise Invalid(detail, code="wrong_kind")
        if query.landmark not in model.names and (query.format == "png" or query.landmark is not None):
            given = "missing" if query.landmark is None else repr(query.landmark)
            detail = f"`landmark` is {given}. Give one of: {', '.join(model.names[:100])}."
            raise Invalid(detail, code="unknown_landmark")
        found = model.candidates(asked.image, query.count)
        asked.lap("detect")
        if query.format == "png":
            index = model.names.index(query.landmark)
            places = np.array([(place.x, place.y) for place in found[index]]).reshape(-1, 2)
            likelihoods = model.likelihood_map(asked.image, index)
            return asked.picture(likelihood_png(asked.in_colour(), likelihoods, places))
        landmarks = [
            LandmarkPlaces(name=name, candidates=[Place(**vars(place)) for place in places])
            for name, places in zip(model.names, found, strict=True)
        ]
        return asked.reply(CandidatesReply, landmarks=landmarks)

    return await request.app.state.inference.run(request, work)


class Asked:
    """A model and the image that it is asked about, on a thread of the inference pool."""

    def __init__(self, request: Request, ref: str, content: bytes) -> None:
        if misplaced := request.state.fields.keys() & {
            *DetectQuery.model_fields,
            *CandidatesQuery.model_fields,
        }:
            name = min(misplaced)
            raise Invalid(
                f"`{name}` goes in the address, as ?{name}=, not in the body.", code="invalid_request"
            )
        state = request.app.state
        self._content, self._max_pixels = content, state.settings.max_pixels
        self.file = state.models.resolve(ref)
        self.model: Detector = state.model_cache.load(self.file)
        self._timings: list[str] = []
        self._since = time.perf_counter()
        self.image = decode_image(content, self._max_pixels, colour=self.model.uses_colour)
        self.size = self.image.shape[1], self.image.shape[0]
        self.lap("decode")

    def lap(self, name: str) -> None:
        before, self._since = self._since, time.perf_counter()
        self._timings.append(f"{name};dur={1000 * (self._since - before):.2f}")

    def in_colour(self) -> Image:
        return self.image if self.model.uses_colour else decode_image(self._content, self._max_pixels)

    def reply(self, kind: type[Reply], **fields: Any) -> Response:
        size = ImageSize(width=self.size[0], height=self.size[1])
        reply = kind(model=self.file.name, version=self.file.version, image=size, **fields)
        return self._response(reply.model_dump_json(), "application/json")

    def picture(self, png: bytes) -> Response:
        return self._response(png, "image/png")

    def _response(self, content: str | bytes, media_type: str) -> Response:
        return Response(content, headers={"Server-Timing": ", ".join(self._timings)}, media_type=media_type)
