"""Decides which label belongs to which image, among those of one stem."""

from collections import defaultdict
from dataclasses import dataclass, field
from sqlite3 import Row

from runtime.errors import Invalid
from store.datasets.image_names import Namesakes, Reference
from store.datasets.index import Index, displayed_points, images_of_stem, same_points


@dataclass
class Matching:
    index: Index
    upload: int  # the number of the one being added
    slots: int
    notes: list[str] = field(default_factory=list)

    def match(self, stem: str) -> None:
        labels = self.index.execute("SELECT * FROM labels WHERE stem = ? ORDER BY id", (stem,)).fetchall()
        if not labels:
            return
        images = images_of_stem(self.index, stem)
        namesakes = Namesakes(images)
        claims: dict[str, list[Row]] = defaultdict(list)
        waiting: list[Row] = []
        for label in labels:
            best = namesakes.best_for(_reference(label))
            best = [label["image"]] if label["image"] in best else best
            if len(best) > 1:
                self._ambiguous(
                    label, f"{label['written']!r} could be {best[0]} or {best[1]}. Give its folder."
                )
            (claims[best[0]] if len(best) == 1 else waiting).append(label)
        self.index.execute("UPDATE labels SET image = NULL WHERE stem = ?", (stem,))
        for name, claimants in claims.items():
            waiting += self._award(images[name], claimants)
        self._drop_outdated(waiting)

    def _award(self, image: Row, claimants: list[Row]) -> list[Row]:
        """Give the image its label. Returns the claimants that must mean some other image."""
        name = image["name"]
        winners = _strongest(name, claimants)
        winner = max(winners, key=lambda label: (label["objects"], label["cleared"]))
        for rival in winners:
            if rival is not winner and rival["objects"] and not self._agree(winner, rival, image):
                self._ambiguous(
                    rival,
                    f"{name} is also labelled, differently, as {winner['written']!r} in {winner['source']} "
                    f"({winner['place']}). Keep one, or name the image's folder.",
                )
                return claimants
        outdated = [each for each in claimants if each["image"] == name and each["upload"] < winner["upload"]]
        merged = [winner, *(label for label in winners if label is not winner)]
        individual, specimens = (
            next(filter(None, (each[key] for each in merged)), "") for key in ("individual", "specimens")
        )
        merged += outdated
        self._delete(merged[1:])
        self.index.execute(
            "UPDATE labels SET image = ?, individual = ?, specimens = ? WHERE id = ?",
            (name, individual, specimens, winner["id"]),
        )
        settled = {label["id"] for label in merged}
        others = [label for label in claimants if label["id"] not in settled]
        again = [label for label in others if _reference(label).path == _reference(winner).path]
        self._delete(again)
        return [label for label in others if label not in again]

    def _drop_outdated(self, waiting: list[Row]) -> None:
        """Labels that still lack their image are replaced by later ones for the same path."""
        newest = {
            _reference(label).path: label["upload"] for label in sorted(waiting, key=lambda each: each["id"])
        }
        outdated = [label for label in waiting if label["upload"] < newest[_reference(label).path]]
        self._delete(outdated)

    def _agree(self, first: Row, second: Row, image: Row) -> bool:
        return same_points(*(displayed_points(label, self.slots, image) for label in (first, second)))

    def _ambiguous(self, label: Row, cause: str) -> None:
        """A label that was accepted earlier must not bar its images, so it only goes on waiting."""
        detail = f"{label['source']}: {label['place']}: {cause}"
        if label["upload"] == self.upload:
            raise Invalid(detail, code="ambiguous_image")
        self.notes.append(detail)

    def _delete(self, labels: list[Row]) -> None:
        self.index.executemany("DELETE FROM labels WHERE id = ?", [(label["id"],) for label in labels])


def _reference(label: Row) -> Reference:
    return Reference(label["written"], label["source"])


def _strongest(image: str, claimants: list[Row]) -> list[Row]:
    """The newest labels that fit the image's folder best; within one file, those that fit its name best."""
    if len(claimants) == 1:
        return claimants
    if any(_reference(label).folder_fit(image)[1] for label in claimants):
        claimants = [label for label in claimants if not _reference(label).points_elsewhere(image)]
    ranks = [(label["upload"], _reference(label).folder_fit(image)[:2]) for label in claimants]
    top = max(ranks)
    claimants = [label for label, rank in zip(claimants, ranks, strict=True) if rank == top]
    claimants.sort(key=lambda label: _reference(label).name_fit(image))
    best_of_file = {label["source"]: _reference(label).name_fit(image) for label in claimants}
    return [
        label for label in claimants if _reference(label).name_fit(image) == best_of_file[label["source"]]
    ]
