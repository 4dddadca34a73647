"""The results of a detect job on videos."""

from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Literal
from urllib.parse import quote

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, ValidationError

from app.api.dependencies import SettingsDep
from app.api.transfers import export_response
from runtime.errors import Conflict, Invalid, NotFound
from runtime.settings import Settings
from store.datasets.dataset import Dataset
from store.datasets.landmarks import in_model_names
from store.datasets.store import DatasetStore
from store.datasets.videos import VideoRecord, find_same_video
from store.formats.tracks import write_deeplabcut, write_native
from store.jobs.store import JobRecord, JobStore
from store.jobs.track_confidence import frame_confidences, worst_moments
from store.jobs.track_edits import EditedTracks, corrections_of
from store.jobs.tracks import Tracks
from store.replies import CONFIDENCE_DIGITS
from store.track_replies import FrameResult, frame_results

router = APIRouter(prefix="/v1/jobs/{job_id}/tracks", tags=["videos"])

_FILES = {200: {"content": {"text/csv": {}, "video/mp4": {}}}}


class Choice(BaseModel):
    video: str | None = Field(default=None, description="Needed if the job has several, except for `csv`.")
    corrected: bool = Field(default=False, description="Frames that have labels give those instead.")


class TracksQuery(Choice):
    format: Literal["json", "csv", "deeplabcut", "mp4"] = "json"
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
    skeleton: list[list[str]]
    tracks: int
    items: list[FrameResult]


class Moment(BaseModel):
    frame: int
    time: float
    confidence: float


class ConfidenceStrip(BaseModel):
    parts: list[float] = Field(description="The lowest confidence in each equal part of the video.")
    worst: list[Moment] = Field(description="Worst first, and at least a second apart.")


@router.get("", response_model=TrackPage, responses=dict(_FILES.items()))
def get_tracks(job_id: str, query: Annotated[TracksQuery, Query()], settings: SettingsDep) -> Response:
    """A page of frames as JSON, or all as a file. The job's `results` answers the same."""
    tracked = _Tracked(job_id, settings, query, query.smooth)
    job = tracked.job
    if query.format == "csv":
        write = partial(write_native, tracked.videos, all_points=query.all_points)
        return export_response(f"{job.dataset}-{job.model}", "csv", write)
    chosen = tracked.only()
    record, names = chosen.tracks.video.record, chosen.tracks.landmarks
    stem = f"{PurePosixPath(record.name).stem}-{job.model}"
    if query.format == "deeplabcut":
        return export_response(
            stem, "deeplabcut", partial(write_deeplabcut, chosen, all_points=query.all_points)
        )
    if query.format == "mp4":
        from app.api.video_overlay import overlay_mp4

        content = overlay_mp4(find_same_video(tracked.dataset().folder, record), chosen, tracked.skeleton())
        headers = {"Content-Disposition": f"attachment; filename*=utf-8''{quote(stem)}.mp4"}
        return StreamingResponse(content, headers=headers, media_type="video/mp4")
    page = TrackPage(
        total=record.frames,
        dataset=job.dataset,
        model=job.model,
        version=job.version,
        video=record,
        landmarks=list(names),
        skeleton=tracked.skeleton(),
        tracks=chosen.count,
        items=frame_results(chosen.frames(query.offset, query.offset + query.limit), names),
    )
    return Response(page.model_dump_json(), media_type="application/json")


@router.get("/confidence")
def get_confidence(
    job_id: str, query: Annotated[ConfidenceQuery, Query()], settings: SettingsDep
) -> ConfidenceStrip:
    """A frame's confidence is that of its least sure object and that object's points; 0 if one is missing."""
    chosen = _Tracked(job_id, settings, query).only()
    video, confidences = chosen.tracks.video, frame_confidences(chosen).astype(float).round(CONFIDENCE_DIGITS)
    starts = np.linspace(0, len(confidences), min(query.parts, len(confidences)), endpoint=False).astype(int)
    worst = worst_moments(confidences, round(video.record.rate), query.worst)
    moments = zip(worst.tolist(), video.file.timeline.times(worst), confidences[worst], strict=True)
    return ConfidenceStrip(
        parts=np.minimum.reduceat(confidences, starts).tolist(),
        worst=[Moment(frame=frame, time=time, confidence=value) for frame, time, value in moments],
    )


def tracks_response(job: JobRecord, request: Request) -> Response:
    """For the route that gives any detect job's results."""
    try:
        query = TracksQuery.model_validate(dict(request.query_params))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    return get_tracks(job.id, query, request.app.state.settings)


class _Tracked:
    """A job's tracks of the chosen videos."""

    def __init__(self, job_id: str, settings: Settings, choice: Choice, smooth: int = 1) -> None:
        self._jobs, self._datasets = JobStore(settings), DatasetStore(settings)
        self.job = job = self._jobs.get(job_id)
        if not job.videos:
            raise Invalid(f"Job {job_id} ran on no video, so it has no tracks.", code="wrong_kind")
        if job.status != "succeeded":
            raise Conflict(
                f"Job {job_id} is {job.status}. It has tracks once it has succeeded.", code="no_results"
            )
        if choice.video not in (None, *job.videos):
            raise NotFound(f"Job {job_id} did not run on {str(choice.video)[:200]!r}.", code="unknown_video")
        description = self._jobs.description(job_id)
        assert description is not None
        self._description = description
        self.videos = [
            EditedTracks(tracks, smooth, self._corrections(tracks) if choice.corrected else {})
            for name, tracks in Tracks.of_job(self._jobs.folder(job_id)).items()
            if choice.video in (None, name)
        ]

    def only(self) -> EditedTracks:
        if len(self.videos) > 1:
            detail = f"The job has several videos. Name one, as in ?video={quote(self.job.videos[0])}."
            raise Invalid(detail, code="video_needed")
        return self.videos[0]

    def dataset(self) -> Dataset:
        return self._datasets.open(self.job.dataset)

    def skeleton(self) -> list[list[str]]:
        """The data set's as it is now, or else the model's, in the model's names."""
        try:
            dataset = self.dataset()
            theirs = dict(zip(dataset.landmarks(), self._in_model_names(dataset), strict=True))
            lines = [[theirs[name] for name in line] for line in dataset.skeleton()]
        except NotFound:
            lines = []
        return lines or [list(line) for line in self._description.skeleton]

    def _corrections(self, tracks: Tracks) -> dict[int, np.ndarray]:
        dataset = self.dataset()
        return corrections_of(tracks, dataset, self._in_model_names(dataset))

    def _in_model_names(self, dataset: Dataset) -> tuple[str, ...]:
        return in_model_names(dataset.layouts(), self._description.landmark_ids, self._description.landmarks)
