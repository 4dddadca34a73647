"""The data set that a job works on: a stored one, or a temporary one that holds the files given."""

import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from landmarkd.api import Api
from landmarkd.dataset import Dataset
from landmarkd.errors import Error
from landmarkd.outputs import Location
from landmarkd.uploads import Files, Reading, find_files, given_singly, is_label_file

_SCALE = re.compile(rb'<scaling |"scale" *:|\A[^\n]*\bscale\b', re.IGNORECASE)
_RESULTS = re.compile(rb"landmarkd results|\A[^\n]*\bconfidence\b")
_ON_PICTURES = ("Images of several pages", "DICOM files", "Ultrasound files")  # warnings that concern a batch


@contextmanager
def marked_set(
    api: Api, paths: Sequence[Location], stored: Dataset | str | None, reading: Reading
) -> Iterator[Dataset]:
    """For training or evaluating: images and their labels."""
    files = find_files(paths)
    with stored_or_temporary(api, files, stored) as dataset:
        if files:
            dataset.send(files, take=given_singly(files, paths), **vars(reading))
        else:
            dataset.summary()
        yield dataset


@contextmanager
def batch_set(
    api: Api, files: Files, stored: Dataset | str | None, prepare: Callable[[Dataset], None]
) -> Iterator[Dataset]:
    """For detecting. Labels are not needed, so no fault in a file of them stops the work.

    `prepare` is given the set once it exists, and before a label file gives it landmarks of other names.
    """
    images = {name: path for name, path in files.items() if not is_label_file(name)}
    scaling = {name: path for name, path in files.items() if name not in images and _gives_scales(name, path)}
    with stored_or_temporary(api, images, stored) as dataset:
        hasty = {"trust_headers": True} if stored is None else {}  # the job decodes each image anyway
        summary = dataset.send(images, keep_damaged=True, **hasty) if images else dataset.summary()
        if not (summary["images"] or summary["videos"]):
            raise Error("There are no images to work on, only labels.", "no_files")
        prepare(dataset)
        warn = api.feedback.warn
        if others := sorted(files.keys() - images.keys() - scaling.keys()) + summary.get("skipped", []):
            warn(f"Files that are not images were passed over ({len(others):,}), such as {others[0]}.")
        warn(*(warning for warning in summary["warnings"] if warning.startswith(_ON_PICTURES)))
        if stored is None and summary["images"] and summary["videos"]:
            warn(f"Videos among images are passed over ({summary['videos']:,}). Track them by themselves.")
        if replaced := summary.get("replaced"):
            warn(f"Labels in a ZIP replaced those of {len(replaced):,} images, such as {replaced[0]}.")
        if scaling and stored:  # it might undo corrections
            warn(f"{next(iter(scaling))} is not kept. For its labels, ID and SCALE, use `datasets add`.")
        elif scaling:
            _carry_specimens(dataset, scaling)
        yield dataset


@contextmanager
def stored_or_temporary(api: Api, files: Files, stored: Dataset | str | None) -> Iterator[Dataset]:
    if stored is not None:
        yield stored if isinstance(stored, Dataset) else Dataset(api, stored)
        return
    if not files:
        raise Error(
            "There are no images to work on. Give a folder of them, or a data set (--dataset).", "no_files"
        )
    # Should this process be killed, the service knows by this name when the set can go.
    owner = f"{api.private.pid}-" if api.private else ""
    dataset = Dataset(api, f"temporary-{owner}{secrets.token_hex(6)}")
    try:
        yield dataset
    finally:
        with suppress(Error):  # tidying up must not hide the reason for it
            dataset.delete(forever=True)


def _gives_scales(name: str, path: Path) -> bool:
    """Our own results never do: their scale is only what an earlier run was told."""
    content = path.read_bytes()
    return not _RESULTS.search(content) and (name.lower().endswith(".tps") or bool(_SCALE.search(content)))


def _carry_specimens(dataset: Dataset, files: Files) -> None:
    """Their IDs and scales pass on to the results."""
    try:
        dataset.send(files)
    except Error as error:
        dataset.api.feedback.warn(f"ID and SCALE are not carried over. {error.detail}")
