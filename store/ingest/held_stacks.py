"""Stacks wait here until the rest of their upload has shown whether they are videos or images."""

import io
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from store.ingest.archives import Member, while_unzipping
from store.media.kinds import image_kind
from store.media.pages import count_pages


@dataclass
class HeldStacks:
    folder: Path
    most_image_bytes: int
    wanted: Literal["videos", "images"] | None
    paged: list[str] = field(default_factory=list)  # files of several pages that were not held
    _held: list[tuple[Member, Path]] = field(default_factory=list)

    def holds(self, member: Member) -> bool:
        if image_kind(member.head) not in ("tiff", "gif"):
            return False
        path = self.folder / f"stack-{len(self._held)}"
        with while_unzipping(member.name):  # a ZIP's member is too slow to seek in
            member.file.seek(0)
            with io.BytesIO() if member.size <= self.most_image_bytes else path.open("w+b") as copy:
                shutil.copyfileobj(member.file, copy)
                pages, is_stack = count_pages(copy)
                is_held = {"videos": pages > 1, "images": False, None: is_stack}[self.wanted]
                if is_held and isinstance(copy, io.BytesIO):
                    path.write_bytes(copy.getbuffer())
        if is_held:
            self._held.append((member, path))
        elif pages > 1:
            self.paged.append(member.name)
        return is_held

    def released(self) -> Iterator[Member]:
        for member, path in self._held:
            with path.open("rb") as file:
                yield replace(member, file=file)
            path.unlink()
