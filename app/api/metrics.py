"""Prometheus metrics. Any API process gives the same answer, whichever one a scrape reaches."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import get_args

from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from runtime.settings import Settings
from store.jobs.requests import JobKind
from store.jobs.store import JobStore
from worker.queue import Dispatcher

_ENDINGS = ("succeeded", "failed", "cancelled")
_SECONDS = (0.0025, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)


class Metrics:
    def __init__(self, settings: Settings, dispatcher: Dispatcher) -> None:
        self.registry = CollectorRegistry()
        self.latency = Histogram(
            "landmarkd_http_request_duration_seconds",
            "Time from a request's headers to the end of its reply",
            ("method", "route", "status"),
            buckets=_SECONDS,
            registry=None,
        )
        # With this variable, which the launcher sets, each process counts in a file and a scrape sums them.
        shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        self.registry.register(MultiProcessCollector(None) if shared else self.latency)
        if not settings.models:
            self.registry.register(_JobCollector(settings, dispatcher))


class _JobCollector(Collector):
    """Reads the job records, so the figures cover every worker and survive restarts."""

    def __init__(self, settings: Settings, dispatcher: Dispatcher) -> None:
        self._settings, self._dispatcher = settings, dispatcher

    def collect(self) -> Iterator[Metric]:
        jobs = JobStore(self._settings)
        active, now = jobs.active(), datetime.now(UTC)
        counts = Counter(job.status for job in active)
        waits = [(now - job.created_at).total_seconds() for job in active if job.status == "queued"]
        yield GaugeMetricFamily("landmarkd_queue_depth", "Jobs that wait for a worker", counts["queued"])
        yield GaugeMetricFamily("landmarkd_queue_wait_seconds", "Age of the oldest", max(waits, default=0))
        yield GaugeMetricFamily("landmarkd_jobs_running", "Jobs that have begun", counts["running"])
        workers = self._dispatcher.live_workers() or 0
        yield GaugeMetricFamily("landmarkd_workers", "Workers that can take a job", workers)
        outcomes = CounterMetricFamily("landmarkd_jobs", "Jobs that have ended", labels=("kind", "status"))
        # Prometheus misses the first rise of a counter that it has not seen at zero.
        zeros = dict.fromkeys(itertools.product(get_args(JobKind), _ENDINGS), 0)
        for labels, count in (zeros | jobs.outcomes()).items():
            outcomes.add_metric(labels, count)
        yield outcomes
