"""Sorts the files of an upload that are not pictures: labels, predictions, and what is not read."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from models.shapes.curves import Curve
from runtime.errors import Invalid
from runtime.settings import Settings
from store.datasets.index import same_points
from store.datasets.landmark_names import Source
from store.formats import hdf5, yolo
from store.formats.checks import checked
from store.formats.frames import ignoring_orientation
from store.formats.limits import Limits
from store.formats.predictions import holds_predictions
from store.formats.reading import FORMATS, as_text, faults_of, read_annotations
from store.formats.records import Annotations, Record, Unreadable
from store.formats.unread import YOLO_WITHOUT_POINTS, unread_format
from store.image_names import stem_of, tidy
from store.ingest.archives import Member
from store.ingest.copies import copies_among, may_be_copy
from store.ingest.hdf5_files import Hdf5Files
from store.ingest.upload_options import UploadOptions
from store.media.kinds import IMAGE_KINDS
from store.wording import in_brief

_LABELS = (".tps", ".pts", ".slp")  # can be nothing else


@dataclass
class LabelFiles:
    settings: Settings
    options: UploadOptions
    hdf5: Hdf5Files
    sources: list[Source] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    curves: tuple[Curve, ...] = ()  # the set's
    predictions: list[str] = field(default_factory=list)
    copies: list[str] = field(default_factory=list)
    _results: set[str] = field(default_factory=set)  # predictions that were asked for
    _faults: dict[str, Unreadable] = field(default_factory=dict)  # of files that may turn out to be copies
    _unread: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by format
    # YOLO's files wait for their description, which may come last. By folder; None where it says "results".
    _yolo_layouts: dict[str, yolo.Layout | None] = field(default_factory=dict)
    _yolo_files: list[tuple[Member, str]] = field(default_factory=list)

    def take(self, member: Member) -> Annotations | None:
        """Returns its labels, if they can be read at once."""
        with self._forgiving(member):
            if member.head.startswith(hdf5.SIGNATURE):
                self._take_hdf5(member)
            elif b"\0\0" in member.head:  # no text, so leave it packed
                self._skip(member, unread_format(member.name, ""))
            else:
                return self._take_text(member)
        return None

    def finish(self, pictures: Collection[str]) -> None:
        """Settle what had to wait for the whole upload. `pictures` are the names of its images and videos."""
        self._read_yolo()
        if any("/" not in name for name in pictures):  # all of a folder's files were given, one by one
            lying = {name for name in self._results if "/" not in name and name not in self.options.take}
            self.predictions += sorted(lying)
            self.sources[:] = [each for each in self.sources if each[0] not in lying]
        self._pass_over_copies()

    def _take_text(self, member: Member) -> Annotations | None:
        text = as_text(member.read(self.settings.max_annotation_bytes, "LANDMARKD_MAX_ANNOTATION_BYTES"))
        limits, options, is_result = Limits.of(self.settings), self.options, holds_predictions(text)
        is_unwanted = is_result and not member.asked_for
        if yolo.is_description(text):
            with faults_of(member.name):
                layout = None if is_unwanted else yolo.read_description(text, limits)
            self._yolo_layouts[posixpath.dirname(member.name)] = layout
        elif is_unwanted:
            self.predictions.append(member.name)
        elif found := read_annotations(
            text, member.name, limits, options.y_axis, options.semilandmarks, self.curves
        ):
            self._keep(member.name, found, is_result=is_result)
            return found
        elif yolo.is_label_file(member.name, text):
            self._yolo_files.append((member, text))
        else:
            self._skip(member, unread_format(member.name, text))
        return None

    def _take_hdf5(self, member: Member) -> None:
        found = self.hdf5.read(member)
        if found.annotations:
            self._keep(member.name, found.annotations, is_result=found.holds_predictions)
        elif found.holds_predictions:
            self.predictions.append(member.name)
        else:
            self._skip(member, unread_format(member.name, ""))

    def _keep(self, file: str, found: Annotations, *, is_result: bool) -> None:
        """A result's scale is only an echo of whatever was set when it was written."""
        if is_result:
            self._results.add(file)
            found = replace(found, records=list(map(_without_scale, found.records)), predicted=True)
        frame = ignoring_orientation(found.frame) if self.options.ignore_exif else found.frame
        self.sources.append((file, replace(found, embedded_image=None, frame=frame)))

    def _pass_over_copies(self) -> None:
        if not any(may_be_copy(file) for file in (*self._faults, *(file for file, _ in self.sources))):
            return
        read = dict(self.sources)
        images = {
            file: {(stem_of(tidy(one.image)), one.frame) for one in each.records}
            for file, each in read.items()
        }
        copies = copies_among(images | dict.fromkeys(self._faults))
        if faults := [fault for file, fault in self._faults.items() if file not in copies]:
            raise faults[0]
        self.sources[:] = [each for each in self.sources if each[0] not in copies]
        self.copies = [
            file
            if file in read and _same_points(read[file], read[original])
            else f"{file} (differs from {original})"
            for file, original in copies.items()
        ]

    def _read_yolo(self) -> None:
        """An empty file counts only in a folder of labels."""
        evident = {
            posixpath.dirname(member.name): layout
            for member, text in self._yolo_files
            if not self._yolo_layouts and (layout := yolo.evident_layout(text))
        }
        with_objects = {posixpath.dirname(member.name) for member, text in self._yolo_files if text.strip()}
        for member, text in self._yolo_files:
            folder = posixpath.dirname(member.name)
            home = self._described_from(folder)
            layout = evident.get(folder) if home is None else self._yolo_layouts[home]
            is_among_labels = folder in with_objects or "labels" in folder.lower().split("/")
            if not is_among_labels or (home is None and not layout):
                self._skip(member, YOLO_WITHOUT_POINTS if text.strip() else None)
            elif not layout:
                self.predictions.append(member.name)
            else:
                with self._forgiving(member), faults_of(member.name):
                    annotations = yolo.read(text, member.name, layout, limits := Limits.of(self.settings))
                    self.sources.append((member.name, checked(annotations, limits.landmarks)))

    def listed(self) -> dict[str, list[str]]:
        """Warnings: the files under each title."""
        blank = [file for file, annotations in self.sources if _holds_nothing(annotations)]
        return {
            "Predictions, passed over (to use one as labels, give it by itself)": self.predictions,
            "Backups and copies of label files, passed over": self.copies,
            "Files that were read but hold no keypoints": blank,
        }

    def unread_labels(self) -> list[str]:
        """A sentence, or none. Beside labels that were read, such files are most often the same again."""
        if self.sources or self.options.keep_damaged or not self._unread:
            return []
        found = "; ".join(f"{kind}: {in_brief(files, 3)}" for kind, files in self._unread.items())
        return [f"Labels in a format that is not read. {found}. Labels are read as {FORMATS}."]

    def _described_from(self, folder: str) -> str | None:
        """The folder of the nearest YAML file above, or else of any."""
        above = [home for home in self._yolo_layouts if not home or f"{folder}/".startswith(f"{home}/")]
        return max(above, key=len) if above else next(iter(self._yolo_layouts), None)

    def _skip(self, member: Member, kind: str | None) -> None:
        if self.options.keep_damaged or (member.in_bulk and not member.name.lower().endswith(_LABELS)):
            self.skipped.append(member.name)
            if kind:
                self._unread[kind].append(member.name)
            return
        cause = f"is not a {IMAGE_KINDS} image, a ZIP, or labels as {FORMATS}" if member.size else "is empty"
        looks = f" It looks like {kind}." if kind else ""
        raise Invalid(f"{member.name} {cause}.{looks}", code="unknown_format", file=member.name)

    @contextmanager
    def _forgiving(self, member: Member) -> Iterator[None]:
        try:
            yield
        except Unreadable as fault:
            if self.options.keep_damaged and member.in_bulk:
                self.skipped.append(member.name)
            elif may_be_copy(member.name):
                self._faults[member.name] = fault
            else:
                raise


def _without_scale(record: Record) -> Record:
    return replace(record, specimen=record.specimen and record.specimen._replace(scale="", unit=""))


def _same_points(first: Annotations, second: Annotations) -> bool:
    ours, theirs = (
        np.concatenate([np.empty((0, 2)), *(record.points for record in each.records)])
        for each in (first, second)
    )
    return same_points(ours, theirs)


def _holds_nothing(annotations: Annotations) -> bool:
    is_project_file = not annotations.records and annotations.naming == "listed" and not annotations.landmarks
    return not is_project_file and not any(
        record.negative or np.isfinite(record.points).any() for record in annotations.records
    )
