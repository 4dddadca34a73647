"""Puts an upload that has been read and checked into its data set, and says what came of it."""

from contextlib import suppress
from pathlib import Path

from runtime.errors import Invalid, NotFound, about
from store.bucket.contents import put_away, read_content
from store.bucket.stand_ins import stand_in_at
from store.datasets.dataset import Dataset, count_images
from store.datasets.footage import note_footage
from store.datasets.frame_names import video_of_frame
from store.datasets.images import StagedImage, add_image
from store.datasets.index import IMAGES, Index, image_row
from store.datasets.store import DatasetStore
from store.datasets.summary import Summary, UploadSummary, summarise
from store.datasets.tally import forget_tally, keep_tally, updating_tally
from store.datasets.videos import keep_videos, list_videos
from store.files import scratch_folder, sync
from store.image_names import stem_of
from store.ingest.labels import add_labels
from store.ingest.upload_options import UploadOptions
from store.ingest.uploads import Files, Upload, check_image_count
from store.media.images import decode_image
from store.names import check_name
from store.wording import natural_key

_SAME_GREY = 12  # levels by which two encodings of one frame may differ


def add_files(
    datasets: DatasetStore, name: str, files: Files, options: UploadOptions | None = None
) -> UploadSummary:
    """Create or extend a set with images, annotation files and ZIPs of both."""
    check_name(name, "data set")
    with scratch_folder(datasets.settings.data_dir) as scratch:
        upload = Upload(scratch, datasets.settings, options or UploadOptions(), _existing(datasets, name))
        upload.read(files)
        if datasets.settings.storage_url:  # before the set's lock, so that marking goes on meanwhile
            put_away(datasets.settings.data_dir, scratch, _new_files(upload, _existing(datasets, name)))
        with datasets.editing(name, create=True) as (folder, index):
            return _commit(name, folder, index, upload)


def _existing(datasets: DatasetStore, name: str) -> Dataset | None:
    try:
        return datasets.open(name)
    except NotFound:
        return None


def _new_files(upload: Upload, stored: Dataset | None) -> dict[Path, str]:
    """The checksums of those that the set does not hold yet."""
    held = {(each.record.name, each.record.digest) for each in list_videos(stored.folder)} if stored else ()
    return {
        upload.folder / image.digest: image.digest
        for image in upload.images
        if not (stored and (stored.folder / IMAGES / image.digest).exists())
    } | {
        video.file.path: video.record.digest
        for video in upload.videos
        if (video.record.name, video.record.digest) not in held
    }


def _is_added(folder: Path, index: Index, upload: Upload, image: StagedImage) -> bool:
    """A frame may be there already, in another encoding."""
    is_frame = image.name in upload.marked_frames or video_of_frame(image.name)
    if is_frame and (known := image_row(index, image.name)) and known["digest"] != image.digest:
        stored = folder / IMAGES / known["digest"]
        if stored.exists() and _look_alike(stored, upload.folder / image.digest, upload.settings.max_pixels):
            return False
    with about(image.name):
        return add_image(index, image)


def _look_alike(first: Path, second: Path, max_pixels: int) -> bool:
    """Everywhere, since two frames of a fixed camera differ only where the animal is."""
    import cv2

    with suppress(Invalid):
        ours, theirs = (
            cv2.blur(decode_image(read_content(path, path.name), max_pixels, colour=False), (3, 3))
            for path in (first, second)
        )
        return ours.shape == theirs.shape and cv2.absdiff(ours, theirs).max() <= _SAME_GREY
    return False


def _commit(name: str, folder: Path, index: Index, upload: Upload) -> UploadSummary:
    """Within the transaction of the set `name`, which lies in `folder`."""
    note_footage(folder, index, upload.videos)
    originals_first = sorted(upload.images, key=lambda image: (image.embedded, image.name))
    with updating_tally(index, stems := {stem_of(image.name) for image in upload.images}):
        added = [image for image in originals_first if _is_added(folder, index, upload, image)]
        check_image_count(count_images(index), upload.settings)
        labels = add_labels(
            index, upload.sources, [image.name for image in added], upload.settings, upload.options
        )
        if upload.videos or labels.stems - stems:
            forget_tally(index)
    keep_videos(folder, upload.videos)
    if upload.options.summary:
        keep_tally(index)
    summary = summarise(name, folder, index) if upload.options.summary else Summary(name=name)
    for digest in {image.digest for image in added}:  # in place before the index names them
        if not stand_in_at(folder / IMAGES / digest, digest):
            (upload.folder / digest).replace(folder / IMAGES / digest)
    sync(folder / IMAGES)
    left_out = [f"{file} ({note})" for file, each in upload.sources for note in each.notes]
    replaced, kept = (sorted(names, key=natural_key) for names in (labels.replaced, labels.kept))
    standing = len(summary.warnings)
    summary.warn("Labels replaced", replaced)
    summary.warn("Edited labels that differ from the file's, and stay unless you ask to overwrite", kept)
    summary.warn("Files in no format that is read", upload.skipped)
    summary.warn("Files read in part", left_out)
    summary.warn("Take note", labels.notes)
    for title, names in (labels.listed | upload.listed).items():
        summary.warn(title, names)
    summary.warnings += upload.warnings
    news = {"added": len(added), "replaced": replaced, "kept": kept, "skipped": upload.skipped}
    return UploadSummary(**dict(summary) | news, notes=summary.warnings[standing:], change=labels.change)
