"""Job records. They are the truth about every job: Redis can be filled again from them.

jobs/records/<id>/job.json          with the job's inputs and results beside it
jobs/active/<id>                    marks a job that has not ended
jobs/ended/<kind>.<status>/<id>     where that mark goes afterwards
"""

import logging
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic_core import from_json

from runtime.errors import Conflict, Invalid, NotFound, Overloaded, Refusal
from runtime.settings import Settings
from store.datasets.dataset import Dataset
from store.datasets.videos import find_video, release_videos
from store.files import (
    discard,
    locked,
    make_folder,
    move_into_place,
    sync,
    write_atomically,
)
from store.jobs.attendance import ATTENDANT, is_abandoned
from store.jobs.chunks import Results
from store.jobs.records import Failure, JobRecord
from store.models.file import SUFFIX, Description, ModelKind

DATA, MODEL, RESULTS, STEPS, REPORT = "data", f"model{SUFFIX}", "results", "steps", "report.json"
DESCRIPTION, EARLIER = "model.json", "earlier.sqlite"
RECORD = "job.json"
_ID = re.compile(r"[0-9a-f]{24}")

logger = logging.getLogger(__name__)


class JobStore:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._root = settings.data_dir / "jobs"

    def folder(self, job_id: str) -> Path:
        if not _ID.fullmatch(job_id):
            raise _unknown(job_id)
        return self._root / "records" / job_id

    def dataset(self, job_id: str) -> Dataset:
        """The data as it was at submission."""
        return Dataset(self.folder(job_id) / DATA, self._settings.max_pixels)

    def description(self, job_id: str) -> Description | None:
        """Of the model that the job runs, without its report."""
        with suppress(FileNotFoundError):
            return Description.model_validate_json((self.folder(job_id) / DESCRIPTION).read_bytes())
        return None

    def model_of(self, job_id: str) -> Description:
        """Of a detect job that has results. One of format 1 kept only its landmarks' names."""
        if description := self.description(job_id):
            return description
        names = list(Results.open(self.folder(job_id) / RESULTS).landmarks)
        kind: ModelKind = "context" if names == ["root"] else "landmarks"
        return Description(kind=kind, features="", landmarks=names, data_digest="", options={}, report={})

    def get(self, job_id: str) -> JobRecord:
        try:
            job = JobRecord.model_validate_json((self.folder(job_id) / RECORD).read_bytes())
            if job.videos and job.format < 3:
                job.video_digests = [
                    find_video(self.folder(job_id), name).record.digest for name in job.videos
                ]
                job.model_kind = self.model_of(job_id).kind
            return job
        except FileNotFoundError as error:
            raise _unknown(job_id) from error
        except ValueError as error:
            detail = f"The record of job {job_id} is damaged or of a newer format."
            raise Invalid(detail, code="bad_job_record") from error

    def get_with_report(self, job_id: str) -> JobRecord:
        """Reports are large, so they lie beside the record."""
        job = self.get(job_id)
        if job.result is not None:
            with suppress(FileNotFoundError):
                job.result["report"] = from_json((self.folder(job_id) / REPORT).read_bytes())
        return job

    def newest_first(self) -> Iterator[JobRecord]:
        return self._readable(reversed(_names_in(self._root / "records")))

    def active_ids(self) -> list[str]:
        return _names_in(self._root / "active")

    def active(self) -> list[JobRecord]:
        """Queued and running jobs, oldest first."""
        return [job for job in self._readable(self.active_ids()) if not job.ended]

    def outcomes(self) -> dict[tuple[str, str], int]:
        """How many jobs of each kind have ever ended with each status."""
        folders = (self._root / "ended").glob("*.*")
        return {(folder.stem, folder.suffix[1:]): len(_names_in(folder)) for folder in folders}

    def check_room(self) -> None:
        if len(self.active_ids()) >= self._settings.max_queued_jobs:
            raise Overloaded(
                f"{self._settings.max_queued_jobs:,} jobs are waiting or running, which is the limit. "
                "Try again later, add workers, or raise LANDMARKD_MAX_QUEUED_JOBS.",
                code="queue_full",
            )

    def add(self, job: JobRecord, inputs: Path) -> None:
        """Accept a job, taking over the scratch folder that holds its inputs."""
        (inputs / STEPS).mkdir()
        write_atomically(self._settings.data_dir, inputs / RECORD, job.model_dump_json().encode())
        mark = self._root / "active" / job.id
        make_folder(mark.parent)
        with locked(self._root / "lock"):
            self.check_room()
            mark.touch()  # first, so that no accepted job is without one
            sync(mark.parent)
            move_into_place(inputs, self.folder(job.id))

    @contextmanager
    def editing(self, job_id: str) -> Iterator[JobRecord]:
        """Change a record under its lock. One that has ended no longer changes."""
        if (job := self.get(job_id)).ended:
            yield job
            return
        with locked(self.folder(job_id) / "lock"):
            job = self.get(job_id)
            had_ended, before = job.ended, job.model_dump_json()
            yield job
            if had_ended or job.model_dump_json() == before:
                return
            write_atomically(
                self._settings.data_dir, self.folder(job_id) / RECORD, job.model_dump_json().encode()
            )
        if job.ended:
            logger.info("Job %s %s", job.id, job.status)

    def cancel(self, job_id: str) -> JobRecord:
        with self.editing(job_id) as job:
            if job.ended and job.status != "cancelled":
                raise Conflict(f"Job {job_id} has already {job.status}.", code="job_ended")
            if not job.ended:
                job.end("cancelled")
        self.retire(job_id)
        return job

    def fail(self, job_id: str, failure: Failure) -> None:
        with self.editing(job_id) as job:
            job.end("failed", failure)

    def end_if_abandoned(self, job_id: str) -> JobRecord:
        """Run later, a killed command's training would publish over whatever has been trained since."""
        job = self.get(job_id)
        if not job.ended and is_abandoned(self.folder(job_id)):
            with self.editing(job_id) as job:
                if not job.ended:
                    job.end(
                        "cancelled", Failure(code="abandoned", detail="The command that ran it was killed.")
                    )
        return job

    def tidy(self) -> None:
        """Ends the jobs that were abandoned, and retires those that have ended."""
        for job_id in self.active_ids():
            with suppress(Refusal):
                self.end_if_abandoned(job_id)
            with suppress(Refusal):
                self.retire(job_id)

    def delete(self, job_id: str) -> None:
        if not self.get(job_id).ended or not self.retire(job_id):
            raise Conflict(f"Job {job_id} has not stopped. Cancel it first.", code="job_active")
        with suppress(FileNotFoundError):
            discard(self._settings.data_dir, self.folder(job_id))

    def retire(self, job_id: str) -> bool:
        """Free the inputs of a job that has ended. Returns whether it has."""
        mark, folder = self._root / "active" / job_id, self.folder(job_id)
        with locked(self._root / "lock"):
            if not mark.exists():
                return True
            if not folder.exists():  # its submission died before it was accepted
                mark.unlink()
                return True
        job = self.get(job_id)
        if not job.ended:
            return False
        with locked(folder / "lock"):
            if mark.exists():
                self._release_data(job)
                release_videos(folder)
                for name in (MODEL, EARLIER, ATTENDANT):
                    (folder / name).unlink(missing_ok=True)
                shutil.rmtree(folder / STEPS, ignore_errors=True)
                move_into_place(mark, self._root / "ended" / f"{job.kind}.{job.status}" / job_id)
        return True

    def _release_data(self, job: JobRecord) -> None:
        """Only results need anything of the snapshot."""
        if job.kind == "detect" and job.status == "succeeded":
            with suppress(Refusal):  # on a full disk, it stays larger
                self.dataset(job.id).keep_outline(images=not job.videos)
        else:
            shutil.rmtree(self.folder(job.id) / DATA, ignore_errors=True)

    def _readable(self, job_ids: Iterable[str]) -> Iterator[JobRecord]:
        for job_id in job_ids:
            with suppress(Refusal):
                yield self.get(job_id)


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(filter(_ID.fullmatch, os.listdir(folder)))  # noqa: PTH208
    except FileNotFoundError:
        return []


def _unknown(job_id: str) -> NotFound:
    return NotFound(f"There is no job {job_id[:80]!r}.", code="unknown_job")
