"""The user's files: finding them, sending them to a data set, and saving what comes back."""

import os
import secrets
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Any, Literal

import typer

from app.cli.session import Session
from runtime.errors import Refusal
from store.datasets.image_names import has_image_extension, is_camera_raw

Format = Literal["csv", "tps", "coco", "dlib"]
Files = dict[str, Path]  # by the name that each is sent under

Paths = Annotated[
    list[Path] | None,
    typer.Argument(exists=True, help="Folders, images, annotation files or ZIPs.", show_default=False),
]
YAxisOption = Annotated[
    Literal["up", "down"] | None, typer.Option(help="Which way y runs in a CSV of X1,Y1 columns.")
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        dir_okay=False,
        help="A .csv, .tps, .json (COCO) or .xml (dlib) file.",
        show_default="standard output",
    ),
]
FormatOption = Annotated[Format | None, typer.Option("--format", help="Whatever the file's extension.")]

OVERLAYS_MARK = ".landmarkd-overlays"  # so that drawings among the photos are not taken for more specimens

_FORMAT_OF: dict[str, Format] = {".csv": "csv", ".tps": "tps", ".json": "coco", ".xml": "dlib"}
_REQUEST_BYTES = 2**30
_BLOCK = 2**20


def find_files(paths: Sequence[Path], leave_out: Path | None = None) -> Files:
    """Each is named from the folder that holds all of `paths`, so files of one name stay apart."""
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
    top = Path(os.path.commonpath([path.parent for path in paths])) if paths else Path()
    found = (file for path in paths for file in (_walk(path, leave_out) if path.is_dir() else [path]))
    # The service passes over hidden folders, but one that the user names is meant.
    return {"/".join(part.lstrip(".") for part in file.relative_to(top).parts): file for file in found}


def upload(session: Session, dataset: str, files: Files, **params: Any) -> dict[str, Any]:
    """Returns the set's summary."""
    if raw := [name for name in files if is_camera_raw(name)]:  # too large to send only to be passed over
        session.warn(f"Camera raw files are not read ({len(raw):,}), such as {raw[0]}.")
        files = {name: path for name, path in files.items() if not is_camera_raw(name)}
    total = sum(path.stat().st_size for path in files.values())
    params = {name: value for name, value in params.items() if value is not None}
    boundary, sent = secrets.token_hex(), 0
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    with session.progress("reading files") as report:

        def advance(count: int) -> None:
            nonlocal sent
            sent += count
            report(sent / max(total, 1), "")

        for some in _requests(files):
            body = _multipart(some, boundary, advance)
            summary = session.api.call(
                "POST", "datasets", dataset, "files", content=body, headers=headers, params=params
            )
    return summary


def choose_format(output: Path | None, chosen: Format | None) -> Format:
    if output and not chosen and output.suffix.lower() not in _FORMAT_OF:
        raise Refusal(
            f"{output} does not end in {', '.join(_FORMAT_OF)}. Rename it, or give --format.", code="bad_path"
        )
    return chosen or (_FORMAT_OF[output.suffix.lower()] if output else "csv")


def export_to(
    session: Session, output: Path | None, chosen: Format | None, *path: str, **params: Any
) -> None:
    kind = choose_format(output, chosen)
    with saving(output) as file:
        session.api.download(file, *path, format=kind, **params)
    if output:
        session.show({"output": str(output), "format": kind}, f"Wrote {output}.")


@contextmanager
def saving(path: Path | None) -> Iterator[IO[bytes]]:
    """A file that replaces `path` only once it is whole; without a path, standard output."""
    if path is None:
        yield sys.stdout.buffer
        return
    if path.exists() and not path.is_file():  # a pipe or a device
        with path.open("wb") as file:
            yield file
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _walk(folder: Path, leave_out: Path | None, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    real = folder.resolve()
    if real in above or (leave_out and real == leave_out.resolve()):
        return
    if above and (folder / OVERLAYS_MARK).exists():
        return
    for path in sorted(folder.iterdir()):
        if not path.name.startswith("."):
            yield from _walk(path, leave_out, above | {real}) if path.is_dir() else [path] * path.is_file()


def _requests(files: Files) -> Iterator[Files]:
    """Images go a gigabyte at a time. The other files go together at the end, to be checked as one."""
    some: Files = {}
    size = 0
    for name, path in files.items():
        if has_image_extension(name):
            if size > _REQUEST_BYTES:
                yield some
                some, size = {}, 0
            some[name] = path
            size += path.stat().st_size
    yield some | {name: path for name, path in files.items() if not has_image_extension(name)}


def _multipart(files: Files, boundary: str, advance: Callable[[int], None]) -> Iterator[bytes]:
    """httpx would want every file open at once."""
    for name, path in files.items():
        quoted = name.replace("\\", "/").replace('"', '\\"').replace("\r", " ").replace("\n", " ")
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="files"; filename="{quoted}"\r\n\r\n'
        yield head.encode(errors="replace")
        with path.open("rb") as file:
            for block in iter(partial(file.read, _BLOCK), b""):
                yield block
                advance(len(block))
        yield b"\r\n"
    yield f"--{boundary}--\r\n".encode()
