"""The results of a triangulate job.

results/points.json     a Reconstruction
results/points          a row for each frame
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from models.arrays import Floats, Indices
from models.cameras.camera import Camera
from models.cameras.limbs import limb_lengths, steadied
from models.cameras.recording import frame_layout
from models.cameras.reports import Fault
from models.cameras.triangulation import reprojection_errors
from models.shapes.measurements import Measurement
from models.tracking.smoothing import smooth_paths
from runtime.errors import Conflict, Invalid
from store.cameras.rows import RowFile
from store.formats.anipose import read_calibration
from store.jobs.camera_requests import ViewSource
from store.jobs.store import RESULTS, JobStore
from store.wording import in_brief

SUMMARY, POINTS, CALIBRATION = "points.json", "points", "calibration.toml"
_STRETCHES = 8  # from which limbs are measured


class ViewOutcome(ViewSource):
    name: str
    size: tuple[int, int]
    left_out: bool
    error: float | None = Field(description="The median distance of its points from the result, in pixels.")
    dropped: float = Field(description="The share of its points that disagreed with the other views.")


class Disagreement(BaseModel):
    """A frame in which one view is at odds with the others."""

    camera: str
    video: str | None = None
    digest: str | None = Field(default=None, description="Of that video.")
    frame: int = Field(description="As that camera's own video numbers it.")
    moment: int = Field(description="As the result numbers it.")
    image: str | None = Field(description="That camera's photo, if the views are photos.")
    error: float = Field(description="Of the worst point, in pixels.")
    landmarks: list[str] = Field(description="Those that disagree.")
    objects: list[dict[str, tuple[float, float]]] = Field(
        description="What the view should show: its own points, with the other views' answer for those."
    )


class Summary(BaseModel):
    first_frame: int
    of_photos: bool = Field(description="The frames are sets of photos, and not in time.")
    frames: int
    landmarks: list[str]
    skeleton: list[tuple[str, str]]
    unit: str
    tracks: list[int]
    individuals: list[str] = Field(description="Each track's name, if any has one.")
    points: int
    at_odds: int = Field(description="Points that are missing because no two views agreed on them.")
    error: float = Field(description="The median reprojection error, in pixels.")
    tolerance: float = Field(description="A view that is off by more pixels than this is dropped.")
    cameras: list[ViewOutcome]
    faults: list[Fault]
    warnings: list[str] = Field(description="The faults' details, and lesser doubts.")
    measurements: list[Measurement] = []


class Reconstruction(Summary):
    photos: list[str] = []  # the name of each frame, if the views are photos
    disagreements: list[Disagreement] = []


def points_file(folder: Path, cameras: int, animals: int, landmarks: int) -> RowFile:
    fields = [("listed", "?"), ("time", "<f8"), *frame_layout(cameras, animals, landmarks).descr]
    return RowFile(folder / POINTS, np.dtype(fields))


@dataclass(frozen=True)
class Points:
    """As they are asked for. Iterating gives each piece's first frame, and its rows."""

    folder: Path
    about: Reconstruction
    smooth: int = 1  # frames in a window
    limbs: tuple[tuple[str, str], ...] = ()  # to keep at one length

    @cached_property
    def cameras(self) -> list[Camera]:
        rig = {
            each.name: each for each in read_calibration((self.folder / CALIBRATION).read_bytes(), "").cameras
        }
        return [rig[view.name] for view in self.about.cameras]

    def __iter__(self) -> Iterator[tuple[int, Floats]]:
        step = max(self._rows.step // 2, self.smooth)
        for start in range(self.about.first_frame, self.about.first_frame + self.about.frames, step):
            yield start, self.frames(start, start + step)

    def frames(self, start: int, stop: int) -> Floats:
        start, stop, margin = start - self.about.first_frame, stop - self.about.first_frame, self.smooth // 2
        rows = self._rows.read(start - margin, stop + margin)
        if len(rows) and (margin or self.limbs):
            sightings, used = rows["sightings"].swapaxes(0, 1), rows["used"].swapaxes(0, 1)
            weights = np.where(used, np.maximum(sightings[..., 2], 0.05), 0).sum(axis=0, dtype=float)
            if margin:
                rows["points"] = smooth_paths(
                    np.arange(float(len(rows))), rows["points"], weights, self.smooth | 1
                )
            if self.limbs:
                rows["points"] = steadied(rows["points"], weights, self._limbs, self._lengths)
            rows["error"] = reprojection_errors(self.cameras, sightings, rows["points"], used)
        return rows[min(margin, start) :][: stop - start]

    def check_landmarks(self, names: tuple[str, ...]) -> None:
        if unknown := [name for name in names if name not in self.about.landmarks]:
            detail = (
                f"There is no landmark {unknown[0]!r}. The points have {in_brief(self.about.landmarks, 100)}."
            )
            raise Invalid(detail, code="unknown_landmark")

    @cached_property
    def _rows(self) -> RowFile:
        about = self.about
        return points_file(self.folder, len(about.cameras), len(about.tracks), len(about.landmarks))

    @cached_property
    def _limbs(self) -> Indices:
        return np.array([[self.about.landmarks.index(name) for name in limb] for limb in self.limbs])

    @cached_property
    def _lengths(self) -> Floats:
        starts = range(0, len(self._rows), self._rows.step)
        some = [
            self._rows.read(at, at + self._rows.step)["points"]
            for at in starts[:: -(-len(starts) // _STRETCHES)]
        ]
        return limb_lengths(np.concatenate(some), self._limbs)


def results_of(jobs: JobStore, job_id: str, *kinds: str) -> Path:
    if (job := jobs.get(job_id)).kind not in kinds:
        raise Invalid(f"Job {job.id} is of the kind {job.kind!r}, not {kinds[0]!r}.", code="wrong_kind")
    if job.status != "succeeded":
        raise Conflict(
            f"Job {job.id} is {job.status}. It has results once it has succeeded.", code="no_results"
        )
    return jobs.folder(job_id) / RESULTS


def open_points(
    jobs: JobStore,
    job_id: str,
    smooth: int = 1,
    steady: bool = False,
    limbs: tuple[tuple[str, str], ...] = (),
) -> Points:
    """`steady` keeps the lines of the skeleton at one length, unless `limbs` names others."""
    folder = results_of(jobs, job_id, "triangulate")
    about = Reconstruction.model_validate_json((folder / SUMMARY).read_bytes())
    if about.photos and (smooth > 1 or steady or limbs):
        raise Invalid(
            "Photos are not in time, so they can be neither smoothed nor steadied.", code="wrong_kind"
        )
    if steady and not (limbs := limbs or tuple(about.skeleton)):
        raise Invalid(
            "These tracks have no skeleton. Name the limbs to steady, as in --limb hip,knee.",
            code="no_skeleton",
        )
    points = Points(folder, about, smooth, tuple(limb for limb in limbs if limb[0] != limb[1]))
    points.check_landmarks(tuple(name for limb in limbs for name in limb))
    return points
