"""Steps in RQ. A ticket is `<job id>-<index>` and no more, so nothing in Redis chooses what is run.

It waits in the queue, and then lies in the registry of started jobs for as long as its worker's heartbeats
come. When they stop, RQ retries it.
"""

import re
from contextlib import suppress
from typing import Any

from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry as Reconnect
from rq import Queue, Retry, SimpleWorker, worker_registration
from rq.exceptions import DuplicateJobError
from rq.job import Job
from rq.registry import StartedJobRegistry
from rq.serializers import JSONSerializer
from rq.utils import as_text

NAME = "landmarkd"
OLDEST_REDIS = (6, 2)  # RQ takes jobs with BLMOVE. An older Redis accepts them and never hands one out.
SILENCE_SECONDS = 10  # without a heartbeat, after which a worker counts as dead
_ID = re.compile(r"([0-9a-f]{24})-(\d{1,9})")


class Ticket(Job):
    failure_callback = None  # RQ would import and call whatever Redis names

    def send_webhooks(self, *_: Any, **__: Any) -> None:
        """And it would call whatever address Redis names."""

    @property
    def step(self) -> tuple[str, int] | None:
        return (match[1], int(match[2])) if (match := _ID.fullmatch(self.id)) else None


def ticket_id(job_id: str, index: int) -> str:
    return f"{job_id}-{index}"


class Tickets:
    def __init__(self, url: str, patience: float = 1.0) -> None:
        self.redis = Redis.from_url(
            url,
            socket_timeout=patience,
            socket_connect_timeout=patience,
            retry=Reconnect(NoBackoff(), 1),  # once, for a connection that a restart has cut
        )
        self.queue = Queue(NAME, self.redis, job_class=Ticket, serializer=JSONSerializer)
        self._started = StartedJobRegistry(NAME, self.redis, job_class=Ticket, serializer=JSONSerializer)

    def new(self, name: str, retries: int) -> Job:
        retry = Retry(retries, enqueue_at_front=True)
        return self.queue.create_job("step", job_id=name, description=name, retry=retry, failure_ttl=1)

    def issue(self, ticket: Job) -> None:
        with suppress(DuplicateJobError):  # another process was quicker
            self.queue.enqueue_job(ticket, unique=True)

    def take(self, seconds: int) -> Ticket | None:
        """Waits that long for one. The caller holds it at once."""
        if (name := self.redis.blmove(self.queue.key, self.queue.intermediate_queue_key, seconds)) is None:
            return None
        ticket = self.queue.fetch_job(as_text(name))
        return ticket if isinstance(ticket, Ticket) else None

    def hold(self, ticket: Job, worker: str) -> None:
        """A heartbeat. It also restores a ticket that Redis has lost, or takes back one that RQ retried."""
        until = self._now() + SILENCE_SECONDS
        with self.redis.pipeline() as pipeline:
            ticket.prepare_for_execution(worker, pipeline)
            ticket.save(pipeline)
            pipeline.lrem(self.queue.key, 0, ticket.id)
            pipeline.lrem(self.queue.intermediate_queue_key, 0, ticket.id)
            pipeline.zadd(self._started.key, {f"{ticket.id}:{worker}": until})
            pipeline.execute()

    def drop(self, name: str, worker: str = "") -> None:
        with self.redis.pipeline() as pipeline:
            pipeline.delete(Ticket.key_for(name))
            pipeline.lrem(self.queue.key, 0, name)
            pipeline.lrem(self.queue.intermediate_queue_key, 0, name)
            pipeline.zrem(self._started.key, f"{name}:{worker}")
            pipeline.execute()

    def census(self) -> tuple[set[str], set[str], set[str]]:
        """At one moment: those that wait, those on their way to a worker, and those that one holds."""
        with self.redis.pipeline() as pipeline:
            pipeline.lrange(self.queue.key, 0, -1)
            pipeline.lrange(self.queue.intermediate_queue_key, 0, -1)
            pipeline.zrange(self._started.key, 0, -1)
            lists = pipeline.execute()
        waiting, taken, held = ({entry.decode().partition(":")[0] for entry in each} for each in lists)
        return waiting, taken, held

    def retry_abandoned(self) -> None:
        if self._started.get_expired_job_ids(now := self._now()):
            self._started.cleanup(now)

    def announce(self, worker: str) -> None:
        """A worker's own heartbeat."""
        entry = self._entry(worker)
        with self.redis.pipeline() as pipeline:
            entry.heartbeat(SILENCE_SECONDS, pipeline)
            worker_registration.register(entry, pipeline)
            pipeline.execute()

    def bury(self, worker: str, ending: str) -> None:
        """Whoever has seen a worker die need not wait for its silence. Its ticket tells how it ended."""
        self.redis.delete(self._entry(worker).key)
        for name, holder in self._started.get_job_and_execution_ids(cleanup=False):
            if holder == worker and (ticket := self.queue.fetch_job(name)):
                ticket.meta["ending"] = ending
                ticket.save_meta()
                self.redis.zadd(self._started.key, {f"{name}:{worker}": 0})
        self.retry_abandoned()

    def live_workers(self) -> int:
        worker_registration.clean_worker_registry(self.queue)
        return SimpleWorker.count(queue=self.queue)

    def _entry(self, worker: str) -> SimpleWorker:
        # With a connection of its own, which is never opened, since it would lengthen our timeouts.
        return SimpleWorker([self.queue], worker, connection=Redis(), prepare_for_work=False)

    def _now(self) -> int:
        """By Redis's clock, since those of two machines may differ by more than the silence."""
        return self.redis.time()[0]
