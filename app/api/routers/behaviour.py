"""Speeds, distances, zones and bouts, from tracks."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from app.api.dependencies import DatasetsDep, SettingsDep
from app.api.transfers import text_response
from models.behaviour.plan import BehaviourPlan, Zone
from runtime.errors import Conflict
from runtime.settings import Settings
from store.datasets.index import open_index
from store.datasets.videos import list_videos
from store.exports.behaviour import BehaviourTable, plain, runs_of, write_paths, write_table
from store.results.behaviour import Behaviour, Row
from store.results.behaviour_plans import (
    check_new_names,
    read_behaviour_plan,
    unit_of_figures,
    write_behaviour_plan,
)
from store.results.tracked import Tracking, last_trackings, open_tracks

router = APIRouter(prefix="/v1", tags=["behaviour"])

_FILES: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}, "image/svg+xml": {}}}}


class BehaviourQuery(BaseModel):
    format: Literal["json", "paths", BehaviourTable] = Field(
        default="json", description="`paths` is an SVG plot. The tables are CSV."
    )
    video: str | None = Field(default=None, description="Its name or digest. Left out: all.")
    smooth: int = Field(default=1, ge=1, le=301, description="Smooth the points over this many frames.")
    corrected: bool = Field(default=False, description="Frames that have labels give those instead.")


class VideoPaths(BaseModel):
    video: str
    digest: str
    job: str
    zones: list[Zone]
    paths: dict[int, list[list[list[float]]]] = Field(
        description="By track: unbroken runs of pixels, thinned."
    )


class BehaviourReply(BaseModel):
    summary: list[Row] = Field(default=[], description="A row for each video and individual.")
    bouts: list[Row] = []
    distances: list[Row] = []
    videos: list[VideoPaths] = []
    warnings: list[str] = []


@router.get("/datasets/{name}/behaviour/plan")
def get_behaviour_plan(name: str, datasets: DatasetsDep) -> BehaviourPlan:
    with open_index(datasets.open(name).folder) as index:
        return read_behaviour_plan(index)


@router.put("/datasets/{name}/behaviour/plan")
def define_behaviour(
    name: str, plan: BehaviourPlan, datasets: DatasetsDep, settings: SettingsDep
) -> BehaviourPlan:
    """Replaces the whole plan, which can be undone."""
    check_new_names(settings, dataset := datasets.open(name), plan)
    unit = None if all(each.unit for each in plan.bouts) else unit_of_figures(settings, dataset)
    with datasets.editing(name) as (folder, index):
        write_behaviour_plan(folder, index, plan, unit)
        return read_behaviour_plan(index)


@router.get("/datasets/{name}/behaviour", response_model=BehaviourReply, responses=_FILES)
def get_behaviour_of_set(
    name: str,
    query: Annotated[BehaviourQuery, Query()],
    datasets: DatasetsDep,
    settings: SettingsDep,
) -> Response:
    """Of each of the set's videos, from the last job that tracked it."""
    dataset = datasets.open(name)
    records = [each.record for each in list_videos(dataset.folder)]
    records = [each for each in records if query.video in (None, each.name, each.digest)]
    latest = last_trackings(settings, dataset, records)
    if not latest:
        which = f"video {query.video[:200]!r} that has" if query.video else "video that has"
        raise Conflict(f"The data set {name!r} has no {which} been tracked.", code="no_results")
    chosen: dict[Tracking, str] = {}
    for video, tracking in latest.items():
        if tracking not in chosen or tracking.video == video:  # an untracked copy does not count again
            chosen[tracking] = video
    untracked = [f"{each.name} has not been tracked." for each in records if each.name not in latest]
    return _reply(name, settings, chosen, query, untracked)


@router.get("/jobs/{job_id}/behaviour", response_model=BehaviourReply, responses=_FILES)
def get_behaviour_of_job(
    job_id: str, query: Annotated[BehaviourQuery, Query()], settings: SettingsDep
) -> Response:
    """Of one job's tracks, by its data set's plan."""
    tracked = open_tracks(settings, job_id)
    videos = [tracked.video(query.video)] if query.video else tracked.videos
    chosen = {Tracking(job_id, each.record.name): each.record.name for each in videos}
    return _reply(tracked.record.dataset, settings, chosen, query, [])


def _reply(
    name: str, settings: Settings, chosen: dict[Tracking, str], query: BehaviourQuery, warnings: list[str]
) -> Response:
    """`chosen` has each video's name in the reply. One video is in memory at a time."""

    def videos() -> Iterator[Behaviour]:
        for (job, video), called in chosen.items():
            tracked = open_tracks(settings, job, corrected=query.corrected, smooth=query.smooth)
            yield (each := Behaviour(job, tracked.video(video), called))
            warnings.extend(each.warnings())

    if query.format == "paths":
        return text_response(f"{name}-paths.svg", "image/svg+xml", partial(write_paths, videos()), warnings)
    if query.format != "json":
        write = partial(write_table, videos(), query.format)
        return text_response(f"{name}-{query.format}.csv", "text/csv", write, warnings)
    reply = BehaviourReply()
    for each in videos():
        for table in ("summary", "bouts", "distances"):
            getattr(reply, table).extend(map(plain, getattr(each, table)()))
        record = each.video.record
        paths = {animal.track: runs_of(animal) for animal in each.arena.animals}
        reply.videos.append(
            VideoPaths(video=each.name, digest=record.digest, job=each.job, zones=each.zones, paths=paths)
        )
    reply.warnings = warnings
    return Response(reply.model_dump_json(), media_type="application/json")
