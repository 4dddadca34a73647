"""Small data sets, made and read as a user would."""

import io
import zipfile
import zlib
from dataclasses import replace

import numpy as np
from PIL import Image

from store.datasets.edits import Edit
from store.exports.writers import WRITERS
from store.ingest.upload_commit import add_files
from store.ingest.upload_options import UploadOptions
from store.results.labels import labels_table

WIDTH, HEIGHT = 40, 30


def picture(seed="", kind="PNG", **options):
    """Another for each seed."""
    pixels = np.random.default_rng(zlib.crc32(seed.encode())).integers(0, 256, (HEIGHT, WIDTH), np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def pictures(*names):
    return {name: picture(name) for name in names}


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def add(datasets, files, name="set", **options):
    encoded = [(file, each.encode() if isinstance(each, str) else each) for file, each in files.items()]
    opened = [(file, io.BytesIO(content)) for file, content in encoded]
    return add_files(datasets, name, opened, UploadOptions(**options))


def mark(datasets, image, objects, names=None, name="set"):
    """By hand. None is a missing point."""
    points = [[point or (np.nan, np.nan) for point in each] for each in objects]
    return datasets.set_labels(name, image, Edit(points, names)).change


def listed(objects):
    """With None for a missing point, so that it compares with ==."""
    return [[None if np.isnan(x) else (x, y) for x, y in points] for points in objects.tolist()]


def labels(datasets, name="set"):
    return {record.name: listed(record.objects) for record in datasets.open(name).records()}


def exported(datasets, kind, name="set", **options):
    with labels_table(datasets.open(name)) as table:
        WRITERS[kind].write(replace(table, **options), text := io.StringIO())
    return text.getvalue()
