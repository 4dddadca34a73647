"""The worker process: `python -m worker.process CREW`, under a supervisor that restarts it.

It runs steps itself instead of forking, so that libraries, kernels and models are loaded once.
"""

import gc
import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

from redis import RedisError

from runtime.errors import NotFound, Refusal
from runtime.logs import configure_logging, log_context
from runtime.process import configure_process
from runtime.settings import Settings
from store.bucket.contents import use_bucket
from store.jobs.records import Failure
from worker.desk import Desk
from worker.rehearsal import load_libraries
from worker.remote import RemoteDesk
from worker.runner import Runner
from worker.steps import Step
from worker.tickets import Ticket, Tickets

_ROUND_SECONDS = 1
_ROUNDS_TO_NOTICE_A_CANCEL = 3
_PATIENCE_SECONDS = 5.0  # with a Redis that may be far away
_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM}

logger = logging.getLogger("worker.process")  # its __name__ is __main__


class _Running(NamedTuple):
    step: Step
    since: float
    most_seconds: float


class Shift:
    """What one worker process does: takes steps, while other threads send heartbeats and watch them."""

    def __init__(self, settings: Settings, name: str) -> None:
        assert settings.redis_url
        self._name = name
        self._desk = RemoteDesk(settings) if settings.url else Desk(settings)
        self._runner = Runner(settings, self._desk)
        self._tickets = Tickets(settings.redis_url.get_secret_value(), _PATIENCE_SECONDS)
        self._on_duty = False
        self._ticket: Ticket | None = None
        self._running: _Running | None = None
        self._holding = threading.Lock()  # so that no heartbeat brings back a ticket that was dropped
        self._beginning = threading.Lock()  # so that no step is begun while the process leaves

    def work(self) -> None:
        """A worker that cannot reach the desk takes no tickets, which others could use."""
        while True:
            try:
                self._desk.check()
                self._on_duty = True
                while True:
                    if ticket := self._tickets.take(_ROUND_SECONDS):
                        self._serve(ticket)
            except RedisError as error:
                logger.warning("Waiting for Redis: %s", error)
            except (OSError, Refusal) as error:
                logger.error("Jobs must wait, since their records cannot be reached or kept: %s", error)
            self._on_duty = False
            time.sleep(_ROUND_SECONDS)

    def send_heartbeats(self) -> None:
        while True:
            with suppress(RedisError), self._holding:
                if self._on_duty:
                    self._tickets.announce(self._name)
                if self._ticket:
                    self._tickets.hold(self._ticket, self._name)
            time.sleep(_ROUND_SECONDS)

    def watch_the_step(self) -> None:
        """End the process if that is the only way to stop a job: one cancelled, or past its time."""
        watched, rounds_ended = None, 0
        while rounds_ended < _ROUNDS_TO_NOTICE_A_CANCEL:
            time.sleep(_ROUND_SECONDS)
            if (running := self._running) is not watched:
                watched, rounds_ended = running, 0
            if running is not None:
                with suppress(OSError, Refusal):
                    rounds_ended += self._has_ended(running)
        logger.warning("Restarting to stop a job that has ended")
        os._exit(0)

    def stop_on_signal(self) -> None:
        """Leave at once. The step is run again elsewhere, and this does not count as a death."""
        signal.sigwait(_STOP_SIGNALS)
        with self._beginning, self._holding:
            if running := self._running:
                with suppress(OSError, Refusal):
                    self._desk.leave(running.step)
            with suppress(RedisError):
                self._tickets.bury(self._name, "was stopped")
            os._exit(0)

    def _serve(self, ticket: Ticket) -> None:
        ending, ticket.meta = str(ticket.meta.get("ending", ""))[:200], {"ending": ""}
        self._tickets.hold(ticket, self._name)
        self._ticket = ticket
        try:
            if place := ticket.step:
                self._run(Step(job_id=place[0], index=place[1], worker=self._name), ending)
        except NotFound as error:
            logger.info("%s It was deleted, or the API has another data folder.", error)
        finally:
            with self._holding:
                self._ticket = self._running = None
                self._tickets.drop(ticket.id, self._name)

    def _run(self, step: Step, ending: str) -> None:
        with self._beginning, log_context(job_id=step.job_id):
            if not (assignment := self._desk.begin(step, ending)):
                return
            self._running = _Running(step, time.monotonic(), assignment.limits.max_job_seconds)
        self._runner.run(step, assignment)

    def _has_ended(self, running: _Running) -> bool:
        if time.monotonic() - running.since > (limit := running.most_seconds):
            detail = f"The job ran past {limit:g} seconds. Use less data, or raise LANDMARKD_MAX_JOB_SECONDS."
            self._desk.fail(running.step, Failure(code="timed_out", detail=detail))
        return not self._desk.report(running.step)


def main() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    settings = Settings()
    configure_process(settings)
    configure_logging(settings.log_level)
    use_bucket(settings)
    shift = Shift(settings, f"{sys.argv[1]}-{os.getpid()}")
    for duty in (shift.stop_on_signal, shift.watch_the_step, shift.send_heartbeats):
        threading.Thread(target=duty, daemon=True).start()
    load_libraries()
    gc.freeze()  # or each full collection would walk all that the libraries hold
    shift.work()


if __name__ == "__main__":
    main()
