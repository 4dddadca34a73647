"""Adds the labels of one upload to a data set."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from runtime.errors import Invalid, TooLarge
from runtime.settings import Settings
from store.datasets.curves import adopt_curves, read_curves
from store.datasets.dataset import named_records
from store.datasets.history import Recorder
from store.datasets.index import (
    Index,
    insert_row,
    next_upload,
    pack_points,
    pack_specimens,
    read_settings,
    write_setting,
)
from store.datasets.landmark_names import Source, merged_names, respelled
from store.datasets.landmarks import Landmark, Layout, all_layouts, set_layout
from store.datasets.skeleton import adopt_skeleton
from store.datasets.traits import add_individuals, adopt_twins
from store.formats.checks import check_landmark_names, is_number, renamed
from store.formats.records import Annotations, Record, Specimen, numbered_names
from store.image_names import stem_of, tidy
from store.ingest.former_layouts import FormerLayouts
from store.ingest.individuals import with_one_spelling
from store.ingest.kinds import KindChoice
from store.ingest.label_matching import Matching
from store.ingest.numbered import with_numbers_resolved
from store.ingest.parts import part_named_by
from store.ingest.placing import place_labels
from store.ingest.replacing import LabelsAdded, Replacing
from store.ingest.rounds import Rounds
from store.ingest.tool_names import with_our_image_names
from store.ingest.turned_images import settle_orientation
from store.ingest.upload_options import UploadOptions
from store.wording import in_brief


def add_labels(
    index: Index,
    sources: Sequence[Source],
    arriving: Collection[str],
    settings: Settings,
    options: UploadOptions,
) -> LabelsAdded:
    """Store the labels, and tie them and those still waiting to their images."""
    recorder, layouts = Recorder(index), all_layouts(index)
    former, known, mismatch = FormerLayouts(index, layouts, options.landmark_order), layouts[0], None
    numbered = next((each for each in layouts if any(map(is_number, each.names))), known)
    is_marked = index.execute("SELECT 1 FROM labels WHERE objects > 0").fetchone()
    choice = KindChoice(
        options.kind,
        read_settings(index).get("kind", "") if is_marked else "",
        known.names if is_marked else (),
        may_ask=not options.keep_damaged,
    )
    sources = choice.of(sources, {name for each in layouts for name in each.names})
    sources = with_one_spelling(read_settings(index).get("individuals", []), sources)
    sources = with_numbers_resolved(numbered.names, [with_our_image_names(index, each) for each in sources])
    sources = respelled(known.names, former.in_present_names(sources))
    try:
        names = merged_names(known.names, sources, read_curves(index), any_kinds=len(options.kind) > 1)
    except Invalid as error:  # no fault, if these files turn out to replace every label
        names, mismatch = merged_names((), sources, any_kinds=len(options.kind) > 1), error
        if is_marked and not options.overwrite and known.names != numbered_names(len(known.names)):
            advice = "To replace all of the set's labels and names, give overwrite=true (--overwrite)."
            raise Invalid(f"{error.detail} {advice}", code=error.code, file=error.file) from None
    check_landmark_names(names, settings.max_landmarks)
    _check_size(sources, len(names), settings)
    layout = set_layout(index, names, [known.id_of.get(name) for name in names])

    upload, slots = next_upload(index), max(each.width for each in (layout, *layouts))
    for source in sources:
        _insert(index, upload, source, layout)
    placing = place_labels(index, upload, arriving)
    doubts = settle_orientation(index, slots, placing.images)
    rounds = Rounds(
        index, slots, options.overwrite, frozenset(file for file, each in sources if each.predicted)
    )
    rounds.tell(upload, placing)
    matching = Matching(index, upload, slots, layout, placing.images)
    lacking = _lacking(sources, layout)
    replacing = Replacing(
        recorder, upload, layout if mismatch is None else known, slots, options.overwrite, lacking, rounds
    )
    for stem in sorted(placing.stems):
        with replacing.watching(stem):
            matching.match(stem)

    older = "SELECT 1 FROM labels WHERE upload < ? AND objects > 0"
    if mismatch and index.execute(older, (upload,)).fetchone():
        raise mismatch
    if index.execute("SELECT count(*) FROM labels WHERE image IS NULL").fetchone()[0] > settings.max_images:
        raise _too_many_images(settings)
    _adopt_traits(recorder, [annotations for _, annotations in sources], layout)
    if mismatch or (choice.name and not choice.known):
        write_setting(index, "kind", choice.name or None)
    added = replacing.outcome
    added.stems = placing.stems
    repeated, unmatched = _with_repeats(index, upload)
    added.notes = choice.notes + former.notes + matching.notes
    added.listed = doubts | {
        "Label files whose paths do not tell the folder. Check that it is the one given here": placing.doubts,
        "Files that lack some landmarks, and were joined by name": [
            f"{file} ({in_brief([each.name for each in some], 3)})" for file, some in lacking.items()
        ],
        "Files read as repeated markings (to replace the earlier ones instead, overwrite)": rounds.repeats,
        "Images marked several times, whose mean counts": repeated,
        "Images whose markings do not match, and count as different specimens": unmatched,
        "Labels outside the picture": matching.off_image,
        "Images with objects from several files": sorted(
            {*matching.combined, *replacing.combined}.difference(repeated)
        ),
    }
    if known.names and (new := [name for name in names if name not in known.id_of]):
        added.notes.append(f"New landmarks: {', '.join(new)}")
    if dropped := [name for name in known.names if name not in names]:
        added.notes.append(f"They replace the data set's landmarks {in_brief(dropped, 20)}")
    files = in_brief([file for file, _ in sources]) or "images whose labels were waiting"
    added.change = recorder.commit("upload", f"Uploaded {files}.")
    return added


def _with_repeats(index: Index, upload: int) -> tuple[list[str], list[str]]:
    """The upload's images that have repeats, and those with more specimens than any one marking has."""
    several = "SELECT image FROM labels WHERE upload = ? AND objects > 1 AND image IS NOT NULL ORDER BY image"
    repeated, unmatched = [], []
    for record in named_records(index, [name for (name,) in index.execute(several, (upload,))]):
        counts = Counter(each.marking for each in record.marks.specimens)
        repeated += [record.name] * record.marks.has_repeats
        unmatched += [record.name] * (len(counts) > 1 and len(record.objects) > max(counts.values()))
    return repeated, unmatched


def _lacking(sources: Sequence[Source], layout: Layout) -> dict[str, list[Landmark]]:
    """The landmarks of which a file says nothing, not even that they are missing."""
    listed = (
        (file, set(each.landmarks)) for file, each in sources if each.naming == "listed" and each.landmarks
    )
    return {
        file: [each for each in layout.landmarks if each.name not in names]
        for file, names in listed
        if len(names) < len(layout.names)
    }


def _adopt_traits(recorder: Recorder, files: Sequence[Annotations], layout: Layout) -> None:
    """What the files say of the object as a whole."""
    paired = [
        renamed(replace(each, records=[]), dict(zip(each.landmarks, layout.names, strict=False)))
        if each.naming == "numbered"
        else each
        for each in files
    ]
    adopt_skeleton(recorder, (line for each in paired for line in each.skeleton))
    adopt_curves(recorder, (curve for each in paired for curve in each.curves))
    adopt_twins(recorder, (pair for each in paired for pair in each.twins))
    named = (record.specimen.individual for each in files for record in each.records if record.specimen)
    add_individuals(recorder.index, chain(*(each.individuals for each in files), named))


def _check_size(sources: Sequence[Source], landmarks: int, settings: Settings) -> None:
    """A file that leaves most points out is far smaller than the labels that it makes."""
    objects = sum(bool(record.names) for _, annotations in sources for record in annotations.records)
    if objects * landmarks > settings.max_images * settings.max_landmarks:
        raise TooLarge(
            f"{objects:,} objects of {landmarks:,} landmarks are more points than "
            "LANDMARKD_MAX_IMAGES times LANDMARKD_MAX_LANDMARKS."
        )


def _too_many_images(settings: Settings) -> TooLarge:
    return TooLarge(f"The labels name over {settings.max_images:,} images, the limit (LANDMARKD_MAX_IMAGES).")


def _insert(index: Index, upload: int, source: Source, layout: Layout) -> None:
    file, annotations = source
    order = annotations.landmarks if annotations.naming == "numbered" else layout.names
    slots = layout.slots[: len(order)]
    slot_of = dict(zip(order, slots, strict=True))
    by_image: dict[str, list[Record]] = defaultdict(list)
    for record in annotations.records:
        by_image[tidy(record.image)].append(record)
    for written, records in by_image.items():
        marked = [record for record in records if record.is_marked]
        objects = np.full((len(marked), layout.width, 2), np.nan)
        for points, record in zip(objects, marked, strict=True):
            points[slots if record.names == order else [slot_of[name] for name in record.names]] = (
                record.points
            )
        width, height = next((record.size for record in records if record.size), (None, None))
        part = part_named_by(file, written) if len(by_image) == 1 else ""
        label = {
            "upload": upload,
            "written": written,
            "stem": stem_of(written),
            "source": file,
            "place": records[0].where,
            "individual": _group(records),
            "specimens": pack_specimens(_specimens(marked, records, part)),
            "stated_width": width,
            "stated_height": height,
            "frame": int(annotations.frame),
            "objects": len(objects),
            "points": pack_points(objects),
            "cleared": not marked and any(record.negative for record in records),
        }
        insert_row(index, "labels", label)


def _specimens(marked: list[Record], records: list[Record], part: str) -> list[Specimen]:
    """One for each object, or none at all. An unmarked image keeps its first for later."""
    given = [each.specimen for each in marked or records[:1]]
    if not marked and given[0]:  # nor has anyone marked it
        given = [blank if any(blank := given[0]._replace(observer="", replicate="")) else None]
    if not marked and len(records) > 1 and given[0]:  # there is no telling who will be marked first
        given = [given[0]._replace(individual="")]
    return [(each or Specimen())._replace(part=part) for each in given] if any(given) else []


def _group(records: list[Record]) -> str:
    """An image is on one side of a validation split, so its objects share the first group given."""
    return next((record.group for record in records if record.group), "")
