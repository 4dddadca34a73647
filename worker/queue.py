"""The RQ queue holds one ticket for each job that has a free step, and nothing else.

A worker that takes a ticket puts another at the back while steps are left. Jobs therefore take turns,
and a batch spreads over all workers without making a training job wait for its end.
"""

import functools
import logging
from collections.abc import Callable
from contextlib import suppress

from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry
from rq import Queue
from rq.serializers import JSONSerializer

from runtime.errors import Refusal
from runtime.settings import Settings
from store.jobs.store import JobStore
from worker.steps import has_free_step

NAME = "landmarkd"
OLDEST_REDIS = (6, 2)  # RQ takes jobs with BLMOVE
_PATIENCE_SECONDS = 1.0
_TRAININGS = ("landmarks", "context")

logger = logging.getLogger(__name__)


def open_queue(url: str) -> Queue:
    connection = Redis.from_url(
        url,
        socket_timeout=_PATIENCE_SECONDS,
        socket_connect_timeout=_PATIENCE_SECONDS,
        retry=Retry(NoBackoff(), 1),  # once, for a connection that a restart has cut
    )
    return Queue(NAME, connection=connection, serializer=JSONSerializer)


class Dispatcher:
    """Never fails for want of Redis: workers issue any missing ticket again from the records."""

    def __init__(self, settings: Settings) -> None:
        self._jobs = JobStore(settings)
        self._queue = open_queue(settings.redis_url.get_secret_value()) if settings.redis_url else None

    def reachable(self) -> bool:
        with suppress(RedisError):
            return (
                self._queue is not None
                and bool(self._queue.connection.ping())
                and self._queue.get_redis_server_version() >= OLDEST_REDIS
            )
        return False

    def dispatch(self, *job_ids: str) -> None:
        if self._queue is None or not job_ids:
            return
        try:
            waiting, behind = set(self._queue.job_ids), functools.cache(self._later_trainings)
            for job_id in job_ids:
                if job_id not in waiting and self._wants_a_worker(job_id, behind):
                    self._queue.enqueue_call("take_turn", job_id=job_id, description=job_id)
        except RedisError as error:
            logger.debug("Jobs wait for Redis: %s", error)

    def _wants_a_worker(self, job_id: str, behind: Callable[[], set[str]]) -> bool:
        with suppress(Refusal):
            job = self._jobs.get(job_id)
            is_due = job.kind not in _TRAININGS or job_id not in behind()
            return is_due and has_free_step(job, self._jobs.folder(job_id))
        return False

    def _later_trainings(self) -> set[str]:
        """Those that wait for an earlier one of their model, which would otherwise publish over them."""
        trainings = [job for job in self._jobs.active() if job.kind in _TRAININGS]
        first = {job.model: job.id for job in reversed(trainings)}
        return {job.id for job in trainings} - set(first.values())
