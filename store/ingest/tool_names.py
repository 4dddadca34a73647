"""Images that a labelling tool renamed as they were uploaded to it."""

import re
from dataclasses import replace

from store.datasets.index import Index
from store.datasets.landmark_names import Source
from store.formats.records import Record
from store.image_names import stem_of


def with_our_image_names(index: Index, source: Source) -> Source:
    """The user may have the tool's copies, or the originals, whose spaces and brackets it did not keep."""
    file, annotations = source
    if not any(record.stored_as for record in annotations.records):
        return source
    stems = {stem for (stem,) in index.execute("SELECT stem FROM images")}
    originals = {re.sub(r"[^-\w.]", "", stem.replace(" ", "_")): stem for stem in sorted(stems)}

    def named(record: Record) -> Record:
        if not record.stored_as or stem_of(record.stored_as) in stems:
            return replace(record, image=record.stored_as or record.image)
        stem = stem_of(record.image)
        return record if stem in stems else replace(record, image=originals.get(stem, record.image))

    return file, replace(annotations, records=list(map(named, annotations.records)))
