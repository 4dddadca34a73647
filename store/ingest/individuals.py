"""Animals' names are typed by hand, so one animal comes as `male` and as `Male`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from store.datasets.landmark_names import Source
from store.formats.records import Record
from store.image_names import folded


def with_one_spelling(known: Sequence[str], sources: Sequence[Source]) -> list[Source]:
    """The first one stays, unless the set, a file's own list or one image has both."""
    together = {("", "", name) for name in known}
    order = list(known)
    for file, each in sources:
        names = [("", name) for name in each.individuals]
        names += [(one.image, one.specimen.individual) for one in each.records if one.specimen]
        together |= {(file, image, name) for image, name in names}
        order += (name for _, name in names)
    counts = Counter((file, image, folded(name)) for file, image, name in together)
    distinct = {key for (*_, key), count in counts.items() if count > 1}
    first = {folded(name): name for name in reversed(order)}
    new = {
        name: first[key]
        for name in set(order)
        if (key := folded(name)) not in distinct and first[key] != name
    }

    def respelled(record: Record) -> Record:
        if record.specimen and record.specimen.individual in new:
            return replace(
                record, specimen=record.specimen._replace(individual=new[record.specimen.individual])
            )
        return record

    return [
        (
            file,
            replace(
                each,
                records=list(map(respelled, each.records)),
                individuals=tuple(new.get(name, name) for name in each.individuals),
            ),
        )
        for file, each in sources
    ]
