"""Following objects through frames that a client sends one by one. All state travels in the replies."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, ValidationError

from app.api.inference import DirectRoute
from app.api.routers.detection import Asked, Reply
from runtime.errors import Invalid
from store.jobs.requests import SearchOptions
from store.replies import PIXEL_DIGITS
from store.results.measured_replies import measure_reply
from store.results.track_replies import TrackedObject, tracked_object
from worker.submission import check_count

router = APIRouter(prefix="/v1/models/{ref}", tags=["detection"], route_class=DirectRoute)

_FIELDS = {
    "image": {"type": "string", "format": "binary"},
    "previous": {"type": "string", "description": "The reply to the frame before, as JSON."},
}
_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {"type": "object", "required": ["image"], "properties": _FIELDS}
            }
        },
    }
}

Pixels = Annotated[float, Field(ge=-1e7, le=1e7)]
Point = Annotated[list[Pixels], Field(min_length=2, max_length=2)]
Count = Annotated[int, Field(ge=0, le=10**12)]


class TrackState(BaseModel):
    points: list[Point]
    mirrored: bool
    velocity: Point
    build: list[Point]
    spread: float = Field(ge=1e-6, le=1e6)
    seen: int = Field(ge=1, le=10**12)
    unseen: Count
    run: Count
    best: float = Field(ge=0, le=1)
    shortfall: float = Field(ge=0, le=100)
    doubt: float = Field(ge=0, le=1e9)


class State(BaseModel):
    """For the next call alone. Its fields may change from one release to the next."""

    tracks: list[TrackState] = []
    unsearched: Count = 0
    level: float = Field(default=0, ge=-100, le=100)
    traits: dict[int, list[Pixels]] = {}


class TrackReply(Reply):
    objects: list[TrackedObject]
    state: State


class _Previous(BaseModel):
    state: State


@router.post("/track", response_model=TrackReply, openapi_extra=_BODY)
async def track(ref: str, query: Annotated[SearchOptions, Query()], request: Request) -> Response:
    """The objects in a video's next frame, by track number. Given the last reply, it seldom has to search."""
    limit = request.app.state.settings.max_objects
    check_count("max_objects", query.max_objects or 1, limit, "MAX_OBJECTS")

    def work(content: bytes) -> Response:
        from models.tracking.following import Tracker, points_to_follow
        from models.tracking.identities import Track
        from models.tracking.naming import name_live

        asked = Asked(request, ref, content)
        options = query.for_model(asked.model, limit)
        state = _state_in(request.state.fields.get("previous"), points_to_follow(asked.model))
        tracks = [
            Track(number, **{name: _as_array(value) for name, value in each})
            for number, each in enumerate(state.tracks[: options.max_objects], 1)
        ]
        tracker = Tracker(asked.model, options, tracks, state.unsearched, state.level)
        sightings = tracker.step(asked.image)
        asked.lap("track")
        seen = {each.number: found for each, found in sightings if each.best >= options.min_confidence}
        traits = {number: np.array(each) for number, each in state.traits.items()}
        names = name_live(asked.model, asked.image, seen, traits)
        objects = [tracked_object(n, found, asked.model.names, names.get(n, "")) for n, found in seen.items()]
        measure_reply(objects, asked.file, (asked.image.shape[1], asked.image.shape[0]))
        kept = [{name: _as_list(value) for name, value in vars(each).items()} for each in tracker.tracks]
        state = State(tracks=kept, unsearched=tracker.unsearched, level=tracker.level)
        state.traits = {number: _as_list(each) for number, each in traits.items()}
        return asked.reply(TrackReply, objects=objects, state=state)

    return await request.app.state.inference.run(request, work)


def _state_in(previous: bytes | None, points: int) -> State:
    if not previous or previous == b"null":
        return State()
    try:
        state = _Previous.model_validate_json(previous).state
    except ValidationError as error:
        fault = error.errors()[0]
        detail = (
            f"`previous` is not a reply of this route ({'.'.join(map(str, fault['loc']))}: {fault['msg']})."
        )
        raise Invalid(detail, code="bad_previous") from error
    if any(len(each.points) != points or len(each.build) != points for each in state.tracks):
        raise Invalid(
            "`previous` is a reply of another model. Leave it out to start anew.", code="bad_previous"
        )
    return state


def _as_array(value: Any) -> Any:
    return np.array(value) if isinstance(value, list) else value


def _as_list(value: Any) -> Any:
    return value.round(PIXEL_DIGITS).clip(-1e7, 1e7).tolist() if isinstance(value, np.ndarray) else value
