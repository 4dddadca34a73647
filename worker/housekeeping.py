"""What a machine that has the data folder does every second, beside its API processes or workers."""

import logging
import time
from contextlib import suppress

from redis import RedisError

from runtime.settings import Settings
from store.bucket.clearing import start_clearing
from store.bucket.contents import use_bucket
from store.datasets.store import DatasetStore
from store.files import sweep
from store.jobs.store import JobStore
from store.jobs.temporary_sets import discard_abandoned
from worker.queue import Dispatcher
from worker.tickets import Tickets

_ROUNDS_TO_HOLD = 5  # for a worker that has taken a ticket

logger = logging.getLogger(__name__)


def keep_house(settings: Settings, tickets: Tickets) -> None:
    if settings.storage_url:
        use_bucket(settings)
        start_clearing(settings.data_dir)
    jobs, dispatcher = JobStore(settings), Dispatcher(settings)
    on_the_way: dict[str, int] = {}
    while True:
        with suppress(RedisError):
            on_the_way = _recover_tickets(tickets, on_the_way)
        try:
            dispatcher.dispatch(*jobs.active_ids())
            sweep(settings.data_dir)
            jobs.tidy()
            DatasetStore(settings).discard_expired()
            discard_abandoned(settings)
        except Exception as error:  # nothing would start this thread again
            logger.error("The data folder cannot be tidied: %s", error)
        time.sleep(1)


def _recover_tickets(tickets: Tickets, on_the_way: dict[str, int]) -> dict[str, int]:
    """One that Redis sent to a worker that is dead or cut off is never held, so it is dropped."""
    tickets.retry_abandoned()
    rounds = {name: on_the_way.get(name, 0) + 1 for name in tickets.census()[1]}
    for name in rounds:
        if rounds[name] > _ROUNDS_TO_HOLD:
            tickets.drop(name)
    return rounds
