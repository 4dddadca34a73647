"""dlib's XML: boxes of parts, in whole pixels of the image as stored, since dlib ignores EXIF orientation."""

from xml.etree.ElementTree import Element

from store.formats.frames import Frame
from store.formats.markup import attribute, stated_size
from store.formats.numbers import Cells, read_points
from store.formats.records import Annotations, Record, Specimen, Unreadable, names_in_order_of_appearance


def recognises(root: Element) -> bool:
    return root.tag == "dataset" and root.find("images") is not None


def read(root: Element) -> Annotations:
    # Our own exports number their parts for dlib, and list the names in an element that dlib passes over.
    listed = [attribute(each, "name", "<landmarks>") for each in root.iterfind("landmarks/landmark")]
    name_of = dict(zip(part_numbers(len(listed)), listed, strict=True))
    records, ignored = [], 0
    for number, image in enumerate(root.iterfind("images/image"), 1):
        file = attribute(image, "file", f"image {number}")
        where, size = f"image {file}", stated_size(image)
        records.append(Record(file, where, size=size, negative=image.get("empty") == "1"))
        for box in image.iterfind("box"):
            if box.get("ignore", "0").lower() in ("1", "true"):
                ignored += 1
                continue
            parts = box.findall("part")
            names = tuple(name_of.get(name := attribute(part, "name", where), name) for part in parts)
            texts = [attribute(part, axis, where) for part in parts for axis in "xy"]
            points = read_points(Cells(where, texts, [f"part {name}" for name in names]))
            specimen = Specimen(individual=called) if (called := box.get("individual", "").strip()) else None
            records.append(Record(file, where, names, points, specimen=specimen))
    notes = [f"{ignored} boxes marked ignore were not read"] if ignored else []
    found = names_in_order_of_appearance(records)
    if listed:
        if unlisted := set(found) - set(listed):
            raise Unreadable(f"the part {min(unlisted)!r} is not among the file's <landmarks>.")
        # An export that does not say so is in the pixels of the turned picture.
        is_unturned = root.find("landmarks[@exif='ignored']") is not None
        frame = Frame.UNTURNED if is_unturned else Frame.DISPLAYED
        return Annotations(tuple(listed), records, "listed", frame, notes)
    return Annotations(tuple(sorted(found)), records, "placed", Frame.UNTURNED, notes)


def part_numbers(count: int) -> list[str]:
    """Padded, because dlib orders parts by a text sort."""
    return [str(index).zfill(max(2, len(str(count - 1)))) for index in range(count)]
