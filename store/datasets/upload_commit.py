"""Puts an upload that has been read and checked into its data set, and says what came of it."""

from pathlib import Path

from store.datasets.dataset import count_images
from store.datasets.image_names import stem_of
from store.datasets.images import add_image
from store.datasets.index import IMAGES, Index
from store.datasets.labels import add_labels
from store.datasets.summary import UploadSummary, summarise
from store.datasets.uploads import Upload, check_image_count
from store.datasets.videos import keep_videos
from store.files import sync
from store.wording import natural_key


def commit_upload(name: str, folder: Path, index: Index, upload: Upload) -> UploadSummary:
    """Within the transaction of the set `name`, which lies in `folder`."""
    originals_first = sorted(upload.images, key=lambda image: (image.embedded, image.name))
    added = [image for image in originals_first if add_image(index, image)]
    check_image_count(count_images(index), upload.settings)
    stems = [stem_of(image.name) for image in added]
    labels = add_labels(index, upload.sources, stems, upload.settings, upload.options)
    keep_videos(folder, upload.videos)
    summary = summarise(name, folder, index)
    for digest in {image.digest for image in added}:  # in place before the index names them
        (upload.folder / digest).replace(folder / IMAGES / digest)
    sync(folder / IMAGES)
    left_out = [f"{file} ({note})" for file, each in upload.sources for note in each.notes]
    replaced, kept = (sorted(names, key=natural_key) for names in (labels.replaced, labels.kept))
    summary.warn("Labels replaced", replaced)
    summary.warn("Edited labels that differ from the file's, and stay unless you ask to overwrite", kept)
    summary.warn("Files in no format that is read", upload.skipped)
    summary.warn("Files read in part", left_out)
    summary.warn("Take note", labels.notes)
    for title, names in (labels.listed | upload.listed).items():
        summary.warn(title, names)
    summary.warnings += upload.warnings
    news = {"added": len(added), "replaced": replaced, "kept": kept, "skipped": upload.skipped}
    return UploadSummary(**dict(summary) | news, change=labels.change)
