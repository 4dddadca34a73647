"""Where workers begin steps and hand them back. It alone changes a running job's record and results.

A worker that has the data folder calls it directly, and any other through the API (`worker.remote`).
What comes late or twice changes nothing: the first to hand a step back wins.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from runtime.errors import Invalid, NotFound
from runtime.settings import Settings
from store.cameras.points import CALIBRATION
from store.cameras.rigs import RigStore
from store.files import make_data_folder, move_into_place
from store.jobs.chunks import finished_chunks
from store.jobs.records import Failure, JobRecord
from store.jobs.store import MODEL, REPORT, RESULTS, JobStore
from store.models.file import verify
from store.models.store import ModelStore
from worker.batch import CHUNK
from worker.inputs import link_inputs
from worker.queue import Dispatcher
from worker.steps import Assignment, Done, Limits, Step, chunk_mark, erase, sign, signature
from worker.video import describe_stretch

logger = logging.getLogger(__name__)


class Desk:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._jobs = JobStore(settings)
        self._dispatcher = Dispatcher(settings)

    def check(self) -> None:
        """Raises unless steps can be begun."""
        make_data_folder(self._settings.data_dir)

    def begin(self, step: Step, ending: str = "") -> Assignment | None:
        """None if the step is no longer wanted. `ending` is how its last worker died, if that was seen."""
        folder = self._jobs.folder(step.job_id)
        self._jobs.end_if_abandoned(step.job_id)
        with self._jobs.editing(step.job_id) as job:
            if self._is_open(job, step):
                if job.status == "queued":
                    logger.info("Job %s started", job.id)
                    job.status, job.stage, job.attempts = "running", "starting", 1
                    job.started_at = datetime.now(UTC)
                if (earlier := signature(folder, step.index)) not in ("", step.worker):
                    self._count_death(job, step.index, earlier, ending)
                sign(folder, step)
        self._go_on(job)
        limits = Limits.model_validate(self._settings, from_attributes=True)
        return Assignment(job=job, limits=limits) if self._is_open(job, step) else None

    def fetch(self, step: Step, job: JobRecord, target: Path) -> None:
        """Fill an empty folder with what the step reads."""
        link_inputs(self._jobs.folder(job.id), target, with_results=step.index == job.chunks)

    def report(self, step: Step, share: float = 0, stage: str = "") -> bool:
        """Returns whether the job goes on. With no stage, that is all."""
        with suppress(NotFound), self._jobs.editing(step.job_id) as job:
            if not job.ended:
                job.progress, job.stage = min(max(job.progress, round(share, 4)), 1.0), stage or job.stage
            return not job.ended
        return False

    def finish(self, step: Step, done: Done, files: Sequence[Path]) -> None:
        """Takes over `files`: results, and after the last step perhaps a report and a model."""
        self._jobs.end_if_abandoned(step.job_id)
        with self._jobs.editing(step.job_id) as job:  # so that a cancelled job publishes nothing
            if self._is_open(job, step):
                job.device = "cuda" if job.device == "cuda" else done.device
                if step.index < job.chunks:
                    self._keep_chunk(job, step.index, files)
                else:
                    self._conclude(job, done, files)
        self.leave(step)
        if job.ended or len(finished_chunks(self._jobs.folder(job.id) / RESULTS)) == job.chunks:
            self._go_on(job)  # any other next step has had its ticket since this one began

    def fail(self, step: Step, failure: Failure) -> None:
        with self._jobs.editing(step.job_id) as job:
            if self._is_open(job, step):
                job.end("failed", failure)
        self._go_on(job)

    def leave(self, step: Step) -> None:
        """In good order, which costs no attempt."""
        erase(self._jobs.folder(step.job_id), step)

    def _is_open(self, job: JobRecord, step: Step) -> bool:
        results = self._jobs.folder(job.id) / RESULTS
        if job.ended or not 0 <= step.index <= job.chunks:
            return False
        if step.index < job.chunks:
            return not (results / chunk_mark(step.index)).exists()
        return all((results / chunk_mark(index)).exists() for index in range(job.chunks))

    def _go_on(self, job: JobRecord) -> None:
        if job.ended:
            self._jobs.retire(job.id)
        else:
            self._dispatcher.dispatch(job.id)

    def _keep_chunk(self, job: JobRecord, index: int, files: Sequence[Path]) -> None:
        names = [file.name for file in files]
        if chunk_mark(index) not in names or not all(name.startswith(f"{index}.") for name in names):
            raise Invalid(f"These are not the results of chunk {index}: {names[:10]}.", code="bad_results")
        self._keep(job, sorted(files, key=lambda file: file.name == chunk_mark(index)))

    def _conclude(self, job: JobRecord, done: Done, files: Sequence[Path]) -> None:
        named = {file.name: file for file in files}
        report, model = named.pop(REPORT, None), named.pop(MODEL, None)
        self._keep(job, list(named.values()))
        if report:
            move_into_place(report, self._jobs.folder(job.id) / REPORT)
        if model:
            problem = verify(content := model.read_bytes(), f"The new model {job.model}").problem
            job.version = ModelStore(self._settings).publish(
                job.model,
                content,
                dataset=job.dataset,
                dataset_id=job.dataset_id,
                job=job.id,
                problem=problem,
            )
        if job.kind == "calibrate" and job.model:
            content = (self._jobs.folder(job.id) / RESULTS / CALIBRATION).read_bytes()
            job.version = RigStore(self._settings).publish(job.model, content, job=job.id)
        job.result = {"model": job.model, "version": job.version, **done.summary}
        job.end("succeeded")

    def _keep(self, job: JobRecord, files: Sequence[Path]) -> None:
        for file in files:
            move_into_place(file, self._jobs.folder(job.id) / RESULTS / file.name)

    def _count_death(self, job: JobRecord, index: int, worker: str, ending: str) -> None:
        deaths = job.deaths[index] = job.deaths.get(index, 0) + 1
        how = ending or "fell silent, as when it is killed with its machine or cut off"
        logger.warning("Job %s lost its worker %s, which %s", job.id, worker, how)
        if deaths < self._settings.max_job_attempts:
            job.attempts += 1
            return
        detail = f"Its worker died {deaths} times. The last {how}, at the stage {job.stage!r}."
        if index < job.chunks and job.videos:
            detail += f" It was on {describe_stretch(self._jobs.folder(job.id), index)}."
        elif index < job.chunks:
            (first,) = self._jobs.dataset(job.id).records(index * CHUNK, 1)
            detail += f" It was on the {CHUNK} images from {first.name!r}."
        job.end("failed", Failure(code="worker_died", detail=detail))
