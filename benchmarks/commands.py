"""The command line as a user runs it, from this checkout or from the last release's."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import TRAINING_ROWS
from benchmarks.load import MODEL
from benchmarks.run import PROJECT, Figures
from benchmarks.service import LANDMARKD, training_files
from benchmarks.tasks import children_cpu_seconds, write_whole
from store.models.file import SUFFIX


@contextmanager
def running(code: Path) -> Iterator[None]:
    """What starts in here runs that checkout."""
    with patch.dict(os.environ, PYTHONPATH=str(code.resolve())):
        yield


@dataclass(frozen=True)
class CommandLine:
    code: Path
    folder: Path  # in which it runs, and which holds its data folder

    def __call__(self, *words: object, check: bool = True) -> tuple[float, Figures]:
        """Its seconds from start to finish, and what it says."""
        line = [*LANDMARKD, *map(str, words), "--json", "--data-dir", "data"]
        with running(self.code):
            start = time.perf_counter()
            ended = subprocess.run(line, cwd=self.folder, capture_output=True, text=True)
        if check and ended.returncode:
            raise RuntimeError(f"`{words[0]}` failed: {ended.stderr}")
        return time.perf_counter() - start, json.loads(ended.stdout)


@contextmanager
def command_line(code: Path = PROJECT, model: Path | None = None) -> Iterator[CommandLine]:
    """With a data folder of its own, in which that model is MODEL."""
    with tempfile.TemporaryDirectory() as folder:
        command = CommandLine(code, Path(folder))
        if model:
            command("models", "import", model, "--model", MODEL)
        yield command


def train(
    folder: Path,
    file: Path,
    *options: str,
    code: Path = PROJECT,
    images: int = TRAINING_ROWS,
    parent: Path | None = None,
) -> float | None:
    """Make the model `file` from a set's first images, unless it is there. Gives the CPU seconds it took."""
    record = file.with_suffix(".seconds")
    if not file.exists():
        with command_line(code, parent) as command:
            for name, content in training_files(folder, images).items():
                write_whole(command.folder / "marked" / name, content)
            before = children_cpu_seconds()
            # A model that is no better than a guess fails the command, but is kept, and counts.
            _, said = command("train", "marked", "--model", MODEL, *options, check=False)
            if "error" in said:
                raise RuntimeError(f"`train` failed: {said['error']}")
            write_whole(record, b"%.1f" % (children_cpu_seconds() - before))
            command("models", "export", f"{MODEL}@{2 if parent else 1}", "--output", f"new{SUFFIX}")
            write_whole(file, (command.folder / f"new{SUFFIX}").read_bytes())
    return float(record.read_text()) if record.exists() else None
