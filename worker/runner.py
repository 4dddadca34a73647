"""The one way that a step is run: in a worker, on any machine, or in the command line's own process.

It gets a scratch folder with its job's inputs, and what it adds to the results there is handed to the desk.
"""

import logging
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from models.examples import Progress, TrainingError
from models.features.backbones import BackboneMissingError
from models.features.devices import GpuError, falling_back
from runtime.errors import Refusal, as_refusal
from runtime.logs import log_context
from runtime.settings import Settings
from store.files import scratch_folder
from store.jobs.records import Failure, JobRecord
from store.jobs.store import MODEL, REPORT, RESULTS, JobStore
from store.models.cache import ModelCache
from worker.desk import Desk
from worker.steps import Assignment, CutOff, Done, Step, ready_steps
from worker.tasks import Outcome, run_step

if TYPE_CHECKING:
    from worker.remote import RemoteDesk

_SECONDS_BETWEEN_REPORTS = 0.25
_SECONDS_AFTER_A_LOST_REPORT = 30.0

StepRunner = Callable[[str, int], None]  # given a job's id and a step's index

logger = logging.getLogger(__name__)


class _Ended(BaseException):
    """The job was cancelled, or failed elsewhere. Not an Exception, so that no task swallows it."""


class Runner:
    def __init__(self, settings: Settings, desk: "Desk | RemoteDesk") -> None:
        self._settings, self._desk = settings, desk
        self._cache = ModelCache(settings.model_cache_bytes)
        self._next_report = 0.0

    def run(self, step: Step, assignment: Assignment) -> None:
        """Raises only if the outcome cannot be recorded. The step is then free to be tried again."""
        with log_context(job_id=step.job_id), suppress(_Ended):
            try:
                with scratch_folder(self._settings.data_dir) as scratch:
                    self._attempt(step, assignment, scratch)
            except Exception:
                self._desk.leave(step)
                raise

    def _attempt(self, step: Step, assignment: Assignment, scratch: Path) -> None:
        try:
            self._desk.finish(step, *self._perform(step, assignment, scratch))
        except CutOff:
            raise
        except Exception as error:
            if self._desk.report(step):  # or else it only failed because its inputs were freed
                self._desk.fail(step, _as_failure(error))

    def _perform(self, step: Step, assignment: Assignment, scratch: Path) -> tuple[Done, list[Path]]:
        """To the step, `scratch` is a data folder that holds its job alone."""
        job = assignment.job
        settings = self._settings.model_copy(update={"data_dir": scratch, **dict(assignment.limits)})
        (folder := JobStore(settings).folder(job.id)).mkdir(parents=True)
        self._desk.fetch(step, job, folder)
        given = _files_in(folder / RESULTS)
        work = partial(run_step, job, step.index, settings, self._cache, self._progress_of(step, job))
        outcome, device = falling_back(work)
        outcome = outcome or Outcome()
        if outcome.report is not None:
            (folder / RESULTS / REPORT).write_bytes(outcome.report.model_dump_json().encode())
        if outcome.model_file is not None:
            (folder / RESULTS / MODEL).write_bytes(outcome.model_file)
        new = [path for path, _ in _files_in(folder / RESULTS) - given]
        return Done(device=device, summary=outcome.summary), new

    def _progress_of(self, step: Step, job: JobRecord) -> Progress:
        """A report that cannot be made, for want of a network or of room, does not stop the work."""
        reported = job.stage

        def progress(share: float, stage: str) -> None:
            nonlocal reported
            if stage == reported and time.monotonic() < self._next_report:
                return
            reported, pause = stage, _SECONDS_AFTER_A_LOST_REPORT
            with suppress(OSError, Refusal):
                if not self._desk.report(step, float(share), stage):
                    raise _Ended
                pause = _SECONDS_BETWEEN_REPORTS
            self._next_report = time.monotonic() + pause

        return progress


def step_runner(settings: Settings) -> StepRunner:
    """In this process, with no Redis."""
    runner = Runner(settings, desk := Desk(settings))

    def run(job_id: str, index: int) -> None:
        if assignment := desk.begin(step := Step(job_id=job_id, index=index, worker="command")):
            runner.run(step, assignment)

    return run


def run_job(settings: Settings, job_id: str, run: StepRunner | None = None) -> JobRecord:
    """See a job to its end, with no Redis. By default its steps run in this process."""
    jobs, work = JobStore(settings), partial(run or step_runner(settings), job_id)
    with ThreadPoolExecutor(settings.inference_threads) as threads:
        try:
            while indices := ready_steps(jobs.get(job_id), jobs.folder(job_id)):
                list(threads.map(work, indices))
        except BaseException:
            if not jobs.get(job_id).ended:
                jobs.cancel(job_id)
            raise
    return jobs.get_with_report(job_id)


def _files_in(folder: Path) -> set[tuple[Path, int]]:
    """With their inodes, which tell a file that has been replaced."""
    with os.scandir(folder) as entries:
        return {(Path(entry), entry.inode()) for entry in entries}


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
