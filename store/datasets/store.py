"""The data sets of a data folder. Changes to one take turns under its lock, and each lands whole."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from runtime.errors import Conflict, NotFound, Refusal
from runtime.settings import Settings
from store.datasets import deleted, edits, images, renaming
from store.datasets.dataset import Dataset, ImageRecord, exact_image, layout_tag
from store.datasets.history import forget_history
from store.datasets.index import (
    IMAGES,
    Index,
    copy_index,
    create_index,
    open_index,
    unknown_dataset,
)
from store.datasets.landmarks import Layout, present_layout
from store.datasets.summary import ChangedSummary, Summary, summarise
from store.datasets.tally import updating_tally
from store.files import discard, link_or_copy, locked, move_into_place, scratch_folder, sync
from store.formats.checks import check_landmark_names
from store.image_names import stem_of
from store.names import check_name, is_name


class Edited(NamedTuple):
    record: ImageRecord
    layout: Layout
    change: int | None


class DatasetStore:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._root = settings.data_dir / "datasets"

    def open(self, name: str) -> Dataset:
        if not is_name(name) or not (self._root / name).is_dir():
            raise unknown_dataset(name)
        return Dataset(self._root / name, self.settings.max_pixels)

    def summary(self, name: str) -> Summary:
        with open_index(folder := self.open(name).folder) as index:
            return summarise(name, folder, index)

    def summaries(self) -> Iterator[Summary]:
        for folder in sorted(self._root.glob("*")):
            try:
                yield self.summary(folder.name)
            except NotFound:
                continue
            except Refusal as refusal:
                yield Summary(name=folder.name, warnings=[refusal.detail])

    def set_labels(
        self, name: str, image: str, edit: edits.Edit | None, if_match: str | None = None
    ) -> Edited:
        """Replace one image's objects, or with None make it unlabelled."""
        with self.editing(name) as (_, index):
            record = exact_image(index, image)
            edits.check_fresh(record.etag, if_match, f"The labels of {record.name}, or the set's landmarks,")
            with updating_tally(index, [stem_of(record.name)]):
                if edit is None:
                    change = edits.remove_labels(index, record)
                else:
                    change = edits.set_labels(index, record, edit, self.settings)
            return Edited(exact_image(index, record.name), present_layout(index), change)

    def set_landmarks(
        self,
        name: str,
        landmarks: Sequence[str],
        renames: Mapping[str, str] | None = None,
        *,
        discard: bool = False,
        if_match: str | None = None,
    ) -> ChangedSummary:
        check_landmark_names(landmarks, self.settings.max_landmarks)
        with self.editing(name) as (folder, index):
            edits.check_fresh(layout_tag(index), if_match, "The landmarks")
            change = renaming.set_landmarks(index, landmarks, renames, discard=discard)
            return ChangedSummary(**dict(summarise(name, folder, index)), change=change)

    def remove_image(self, name: str, image: str) -> int | None:
        with self.editing(name) as (_, index):
            return images.remove_image(index, image)

    def forget_history(self, name: str) -> None:
        folder = self.open(name).folder
        with self._lock(name):
            with open_index(folder) as index:
                unused = forget_history(index)
            for digest in unused:  # only now, when the index no longer names them
                (folder / IMAGES / digest).unlink(missing_ok=True)

    def delete(self, name: str, *, forever: bool = False) -> None:
        self.open(name)  # before the name is used for a lock
        with self._lock(name):
            folder = self.open(name).folder
            if not forever and deleted.holds_own_work(folder):
                deleted.set_aside(folder)
            else:
                discard(self.settings.data_dir, folder)

    def deleted_sets(self) -> list[deleted.DeletedSet]:
        return deleted.deleted_sets(self._root)

    def discard_expired(self) -> None:
        deleted.discard_expired(self._root)

    def restore(self, key: str, name: str | None = None) -> Summary:
        gone, folder = deleted.find_deleted(self._root, key)
        with self._lock(name := check_name(name or gone.name, "data set")):
            if (self._root / name).exists():
                raise Conflict(
                    f"There is a data set {name!r} again. Give another name.", code="dataset_exists"
                )
            move_into_place(folder, self._root / name)
        return self.summary(name)

    def delete_forever(self, key: str) -> None:
        discard(self.settings.data_dir, deleted.find_deleted(self._root, key)[1])

    def snapshot(self, name: str, folder: Path) -> Dataset:
        """A copy that later changes do not touch. Hard links make it quick, and cost no space."""
        (folder / IMAGES).mkdir(parents=True)
        with self.editing(name) as (source, index):
            for (digest,) in index.execute("SELECT DISTINCT digest FROM images"):
                with suppress(FileNotFoundError):  # the job will report that one image
                    link_or_copy(source / IMAGES / digest, folder / IMAGES / digest)
            copy_index(index, folder)
        sync(folder / IMAGES)
        sync(folder)
        return Dataset(folder, self.settings.max_pixels)

    @contextmanager
    def editing(self, name: str, *, create: bool = False) -> Iterator[tuple[Path, Index]]:
        """The set's folder and one transaction, under its lock. A new set appears only if that succeeds."""
        folder = self._root / check_name(name, "data set") if create else self.open(name).folder
        with self._lock(name):
            if folder.is_dir() or not create:
                with open_index(folder) as index:
                    yield folder, index
                return
            with scratch_folder(self.settings.data_dir) as scratch:
                (fresh := scratch / name).joinpath(IMAGES).mkdir(parents=True)
                create_index(fresh)
                with open_index(fresh) as index:
                    yield fresh, index
                move_into_place(fresh, folder)

    @contextmanager
    def _lock(self, name: str) -> Iterator[None]:
        with locked(self._root / ".locks" / name):
            yield
