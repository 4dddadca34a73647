"""The results of a detect job on videos."""

from typing import Annotated, Any, Literal
from urllib.parse import quote

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, ValidationError

from app.api.dependencies import SettingsDep
from app.api.downloads import result_name, table_response
from app.api.transfers import EXPORTS
from runtime.errors import Invalid
from store.datasets.videos import VideoRecord
from store.exports.formats import OF_ONE_VIDEO, OF_TRACKS, ExportFormat
from store.jobs.store import JobRecord
from store.replies import CONFIDENCE_DIGITS
from store.results.track_confidence import frame_confidences, worst_moments
from store.results.track_replies import FrameResult, frame_results
from store.results.track_suggestions import SuggestedFrame, suggested_frames
from store.results.tracked import TrackedJob, open_tracks

router = APIRouter(prefix="/v1/jobs/{job_id}/tracks", tags=["videos"])

_FILES: dict[int | str, dict[str, Any]] = {200: {"content": EXPORTS[200]["content"] | {"video/mp4": {}}}}


class Choice(BaseModel):
    video: str | None = Field(
        default=None,
        description="Its name or digest. Needed if the job has several, but for the tables of all.",
    )
    corrected: bool = Field(default=False, description="Frames that have labels give those instead.")


class TracksQuery(Choice):
    format: Literal["json", "mp4", ExportFormat] = "json"
    current: bool | None = Field(
        default=None,
        description="True: the set's landmarks. False: the model's. Left out: those, in the set's names.",
    )
    smooth: int = Field(default=1, ge=1, le=301, description="Smooth the points over this many frames.")
    all_points: bool = Field(default=False, description="For a file: also write hidden points.")
    offset: int = Field(default=0, ge=0, le=10**9, description="For JSON: the first frame.")
    limit: int = Field(default=100, ge=1, le=5000)


class ConfidenceQuery(Choice):
    parts: int = Field(default=1000, ge=1, le=100_000, description="Cut the video into at most so many.")
    worst: int = Field(default=20, ge=1, le=1000)


class TrackPage(BaseModel):
    total: int = Field(description="Frames.")
    dataset: str
    model: str
    version: int | None
    video: VideoRecord
    landmarks: list[str]
    names_in_set: dict[str, str] = Field(description="What the data set now calls each of them.")
    skeleton: list[list[str]]
    tracks: int
    individuals: list[str | None] = Field(description="Each track's name.")
    items: list[FrameResult]


class Moment(BaseModel):
    frame: int
    time: float
    confidence: float


class ConfidenceStrip(BaseModel):
    parts: list[float] = Field(description="The lowest confidence in each equal part of the video.")
    worst: list[Moment] = Field(description="Worst first, and at least a second apart.")


@router.get("", response_model=TrackPage, responses=_FILES)
def get_tracks(job_id: str, query: Annotated[TracksQuery, Query()], settings: SettingsDep) -> Response:
    """A page of frames as JSON, or all as a file. The job's `results` answers the same."""
    tracked = open_tracks(
        settings, job_id, **query.model_dump(include={"current", "corrected", "smooth", "all_points"})
    )
    job, resolution = tracked.record, tracked.resolution
    if query.format != "json" and query.format != "mp4":
        return _file(tracked, query.format, query.video)
    chosen, skeleton = tracked.video(query.video), resolution.table().skeleton
    if query.format == "mp4":
        from app.api.video_overlay import overlay_mp4

        content, name = (
            overlay_mp4(tracked.footage(chosen), chosen, skeleton),
            result_name(job, chosen.record.name),
        )
        headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(name)}.mp4"}
        return StreamingResponse(content, headers=headers, media_type="video/mp4")
    in_set = resolution.layouts[0].names
    page = TrackPage(
        total=chosen.record.frames,
        dataset=job.dataset,
        model=job.model,
        version=job.version,
        video=chosen.record,
        landmarks=list(resolution.landmarks),
        names_in_set={
            each.name: in_set[each.in_set] for each in resolution.columns if each.in_set is not None
        },
        skeleton=list(map(list, skeleton)),
        tracks=chosen.count,
        individuals=[chosen.name_of(track + 1) or None for track in range(chosen.count)],
        items=frame_results(chosen, query.offset, query.offset + query.limit),
    )
    return Response(page.model_dump_json(), media_type="application/json")


@router.get("/confidence")
def get_confidence(
    job_id: str, query: Annotated[ConfidenceQuery, Query()], settings: SettingsDep
) -> ConfidenceStrip:
    """A frame's confidence is that of its least sure object and that object's points; 0 if one is missing."""
    chosen = open_tracks(settings, job_id, corrected=query.corrected).video(query.video)
    video, confidences = chosen.tracks.video, frame_confidences(chosen).astype(float).round(CONFIDENCE_DIGITS)
    starts = np.linspace(0, len(confidences), min(query.parts, len(confidences)), endpoint=False).astype(int)
    worst = worst_moments(confidences, round(video.record.rate), query.worst)
    moments = zip(worst.tolist(), video.file.timeline.times(worst), confidences[worst], strict=True)
    return ConfidenceStrip(
        parts=np.minimum.reduceat(confidences, starts).tolist(),
        worst=[Moment(frame=frame, time=time, confidence=value) for frame, time, value in moments],
    )


@router.get("/suggestions")
def get_suggestions(
    job_id: str,
    settings: SettingsDep,
    video: str | None = None,
    count: Annotated[int, Query(ge=1, le=200)] = 10,
) -> list[SuggestedFrame]:
    """The frames whose labels would teach the model most. `POST /v1/datasets/{name}/frames` adds them."""
    return suggested_frames(open_tracks(settings, job_id).video(video), count)


def tracks_response(job: JobRecord, request: Request) -> Response:
    """For the route that gives any detect job's results."""
    try:
        query = TracksQuery.model_validate(dict(request.query_params))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    return get_tracks(job.id, query, request.app.state.settings)


def _file(tracked: TrackedJob, format: ExportFormat, video: str | None) -> Response:
    if format not in OF_TRACKS:
        raise Invalid(f"Tracks cannot be written as {format}. Use {', '.join(OF_TRACKS)}.", code="bad_format")
    if format in OF_ONE_VIDEO or video:
        video = tracked.video(video).record.name
    return table_response(result_name(tracked.record, video), format, tracked.table(video))
