"""Points in space as JSON."""

import numpy as np
from pydantic import BaseModel, Field

from models.arrays import Floats
from store.cameras.points import Points
from store.replies import TIME_DIGITS

_DIGITS = 6  # enough for a board that is measured in metres


class SeenFrom(BaseModel):
    """An object in one view. Each list follows the job's `landmarks`."""

    seen: list[tuple[float, float] | None] = Field(description="Where its tracks have the point.")
    projected: list[tuple[float, float] | None] = Field(description="Where the point in space appears.")
    used: list[bool]


class PlacedObject(BaseModel):
    track: int
    points: list[tuple[float, float, float] | None]
    errors: list[float | None] = Field(description="Reprojection errors, in pixels.")
    views: dict[str, SeenFrom]


class PlacedFrame(BaseModel):
    frame: int
    time: float | None
    image: str | None
    objects: list[PlacedObject]


def placed_frames(points: Points, start: int, stop: int) -> list[PlacedFrame]:
    about, rows = points.about, points.frames(start, stop)
    projected = [camera.project(rows["points"]) for camera in points.cameras]

    def placed(at: int, animal: int) -> PlacedObject:
        row = rows[at]
        views = {
            camera.name: SeenFrom(
                seen=_listed(row["sightings"][view, animal, :, :2], 2),
                projected=_listed(projected[view][at, animal], 2),
                used=row["used"][view, animal].tolist(),
            )
            for view, camera in enumerate(points.cameras)
        }
        errors = [each and each[0] for each in _listed(row["error"][animal, :, None], 3)]
        return PlacedObject(
            track=about.tracks[animal],
            points=_listed(row["points"][animal], _DIGITS),
            errors=errors,
            views=views,
        )

    seen = np.isfinite(rows["sightings"][..., 0]).any(axis=(1, 3))
    return [
        PlacedFrame(
            frame=start + at,
            time=round(time, TIME_DIGITS) if time == time else None,
            image=about.photos[start + at] if about.photos else None,
            objects=[placed(at, animal) for animal in seen[at].nonzero()[0]],
        )
        for at, time in enumerate(rows["time"].tolist())
    ]


def _listed(points: Floats, digits: int) -> list[list[float] | None]:
    return [each if each[0] == each[0] else None for each in points.astype(float).round(digits).tolist()]
