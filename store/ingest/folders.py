"""Whether the folders of a label's path rule out an image of the same name.

A folder that was renamed or moved must not part labels from their images, and `females/002.jpg` must not
land on `males/002.jpg`. The other folders in the data set tell which is the case.
"""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property

from store.datasets.index import Index
from store.image_names import Reference, folders_of

# Words that say what kind of file a folder holds, and nothing of which specimens.
_ANY_PICTURES = re.compile(
    r"([-_ ]?(im(a?ge?)?|jpe?g|png|tiff?|photo(graph)?|pic(ture)?|scan|frame|file|data(set)?|raw|original"
    r"|label+ed|my|all|upload|download|desktop|document|media|input|dcim|[a-z]:|\.\.)s?){1,3}"
)
_SPLIT = re.compile(r"(train(ing)?|val(id(ation)?)?|test(ing)?)\d*")
_ROOT = re.compile(r"[a-z]:|users|home|volumes|mnt|media|content|data")


@dataclass
class Folders:
    index: Index

    def contradict(self, reference: Reference, image: str) -> bool:
        """By the last folders in which the two paths differ."""
        ours, theirs, shared = folders_of(reference.path), folders_of(image), []
        while ours and theirs and ours[-1] == theirs[-1]:
            shared.append(theirs.pop())
            ours.pop()
        if not ours or ours[-1] in theirs:
            return False
        written = [folder for folder in folders_of(reference.written) if folder != ".."]
        is_written = len(written) > len(shared)  # and not just where the label file lies
        is_beside = bool(theirs) and theirs[-1] not in ours
        if ours[-1] in self._of_images:
            return is_written or (is_beside and not _ANY_PICTURES.fullmatch(ours[-1]))
        if not (is_written and is_beside) or _ANY_PICTURES.fullmatch(ours[-1]):
            return False
        if theirs[-1] in self._written:
            return True
        if _ANY_PICTURES.fullmatch(theirs[-1]) or not all(map(_ANY_PICTURES.fullmatch, shared)):
            return False
        if _SPLIT.fullmatch(ours[-1]):
            return _SPLIT.fullmatch(theirs[-1]) is not None
        # A whole path is another machine's, where the folder may have had any name.
        return not _ROOT.fullmatch(written[0]) or ours[-2:-1] == theirs[-2:-1]

    @cached_property
    def _of_images(self) -> set[str]:
        return self._folders("SELECT name FROM images")

    @cached_property
    def _written(self) -> set[str]:
        return self._folders("SELECT written FROM labels WHERE origin = 'file'")

    def _folders(self, query: str) -> set[str]:
        paths = {posixpath.dirname(name) for (name,) in self.index.execute(query)}
        return {folder for path in paths for folder in folders_of(f"{path}/")}
