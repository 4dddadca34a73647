"""Runs the steps of jobs and keeps their records true, in a worker or in the command line's own process."""

import logging
import math
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial

from models.examples import TrainingError
from models.features.backbones import BackboneMissingError
from models.features.devices import GpuError, falling_back
from runtime.errors import as_refusal
from runtime.logs import log_context
from runtime.settings import Settings
from store.files import write_atomically
from store.jobs.records import Failure, JobRecord
from store.jobs.store import REPORT, JobStore
from store.models.cache import ModelCache
from store.models.store import ModelStore
from worker.batch import CHUNK
from worker.presence import how_it_ended
from worker.steps import Step, claim_step
from worker.tasks import Outcome, run_step
from worker.video import describe_stretch

_SECONDS_BETWEEN_REPORTS = 0.25
_POLL_SECONDS = 0.05

logger = logging.getLogger(__name__)


class _Ended(BaseException):
    """The job was cancelled, or failed elsewhere. Not an Exception, so that no task swallows it."""


class Runner:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._jobs = JobStore(settings)
        self._cache = ModelCache(settings.model_cache_bytes)
        self._reported_at = -math.inf

    def claim(self, job_id: str) -> Step | None:
        return claim_step(self._jobs.end_if_abandoned(job_id), self._jobs.folder(job_id))

    def run(self, step: Step) -> None:
        """Raises only if the record cannot be written. The step is then free to be tried again."""
        with log_context(job_id=step.job_id):
            with step.lock:
                job = self._begin(step)
                try:
                    step.sign()
                    if not job.ended:
                        self._perform(job, step)
                finally:
                    step.erase()
            self._jobs.retire(step.job_id)

    def _begin(self, step: Step) -> JobRecord:
        job = self._jobs.get(step.job_id)
        if job.status == "running" and not step.died_here:
            return job
        with self._jobs.editing(step.job_id) as job:
            if job.status == "queued":
                logger.info("Job %s started", job.id)
                job.status, job.stage, job.attempts = "running", "starting", 1
                job.started_at = datetime.now(UTC)
            if step.died_here and not job.ended:
                self._count_death(job, step)
        return job

    def _count_death(self, job: JobRecord, step: Step) -> None:
        deaths = job.deaths[step.index] = job.deaths.get(step.index, 0) + 1
        how = how_it_ended(self._settings, step.died_here)
        logger.warning("Job %s lost its worker %s, which %s", job.id, step.died_here, how)
        if deaths < self._settings.max_job_attempts:
            job.attempts += 1
            return
        detail = f"Its worker died {deaths} times. The last {how}, at the stage {job.stage!r}."
        if step.index < job.chunks and job.videos:
            detail += f" It was on {describe_stretch(self._jobs.folder(job.id), step.index)}."
        elif step.index < job.chunks:
            (first,) = self._jobs.dataset(job.id).records(step.index * CHUNK, 1)
            detail += f" It was on the {CHUNK} images from {first.name!r}."
        job.end("failed", Failure(code="worker_died", detail=detail))

    def _perform(self, job: JobRecord, step: Step) -> None:
        def progress(share: float, stage: str) -> None:
            self._report(job, share, stage)

        try:
            work = partial(run_step, job, step.index, self._settings, self._cache, progress)
            outcome, device = falling_back(work)
            if job.device not in (device, "cuda"):
                with self._jobs.editing(job.id) as record:
                    record.device = "cuda" if record.device == "cuda" else device
            if outcome:
                self._conclude(job.id, outcome)
        except _Ended:
            pass
        except Exception as error:
            self._jobs.fail(job.id, _as_failure(error))

    def _report(self, seen: JobRecord, share: float, stage: str) -> None:
        if stage == seen.stage and time.monotonic() - self._reported_at < _SECONDS_BETWEEN_REPORTS:
            return
        with self._jobs.editing(seen.id) as job:
            if job.ended:
                raise _Ended
            job.progress, job.stage = min(max(job.progress, round(float(share), 4)), 1.0), stage
        seen.stage, self._reported_at = stage, time.monotonic()

    def _conclude(self, job_id: str, outcome: Outcome) -> None:
        self._jobs.end_if_abandoned(job_id)
        with self._jobs.editing(job_id) as job:  # under the lock, so that a cancelled job publishes nothing
            if job.ended:
                return
            if outcome.report is not None:
                report = outcome.report.model_dump_json().encode()
                write_atomically(self._settings.data_dir, self._jobs.folder(job_id) / REPORT, report)
            if outcome.model_file is not None:
                models = ModelStore(self._settings)
                job.version = models.publish(
                    job.model,
                    outcome.model_file,
                    dataset=job.dataset,
                    dataset_id=job.dataset_id,
                    job=job_id,
                    problem=outcome.summary.get("problem"),
                )
            job.result = {"model": job.model, "version": job.version, **outcome.summary}
            job.end("succeeded")


def run_job(settings: Settings, job_id: str) -> JobRecord:
    """See a job to its end in this process, with no Redis. Workers on the same data folder may help."""
    jobs, runner = JobStore(settings), Runner(settings)

    def work() -> None:
        while not jobs.get(job_id).ended:
            if step := runner.claim(job_id):
                runner.run(step)
            else:
                time.sleep(_POLL_SECONDS)

    with ThreadPoolExecutor(settings.inference_threads) as helpers:
        for _ in range(min(jobs.get(job_id).chunks, settings.inference_threads) - 1):
            helpers.submit(work)
        try:
            work()
        except BaseException:
            if not jobs.get(job_id).ended:
                jobs.cancel(job_id)
            raise
    return jobs.get_with_report(job_id)


def _as_failure(error: Exception) -> Failure:
    if refusal := as_refusal(error):
        return Failure(code=refusal.code, detail=refusal.detail)
    if isinstance(error, BackboneMissingError):
        return Failure(code="backbone_missing", detail=str(error))
    if isinstance(error, GpuError):
        return Failure(code="no_gpu", detail=str(error))
    if isinstance(error, TrainingError):
        return Failure(code="unusable_data", detail=str(error))
    logger.error("The job failed unexpectedly", exc_info=error)
    return Failure(code="internal_error", detail=f"{type(error).__name__}: {error}")
