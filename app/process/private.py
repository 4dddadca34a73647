"""The private service of `landmarkd.connect()` and the command line: the API and its jobs.

It needs no Redis. It says where it listens on standard output, and ends when its standard input does.
"""

import gc
import json
import os
import socket
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NoReturn

from runtime.errors import Refusal
from runtime.process import configure_process
from runtime.settings import Settings, read_settings

_PRIVATE: dict[str, object] = {
    "detect_key": None,
    "models": {},
    "redis_url": None,
    "warm_up": False,
    "api_processes": 1,
}


def main() -> NoReturn:
    try:
        settings = read_settings().model_copy(update=_PRIVATE)
        configure_process(settings)
        gc.disable()  # imports leave little garbage, and every command waits for them
        from app.process.crew import crew

        with crew(settings) as run_detection:
            _serve(settings, run_detection)
    except Refusal as refusal:
        _greet(code=refusal.code, detail=refusal.detail)
    os._exit(0)  # a job's thread would hold up an ordinary exit


def _serve(settings: Settings, run_detection: Callable[[str, int], None]) -> None:
    """Its imports wait for `configure_process`."""
    from app.api.main import create_app
    from app.process.data_folder import prepare_data_folder
    from app.process.server import create_server
    from store.bucket.clearing import start_clearing
    from store.files import sweep
    from store.jobs.store import JobStore
    from store.jobs.temporary_sets import discard_abandoned, owning_temporary_sets
    from worker.queue import Dispatcher
    from worker.runner import run_job

    runner, dispatched = ThreadPoolExecutor(1, "job"), []

    class OwnDispatcher(Dispatcher):
        def dispatch(self, *job_ids: str) -> None:
            for job_id in job_ids:
                dispatched.append(job_id)
                detects = JobStore(settings).get(job_id).request.kind == "detect"
                runner.submit(run_job, settings, job_id, run_detection if detects else None)

    prepare_data_folder(settings)
    sweep(settings.data_dir)
    JobStore(settings).tidy()
    discard_abandoned(settings)
    app = create_app(settings)
    if settings.storage_url:
        start_clearing(settings.data_dir)
    app.state.dispatcher = OwnDispatcher(settings)
    gc.freeze()
    gc.enable()
    listener = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=create_server(app).run, args=([listener],), daemon=True).start()
    with owning_temporary_sets(settings.data_dir):
        _greet(url=f"http://127.0.0.1:{listener.getsockname()[1]}")
        os.read(sys.stdin.fileno(), 1)
    for job_id in dispatched:
        with suppress(Refusal):
            JobStore(settings).cancel(job_id)
    discard_abandoned(settings)


def _greet(**greeting: str) -> None:
    with suppress(BrokenPipeError):
        print(json.dumps(greeting), flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads on, so the pipe would fill


if __name__ == "__main__":
    main()
