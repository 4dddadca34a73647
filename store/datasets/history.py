"""Records each change to labels, images, landmarks and settings, with whatever it replaced."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from store.datasets.index import Index, Label, insert_row, label_of, read_value, write_value
from store.datasets.landmarks import present_layout

Kind = Literal[
    "upload",
    "edit",
    "remove_labels",
    "remove_image",
    "landmarks",
    "skeleton",
    "twins",
    "scale",
    "measurements",
    "specimens",
    "undo",
]

Entry = tuple[str | int | None, ...]  # the image, and its digest and label before and after


class Change(BaseModel):
    id: int
    at: datetime
    kind: Kind
    summary: str
    images: int = Field(description="How many images' labels it changed.")
    undone: bool


class ChangePage(BaseModel):
    total: int
    items: list[Change]


class State(NamedTuple):
    """What lies under an image's name."""

    digest: str | None
    label: int | None


@dataclass
class Recorder:
    """One change. Make it before the first write, and `commit` it after the last."""

    index: Index
    _entries: list[Entry] = field(default_factory=list)
    _values: list[tuple[str | None, ...]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._layout_before = present_layout(self.index)

    def note(self, image: str | None, before: Label | None, after: int | None) -> None:
        """The label `before` has given way to that with the id `after`. Both may lack their image."""
        digest = state_of(self.index, image).digest if image else None
        self._entries.append((image, digest, self._keep(before), digest, after))

    def put_label(self, image: str, label: Label | None) -> None:
        before = label_of(self.index, image)
        self.note(image, before, self._swap_label(image, label))

    def put_image(self, image: str, row: Label | None, label: Label | None) -> None:
        """Remove an image with its label, or bring both back."""
        before, old_label = state_of(self.index, image), label_of(self.index, image)
        self.index.execute("INSERT OR REPLACE INTO past_images SELECT * FROM images WHERE name = ?", (image,))
        self.index.execute("DELETE FROM images WHERE name = ?", (image,))
        if row:
            insert_row(self.index, "images", dict(row))
        after = State(row["digest"] if row else None, self._swap_label(image, label))
        self._entries.append((image, before.digest, self._keep(old_label), *after))

    def put_value(self, image: str | None, key: str, value: Any) -> None:
        """Set a fact of the image, or without one a setting of the set. None removes it."""
        before, after = json.dumps(read_value(self.index, image, key)), json.dumps(value)
        if before != after:
            write_value(self.index, image, key, value)
            self._values.append((image, image and state_of(self.index, image).digest, key, before, after))

    def commit(self, kind: Kind, summary: str, undoes: int | None = None) -> int | None:
        """The change's id, or None if nothing changed."""
        before, after = self._layout_before.number, present_layout(self.index).number
        if not self._entries and not self._values and before == after:
            return None
        if before != after and (
            kind == "edit" or (kind == "landmarks" and not self._layout_before.landmarks)
        ):
            self.index.execute("UPDATE layouts SET adopted = 1 WHERE number = ?", (after,))
        row = {"at": datetime.now(UTC).isoformat(), "kind": kind, "summary": summary, "undoes": undoes}
        change = insert_row(self.index, "changes", row | {"layout_before": before, "layout_after": after})
        entries = ((change, *entry) for entry in _one_for_each_image(self._entries))
        self.index.executemany("INSERT INTO history VALUES (?, ?, ?, ?, ?, ?)", entries)
        values = ((change, *entry) for entry in self._values)
        self.index.executemany("INSERT INTO past_values VALUES (?, ?, ?, ?, ?, ?)", values)
        return change

    def extend(self, change: int, summary: str) -> int | None:
        """In place of `commit`: become part of an earlier edit, if this goes on from where that ended."""
        if len(self._entries) != 1 or self._layout_before != present_layout(self.index):
            return None
        image, digest, before, _, after = self._entries[0]
        extended = self.index.execute(
            "UPDATE history SET label_after = ? "
            "WHERE (change, image, digest_after, label_after) = (?, ?, ?, ?) "
            "AND (SELECT kind = 'edit' AND NOT undone AND layout_after = ? FROM changes WHERE id = change)",
            (after, change, image, digest, before, self._layout_before.number),
        )
        if not extended.rowcount:
            return None
        self.index.execute("UPDATE changes SET summary = ? WHERE id = ?", (summary, change))
        return change

    def _swap_label(self, image: str, label: Label | None) -> int | None:
        self.index.execute("DELETE FROM labels WHERE image = ?", (image,))
        return insert_row(self.index, "labels", dict(label) | {"image": image}) if label else None

    def _keep(self, label: Label | None) -> int | None:
        if label is None:
            return None
        insert_row(self.index, "past_labels", dict(label))
        return label["id"]


def _one_for_each_image(entries: list[Entry]) -> list[Entry]:
    """From an image's first state to its last."""
    merged: dict[object, Entry] = {}
    for place, entry in enumerate(entries):
        key = entry[0] or place
        merged[key] = (*merged.get(key, entry)[:3], *entry[3:])
    return list(merged.values())


def state_of(index: Index, image: str) -> State:
    query = "SELECT digest, id FROM images LEFT JOIN labels ON image = name WHERE name = ?"
    return State(*index.execute(query, (image,)).fetchone() or (None, None))


def earlier_labels(index: Index, image: str, most: int) -> list[Label]:
    """Those that this very picture has had, the latest first."""
    return index.execute(
        "SELECT past_labels.* FROM history JOIN past_labels ON id = label_before "
        "WHERE history.image = ? AND digest_before = ? ORDER BY change DESC LIMIT ?",
        (image, state_of(index, image).digest, most),
    ).fetchall()


def list_changes(index: Index, image: str | None, offset: int, limit: int) -> ChangePage:
    """The latest first."""
    wanted = (
        "changes WHERE :image IS NULL OR id IN (SELECT change FROM history WHERE image = :image "
        "UNION SELECT change FROM past_values WHERE image = :image)"
    )
    values = {"image": image, "offset": offset, "limit": limit}
    rows = index.execute(
        "SELECT id, at, kind, summary, (SELECT count(*) FROM history WHERE change = id) AS images, "
        # A negative `undone` names the undo that took this change along, and holds while that one stands.
        "iif(undone < 0, (SELECT undo.undone = 0 FROM changes undo WHERE undo.id = -changes.undone), undone) "
        f"AS undone FROM {wanted} "
        "ORDER BY id DESC LIMIT :limit OFFSET :offset",
        values,
    )
    items = [Change.model_validate(dict(row)) for row in rows]
    return ChangePage(
        total=index.execute(f"SELECT count(*) FROM {wanted}", values).fetchone()[0], items=items
    )


def forget_history(index: Index) -> list[str]:
    """Returns the digests of the files that no image needs any more."""
    unused = index.execute("SELECT digest FROM past_images EXCEPT SELECT digest FROM images").fetchall()
    for table in ("history", "changes", "past_labels", "past_images", "past_values"):
        index.execute(f"DELETE FROM {table}")
    return [digest for (digest,) in unused]
