"""The worker process: `python -m worker.process`, under a supervisor that restarts it.

It runs jobs itself instead of forking, so that libraries, kernels and models are loaded once.
"""

import logging
import os
import signal
import threading
import time
from contextlib import suppress

from redis import RedisError
from rq import Queue, SimpleWorker
from rq.job import Job as Ticket
from rq.serializers import JSONSerializer

from runtime.errors import NotFound, Refusal
from runtime.logs import configure_logging
from runtime.process import configure_process
from runtime.settings import Settings
from store.datasets.store import DatasetStore
from store.files import make_data_folder, sweep
from store.jobs.records import Failure
from store.jobs.store import JobStore
from store.jobs.temporary_sets import discard_abandoned
from worker.presence import forget_the_dead, present
from worker.queue import Dispatcher, open_queue
from worker.rehearsal import load_libraries
from worker.runner import Runner
from worker.steps import Step

_TURN_SECONDS = 1.0  # after which a job goes to the back of the queue, if it is between chunks
_ROUND_SECONDS = 1.0
_ROUNDS_TO_NOTICE_A_CANCEL = 3
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}

logger = logging.getLogger("worker.process")  # its __name__ is __main__


class Shift:
    """What one worker process does: takes turns at jobs, and keeps house from a second thread."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._jobs = JobStore(settings)
        self._runner = Runner(settings)
        self._dispatcher = Dispatcher(settings)
        self._step: Step | None = None

    def take_turn(self, job_id: str) -> None:
        turn_ends = time.monotonic() + _TURN_SECONDS
        try:
            while time.monotonic() < turn_ends and (step := self._runner.claim(job_id)):
                if self._step is None:
                    self._dispatcher.dispatch(job_id)
                self._step = step
                self._runner.run(step)
        except NotFound:
            logger.info(
                "Job %s is not in %s. It was deleted, or the API has another data folder.",
                job_id,
                self._settings.data_dir,
            )
        except (OSError, Refusal) as error:
            logger.error("Job %s must wait, since its record cannot be kept: %s", job_id, error)
        else:
            self._dispatcher.dispatch(job_id)
        finally:
            self._step = None

    def keep_house(self) -> None:
        while True:
            try:
                self._tidy()
            except OSError as error:
                logger.error("The data folder cannot be tidied: %s", error)
            time.sleep(_ROUND_SECONDS)

    def watch_the_step(self) -> None:
        """End the process if that is the only way to stop a job: one cancelled, or past its time."""
        watched, since, rounds_ended = None, 0.0, 0
        while rounds_ended < _ROUNDS_TO_NOTICE_A_CANCEL:
            time.sleep(_ROUND_SECONDS)
            if (step := self._step) is not watched:
                watched, since, rounds_ended = step, time.monotonic(), 0
            if step is not None:
                with suppress(OSError, Refusal):
                    rounds_ended += self._has_ended(step, time.monotonic() - since)
        logger.warning("Restarting to stop a job that has ended")
        os._exit(0)

    def stop_on_signal(self) -> None:
        """Leave at once. The step is run again elsewhere, and this does not count as a death."""
        signal.sigwait(_STOP_SIGNALS)
        if step := self._step:
            with suppress(OSError, ValueError):  # it may just have been closed
                step.erase()
        os._exit(0)

    def _has_ended(self, step: Step, seconds: float) -> bool:
        if seconds > (limit := self._settings.max_job_seconds):
            detail = f"The job ran past {limit:g} seconds. Use less data, or raise LANDMARKD_MAX_JOB_SECONDS."
            self._jobs.fail(step.job_id, Failure(code="timed_out", detail=detail))
        return self._jobs.get(step.job_id).ended

    def _tidy(self) -> None:
        self._jobs.tidy()
        self._dispatcher.dispatch(*self._jobs.active_ids())
        sweep(self._settings.data_dir)
        forget_the_dead(self._settings)
        DatasetStore(self._settings).discard_expired()
        discard_abandoned(self._settings)


class TicketWorker(SimpleWorker):
    """Reads nothing of a ticket but its id, so nothing in Redis chooses what is run."""

    max_connection_wait_time = 2.0

    def __init__(self, queue: Queue, shift: Shift) -> None:
        super().__init__([queue], connection=queue.connection, serializer=JSONSerializer, worker_ttl=20)
        self._shift = shift

    def subscribe(self) -> None:
        """Nothing sends it commands, and RQ's thread for them leaks if Redis fails during a job."""

    def execute_job(self, job: Ticket, queue: Queue) -> None:
        queue.intermediate_queue.remove(job.id)
        job.delete()
        self._shift.take_turn(job.id)


def _take_tickets(redis_url: str, shift: Shift) -> None:
    while True:
        try:
            TicketWorker(open_queue(redis_url), shift).work(logging_level="WARNING")
        except RedisError as error:
            logger.warning("Waiting for Redis: %s", error)
        time.sleep(_ROUND_SECONDS)


def main() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    settings = Settings()
    configure_process(settings)
    configure_logging(settings.log_level)
    assert settings.redis_url is not None
    shift = Shift(settings)
    for duty in (shift.stop_on_signal, shift.watch_the_step, shift.keep_house):
        threading.Thread(target=duty, daemon=True).start()
    load_libraries()
    while True:
        try:
            make_data_folder(settings.data_dir)
            with present(settings):
                _take_tickets(settings.redis_url.get_secret_value(), shift)
        except OSError as error:
            logger.error("Waiting for the data folder: %s", error)
            time.sleep(_ROUND_SECONDS)


if __name__ == "__main__":
    main()
