"""Keeps the queue in line with the job records: one ticket waits for each job that has a free step.

When a worker begins a step, the job's next ticket goes to the back. Jobs therefore take turns, and a batch
spreads over all workers without making a training job wait for its end.
"""

import functools
import logging
from contextlib import suppress

from redis import RedisError

from runtime.errors import Refusal
from runtime.settings import Settings
from store.jobs.attendance import ATTENDANT
from store.jobs.records import JobRecord
from store.jobs.store import JobStore
from worker.steps import ready_steps, signature
from worker.tickets import OLDEST_REDIS, Tickets, ticket_id

_TRAININGS = ("landmarks", "context")

logger = logging.getLogger(__name__)


class Dispatcher:
    """Never fails for want of Redis: any missing ticket is issued again from the records."""

    def __init__(self, settings: Settings) -> None:
        self._jobs, self._retries = JobStore(settings), settings.max_job_attempts
        self._tickets = Tickets(settings.redis_url.get_secret_value()) if settings.redis_url else None

    def live_workers(self) -> int | None:
        """On all machines. None if Redis cannot hand out work."""
        with suppress(RedisError):
            if self._tickets and self._tickets.queue.get_redis_server_version() >= OLDEST_REDIS:
                return self._tickets.live_workers()
        return None

    def dispatch(self, *job_ids: str) -> None:
        if self._tickets is None or not job_ids:
            return
        try:
            waiting, taken, held = self._tickets.census()
            behind = functools.cache(self._later_trainings)
            for job_id in sorted(set(job_ids) - {name.partition("-")[0] for name in waiting}):
                with suppress(Refusal):
                    job = self._jobs.get(job_id)
                    if job.kind not in _TRAININGS or job_id not in behind():
                        self._issue_next(self._tickets, job, taken | held)
        except RedisError as error:
            logger.debug("Jobs wait for Redis: %s", error)

    def _issue_next(self, tickets: Tickets, job: JobRecord, under_way: set[str]) -> None:
        folder = self._jobs.folder(job.id)
        if (folder / ATTENDANT).exists():  # a command runs it in its own process
            return
        for index in ready_steps(job, folder):
            if (name := ticket_id(job.id, index)) in under_way:
                continue
            if not (worker := signature(folder, index)):
                return tickets.issue(tickets.new(name, self._retries))
            tickets.hold(tickets.new(name, self._retries), worker)  # Redis lost it, and its worker may live

    def _later_trainings(self) -> set[str]:
        """Those that wait for an earlier one of their model, which would otherwise publish over them."""
        trainings = [job for job in self._jobs.active() if job.kind in _TRAININGS]
        first = {job.model: job.id for job in reversed(trainings)}
        return {job.id for job in trainings} - set(first.values())
