"""A detect job on videos that has succeeded, beside its data set as that is now."""

from contextlib import suppress
from functools import cached_property

from models.shapes.measurements import MeasurementPlan
from runtime.errors import Conflict, Invalid, NotFound
from runtime.settings import Settings
from store.datasets.dataset import Dataset
from store.datasets.landmarks import in_model_names
from store.datasets.store import DatasetStore
from store.jobs.store import JobStore
from store.jobs.tracks import Tracks
from store.results.plans import measuring_of
from store.results.track_edits import EditedTracks, corrections_of


class TrackedJob:
    """Landmarks go by the model's names throughout."""

    def __init__(self, job_id: str, settings: Settings) -> None:
        self._jobs, self._datasets = JobStore(settings), DatasetStore(settings)
        self.record = job = self._jobs.get(job_id)
        if not job.videos:
            raise Invalid(f"Job {job_id} ran on no video, so it has no tracks.", code="wrong_kind")
        if job.status != "succeeded":
            detail = f"Job {job_id} is {job.status}. It has tracks once it has succeeded."
            raise Conflict(detail, code="no_results")
        description = self._jobs.description(job_id)
        assert description is not None
        self._description = description

    def videos(self, name: str | None, corrected: bool, smooth: int = 1) -> list[EditedTracks]:
        """The one that is named, or else all."""
        if name not in (None, *self.record.videos):
            raise NotFound(f"Job {self.record.id} did not run on {str(name)[:200]!r}.", code="unknown_video")
        chosen = Tracks.of_job(self._jobs.folder(self.record.id))
        live = self.live_dataset() if corrected else None
        return [
            EditedTracks(tracks, smooth, corrections_of(tracks, live, self._names(live)) if live else {})
            for video, tracks in chosen.items()
            if name in (None, video)
        ]

    def video(self, name: str | None, corrected: bool, smooth: int = 1) -> EditedTracks:
        if name is None and len(self.record.videos) > 1:
            detail = f"The job has several videos. Name one with `video`, such as {self.record.videos[0]!r}."
            raise Invalid(detail, code="video_needed")
        return self.videos(name, corrected, smooth)[0]

    def live_dataset(self) -> Dataset:
        dataset = self._datasets.open(self.record.dataset)
        if dataset.identity() != self.record.dataset_id:
            detail = f"Job {self.record.id} ran on an earlier data set of that name, which was deleted."
            raise NotFound(detail, code="unknown_dataset")
        return dataset

    def names_in_set(self) -> dict[str, str]:
        """What the data set calls those of the model's landmarks that it has."""
        pairs = zip(self._names(self._dataset), self._dataset.landmarks(), strict=True)
        return {ours: theirs for ours, theirs in pairs if ours in self._description.landmarks}

    def skeleton(self) -> list[list[str]]:
        """The data set's, or else the model's."""
        ours = {theirs: name for name, theirs in self.names_in_set().items()}
        lines = [
            [ours[name] for name in line] for line in self._dataset.skeleton() if set(line) <= ours.keys()
        ]
        return lines or [list(line) for line in self._description.skeleton]

    def plan(self) -> MeasurementPlan:
        return measuring_of(self._dataset, self._names(self._dataset), self._description).plan

    @cached_property
    def _dataset(self) -> Dataset:
        """As it was at submission, if it has been deleted."""
        with suppress(NotFound):
            return self.live_dataset()
        return self._jobs.dataset(self.record.id)

    def _names(self, dataset: Dataset) -> tuple[str, ...]:
        return in_model_names(dataset.layouts(), self._description.landmark_ids, self._description.landmarks)
