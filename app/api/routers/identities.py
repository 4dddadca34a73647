"""Who is who in a tracked video, and mending that by hand."""

from typing import Annotated

from fastapi import APIRouter, Body, Query

from app.api.dependencies import SettingsDep
from store.jobs.track_edits import Edit
from store.results.identities import Identities, change_identities, identities_of
from store.results.tracked import open_tracks

router = APIRouter(prefix="/v1/jobs/{job_id}/tracks/identities", tags=["videos"])

Video = Annotated[str | None, Query(description="Its name or digest. Needed if the job has several.")]
Revision = Annotated[
    int | None, Query(description="That of the last reply. With it, a change made meanwhile is a 409.")
]


@router.get("")
def get_identities(job_id: str, settings: SettingsDep, video: Video = None) -> Identities:
    """The tracks with their names, the moments at which they may have gone wrong, and the edits so far."""
    return identities_of(open_tracks(settings, job_id).video(video))


@router.post("")
def edit_identities(
    job_id: str,
    edit: Annotated[Edit, Body()],
    settings: SettingsDep,
    video: Video = None,
    revision: Revision = None,
) -> Identities:
    """Exchange two tracks from a frame on, join two, or name one. Every later download has the change."""
    return identities_of(change_identities(open_tracks(settings, job_id).video(video), edit, revision))


@router.post("/undo")
def undo_identity_edit(
    job_id: str, settings: SettingsDep, video: Video = None, revision: Revision = None
) -> Identities:
    """Take back the last edit."""
    return identities_of(change_identities(open_tracks(settings, job_id).video(video), None, revision))
