"""Who a video's tracks are, as the job's last step found: `results/<the video's first chunk>.roster.json`."""

from pathlib import Path

from pydantic import BaseModel

from models.tracking.linking import Crossing
from store.files import move_into_place
from store.jobs.tracks import Tracks

SURE = 0.9  # confidence below which a name or a crossing is worth a look


class Roster(BaseModel):
    names: list[tuple[str, float]] = []  # for each track, with the probability; ("", 0) if it has none
    crossings: list[Crossing] = []  # the least sure first
    leaps: list[tuple[int, int]] = []  # frame and track

    @classmethod
    def read(cls, tracks: Tracks) -> "Roster":
        """Empty for a job of release 0.2.0."""
        path = _path(tracks)
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def write(self, tracks: Tracks) -> None:
        (draft := tracks.chunks[0].path("draft.roster")).write_text(self.model_dump_json(), "utf-8")
        move_into_place(draft, _path(tracks))


def _path(tracks: Tracks) -> Path:
    return tracks.chunks[0].path("roster.json")
