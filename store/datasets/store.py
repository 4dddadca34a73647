"""The data sets of a data folder. Changes to one take turns under its lock, and each lands whole."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from pydantic import Field

from models.arrays import Floats
from runtime.errors import Conflict, Invalid, NotFound, Refusal
from runtime.settings import Settings
from store.datasets.dataset import Dataset, ImageRecord, count_images, find_image
from store.datasets.image_names import Reference, stem_of
from store.datasets.index import (
    BY_HAND,
    IMAGES,
    Index,
    copy_index,
    create_index,
    images_of_stem,
    landmark_names,
    open_index,
    unknown_dataset,
)
from store.datasets.labels import add_labels
from store.datasets.landmark_names import rename_landmarks
from store.datasets.summary import Summary, summarise, warning
from store.datasets.uploads import Files, StagedImage, Upload, UploadOptions, check_image_count
from store.files import discard, link_or_copy, locked, move_into_place, scratch_folder, sync
from store.formats.reading import check_landmark_names, check_record
from store.formats.records import Annotations, Record
from store.names import check_name, is_name


class UploadSummary(Summary):
    added: int = Field(description="How many of the images were new.")
    replaced: list[str] = Field(description="The images whose earlier labels were replaced.")
    skipped: list[str] = Field(
        description="The files, in ZIPs or folders, that are in no format that is read."
    )


class DatasetStore:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._root = settings.data_dir / "datasets"

    def open(self, name: str) -> Dataset:
        if not is_name(name) or not (self._root / name).is_dir():
            raise unknown_dataset(name)
        return Dataset(self._root / name, self._settings.max_pixels)

    def summary(self, name: str) -> Summary:
        with open_index(self.open(name).folder) as index:
            return summarise(name, index)

    def summaries(self) -> Iterator[Summary]:
        for folder in sorted(self._root.glob("*")):
            try:
                yield self.summary(folder.name)
            except NotFound:
                continue
            except Refusal as refusal:
                yield Summary(name=folder.name, warnings=[refusal.detail])

    def add_files(self, name: str, files: Files, options: UploadOptions | None = None) -> UploadSummary:
        """Create or extend a set with images, annotation files and ZIPs of both."""
        check_name(name, "data set")
        with scratch_folder(self._settings.data_dir) as scratch:
            upload = Upload(scratch, self._settings, options or UploadOptions())
            upload.read(files)
            with self._lock(name):
                if (self._root / name).is_dir():
                    return self._absorb(name, self._root / name, upload)
                (fresh := scratch / "set").joinpath(IMAGES).mkdir(parents=True)
                create_index(fresh)
                summary = self._absorb(name, fresh, upload)
                move_into_place(fresh, self._root / name)
                return summary

    def set_labels(
        self, name: str, image: str, objects: Sequence[Floats], landmarks: Sequence[str] | None = None
    ) -> ImageRecord:
        """Replace one image's objects, whose points follow `landmarks`, or else the set's."""
        with self._editing(name) as index:
            image = find_image(index, image).name
            names = landmark_names(index) if landmarks is None else tuple(landmarks)
            check_landmark_names(names, self._settings.max_landmarks)
            records = [Record(image, "the request")]
            for number, points in enumerate(objects, 1):
                if len(points) != len(names):
                    raise Invalid(
                        f"Object {number} has {len(points)} points for {len(names)} landmarks. "
                        "Name the landmarks first, and give null for a missing point.",
                        code="landmark_mismatch",
                    )
                records.append(Record(image, f"object {number}", names, np.reshape(points, (-1, 2))))
                check_record(records[-1])
            add_labels(index, [(BY_HAND, Annotations(names, records, "listed"))], (), self._settings)
            return find_image(index, image)

    def remove_labels(self, name: str, image: str) -> ImageRecord:
        """Make an image unlabelled again. Its group, ID and SCALE stay."""
        with self._editing(name) as index:
            image = find_image(index, image).name
            index.execute(
                "UPDATE labels SET objects = 0, points = x'', source = '', written = image WHERE image = ?",
                (image,),
            )
            return find_image(index, image)

    def set_landmarks(self, name: str, landmarks: Sequence[str], *, discard: bool = False) -> Summary:
        check_landmark_names(landmarks, self._settings.max_landmarks)
        with self._editing(name) as index:
            rename_landmarks(index, landmarks, discard=discard)
            return summarise(name, index)

    def remove_image(self, name: str, image: str) -> None:
        folder = self.open(name).folder
        with self._lock(name):
            with open_index(folder) as index:
                record = find_image(index, image)
                if record.name != image:
                    raise NotFound(
                        f"There is no image {image!r}. Do you mean {record.name!r}?", code="unknown_image"
                    )
                index.execute("DELETE FROM images WHERE name = ?", (image,))
                index.execute("DELETE FROM labels WHERE image = ?", (image,))
                shared = index.execute("SELECT 1 FROM images WHERE digest = ?", (record.digest,)).fetchone()
            if not shared:
                (folder / IMAGES / record.digest).unlink(missing_ok=True)

    def delete(self, name: str) -> None:
        self.open(name)  # before the name is used for a lock
        with self._lock(name):
            discard(self._settings.data_dir, self.open(name).folder)

    def snapshot(self, name: str, folder: Path) -> Dataset:
        """A copy that later changes do not touch. Hard links make it quick, and cost no space."""
        source = self.open(name).folder
        (folder / IMAGES).mkdir(parents=True)
        with self._editing(name) as index:
            for (digest,) in index.execute("SELECT DISTINCT digest FROM images"):
                with suppress(FileNotFoundError):  # the job will report that one image
                    link_or_copy(source / IMAGES / digest, folder / IMAGES / digest)
            copy_index(index, folder)
        sync(folder / IMAGES)
        sync(folder)
        return Dataset(folder, self._settings.max_pixels)

    def _absorb(self, name: str, folder: Path, upload: Upload) -> UploadSummary:
        with open_index(folder) as index:
            originals_first = sorted(upload.images, key=lambda image: image.embedded)
            added = [image for image in originals_first if _add_image(index, image)]
            check_image_count(count_images(index), self._settings)
            stems = [stem_of(image.name) for image in added]
            matching = add_labels(index, upload.sources, stems, self._settings)
            summary = summarise(name, index)
            for digest in {image.digest for image in added}:  # in place before the index names them
                (upload.folder / digest).replace(folder / IMAGES / digest)
            sync(folder / IMAGES)
        left_out = [f"{file} ({note})" for file, each in upload.sources for note in each.notes]
        summary.warnings += [
            *warning("Labels replaced", matching.replaced),
            *warning("Files in no format that is read", upload.skipped),
            *warning("Files read in part", left_out),
            *warning("Take note", matching.notes),
        ]
        return UploadSummary(
            **dict(summary), added=len(added), replaced=matching.replaced, skipped=upload.skipped
        )

    @contextmanager
    def _lock(self, name: str) -> Iterator[None]:
        with locked(self._root / ".locks" / name):
            yield

    @contextmanager
    def _editing(self, name: str) -> Iterator[Index]:
        folder = self.open(name).folder
        with self._lock(name), open_index(folder) as index:
            yield index


def _add_image(index: Index, image: StagedImage) -> bool:
    """Returns whether the image is new to the set."""
    stem = stem_of(image.name)
    known = index.execute("SELECT digest FROM images WHERE name = ?", (image.name,)).fetchone()
    if known and known["digest"] != image.digest and not image.embedded:
        raise Conflict(
            f"The data set has another picture named {image.name}. Rename this one, or remove that one.",
            code="image_exists",
        )
    twins = index.execute(  # thousands of video frames may share a stem
        "SELECT name FROM images INDEXED BY images_by_digest WHERE digest = ? AND stem = ?",
        (image.digest, stem),
    )
    if known or any(_same_path(image.name, twin) for (twin,) in twins):
        return False
    if image.embedded and not all(map(Reference(image.name).points_elsewhere, images_of_stem(index, stem))):
        return False
    index.execute(
        "INSERT INTO images VALUES (?, ?, ?, ?, ?)",
        (image.name, stem, image.digest, image.width, image.height),
    )
    return True


def _same_path(first: str, second: str) -> bool:
    """A file sent once within its folder and once without."""
    return first.endswith(f"/{second}") or second.endswith(f"/{first}")
