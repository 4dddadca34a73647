"""Trains a model of each set, measures with those, and writes the tables of docs/benchmarks and the README.

What the work folder holds is not made again, so the same command resumes a run that was stopped.
"""

import argparse
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.commands import running
from benchmarks.pages import PAGES, publish
from benchmarks.run import PROJECT, Run, set_of
from benchmarks.tasks import Task, carry_out


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, nargs="+", help="folders that hold a folder for each set or recording")
    add("--work", type=Path, required=True, help="keeps the models and results; a new one for new code")
    add("--only", nargs="*", metavar="PART", help="measure only these parts; with none, only write the pages")
    add("--sets", nargs="+", metavar="SET", help="measure only on these")
    add("--again", action="store_true", help="measure what has a result too; models are still reused")
    add("--before", type=Path, help="a checkout of the last release")
    add("--sleap", type=Path, help="a folder into which sleap-nn was installed")
    add("--movement", type=Path, help="a Python that has movement")
    add("--aniposelib", type=Path, help="a Python that has aniposelib")
    add("--out", type=Path, default=PROJECT, help="gets README.md, docs/ and benchmarks/results/")
    return parser


def main(words: Sequence[str] | None = None) -> None:
    given = parser().parse_args(words)
    folders = {each.name: each.resolve() for data in given.data for each in sorted(data.glob("*/"))}
    run = Run(folders, given.work.resolve(), given.before, given.sleap, given.movement, given.aniposelib)
    parts = {name: part for page in PAGES.values() for name, part in page.parts(run).items()}
    for kind, asked, known in (("part", given.only, parts), ("set", given.sets, folders)):
        if unknown := set(asked or ()) - known.keys():
            parser().error(f"there is no {kind} {min(unknown)}, only {', '.join(known) or 'none'}")
    chosen = [name for name, part in parts.items() if part.by_default] if given.only is None else given.only
    tasks = [
        task
        for name in chosen
        for task in (Task(run, name, parts[name], subject) for subject in parts[name].subjects)
        if (not given.sets or set_of(task.subject) in given.sets)
        and (given.again or not task.result_file.exists())
    ]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if tasks:  # compiling is no part of any time
        subprocess.run([sys.executable, "-m", "worker.rehearsal"], cwd=PROJECT, check=True)
    failed, started = [], time.perf_counter()
    with running(PROJECT), closing(carry_out(tasks)) as outcomes:
        for count, (task, succeeded, cost) in enumerate(outcomes, 1):
            failed += [] if succeeded else [str(task)]
            so_far = f"{count} of {len(tasks)} after {(time.perf_counter() - started) / 60:.1f} min"
            print(f"{task} {'took' if succeeded else 'FAILED after'} {cost} ({so_far})", flush=True)
            publish(run, given.out)
    if failed := failed + publish(run, given.out):
        sys.exit(f"Failed, and tried again by the same command: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
