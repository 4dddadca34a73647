"""What users have changed of who is who in a video: `results/<the video's first chunk>.edits.json`."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from models.arrays import Indices

Track = Annotated[int, Field(ge=1, le=10**6)]


class _Edit(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Exchange(_Edit):
    """From `frame` on, each of the tracks has the other's object."""

    action: Literal["exchange"]
    tracks: tuple[Track, Track]
    frame: int = Field(ge=0, le=10**9)


class Join(_Edit):
    """The first track takes the second's object too. They must not share a frame."""

    action: Literal["join"]
    tracks: tuple[Track, Track]


class Naming(_Edit):
    """An empty name takes it away."""

    action: Literal["name"]
    track: Track
    individual: Annotated[
        str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"^[^\x00-\x1f\x7f]*$")
    ]


Edit = Annotated[Exchange | Join | Naming, Field(discriminator="action")]


class TrackEdits(BaseModel):
    edits: list[Edit] = []  # the oldest first
    count: int | None = None  # of the tracks that they leave
    revision: int = 0

    @classmethod
    def read(cls, path: Path) -> "TrackEdits":
        return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()

    def renumbered(self, frames: Indices, tracks: Indices) -> Indices:
        """The present numbers of what the job gave these `tracks` in these `frames`."""
        for edit in self.edits:
            if isinstance(edit, Join):
                tracks = np.where(tracks == edit.tracks[1], edit.tracks[0], tracks)
            elif isinstance(edit, Exchange):
                exchanged = (frames >= edit.frame) & np.isin(tracks, edit.tracks)
                tracks = np.where(exchanged, sum(edit.tracks) - tracks, tracks)
        return tracks

    def renamed(self, names: dict[int, tuple[str, float]]) -> dict[int, tuple[str, float]]:
        """By track, the name and its confidence, which is 1 for one that a user gave."""
        names = dict(names)
        for edit in self.edits:
            if isinstance(edit, Naming):
                names = {track: named for track, named in names.items() if named[0] != edit.individual}
                names.pop(edit.track, None)
                names |= {edit.track: (edit.individual, 1.0)} if edit.individual else {}
            elif isinstance(edit, Join) and (joined := names.pop(edit.tracks[1], None)):
                names.setdefault(edit.tracks[0], joined)
        return names

    def given(self) -> dict[int, tuple[str, float]]:
        """The names that users gave to the tracks themselves, and an empty one where they took it away."""
        names: dict[int, str] = {}
        for edit in self.edits:
            if isinstance(edit, Naming):
                names = {track: name for track, name in names.items() if not name or name != edit.individual}
                names[edit.track] = edit.individual
            elif isinstance(edit, Join):
                names.pop(edit.tracks[1], None)
                if not names.get(edit.tracks[0]):
                    names.pop(edit.tracks[0], None)
        return {track: (name, 1.0) for track, name in names.items()}
