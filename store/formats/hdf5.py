"""HDF5 files from strangers. They can name other files and ask for plug-ins, and neither is ever opened.

Use this in a `Sandbox`: a damaged file can crash the HDF5 library, or keep it busy for ever.
"""

import io
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from runtime.errors import TooLarge
from store.formats.records import Unreadable

SIGNATURE = b"\x89HDF\r\n\x1a\n"
_BUILT_IN_FILTERS = {1, 2, 3, 4, 5, 6, 32000}  # HDF5's own and h5py's LZF. Any other loads a library.


@dataclass(frozen=True)
class Hdf5:
    root: Any
    most_bytes: int  # of one array

    def has(self, path: str) -> bool:
        return self._node(path) is not None

    def top_names(self) -> list[str]:
        return list(self.root)

    def attribute(self, path: str, name: str, default: Any = None) -> Any:
        node = self._node(path)
        return node.attrs[name] if node is not None and name in node.attrs else default

    def text(self, path: str, name: str) -> str:
        value = self.attribute(path, name, "")
        return value.tobytes().decode() if isinstance(value, np.ndarray) else as_str(value)

    def array(self, path: str, row: int | None = None) -> NDArray[Any]:
        """The whole data set at `path`, or one row of it."""
        if (node := self._node(path)) is None:
            raise Unreadable(f"it lacks {path[:80]!r}.")
        if (size := node.nbytes // (1 if row is None else len(node))) > self.most_bytes:
            raise TooLarge(
                f"{path[:80]} has {size:,} bytes, over the limit of {self.most_bytes:,} "
                "(LANDMARKD_MAX_ANNOTATION_BYTES)."
            )
        return np.asarray(node[() if row is None else row])

    def _node(self, path: str) -> Any:
        """Walks the path a link at a time, so that none is followed before it has been looked at."""
        import h5py

        node = self.root
        for name in filter(None, path.split("/")):
            if not node.id.links.exists(name.encode()):
                return None
            if node.id.links.get_info(name.encode()).type != h5py.h5l.TYPE_HARD:
                raise _elsewhere(path)
            node = node[name]
        if isinstance(node, h5py.Dataset):
            stored = node.id.get_create_plist()
            if stored.get_layout() == h5py.h5d.VIRTUAL or stored.get_external_count():
                raise _elsewhere(path)
            if {stored.get_filter(n)[0] for n in range(stored.get_nfilters())} - _BUILT_IN_FILTERS:
                raise Unreadable(f"{path[:80]} is compressed by a plug-in. Save it with gzip, or with none.")
        return node


@contextmanager
def open_hdf5(path: Path, most_bytes: int) -> Iterator[Hdf5]:
    """Whatever goes wrong within is the file's fault."""
    import h5py

    try:
        with path.open("rb") as content, h5py.File(content, "r") as root:
            yield Hdf5(root, most_bytes)
    except (Unreadable, TooLarge):
        raise
    except Exception as error:
        raise Unreadable(f"it is damaged, or not as its tool writes it ({str(error)[:200]}).") from None


def as_str(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def plain_data(pickled: bytes) -> Any:
    """Lists, text and numbers, which is how pandas stores a table's column titles."""
    return _PlainData(io.BytesIO(pickled), encoding="utf-8").load()


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        """The only way for a pickle to get hold of something to call."""
        raise Unreadable("it holds pickled Python objects, which are never loaded. Use its CSV.")


def _elsewhere(path: str) -> Unreadable:
    return Unreadable(
        f"{path[:80]} is only a link to data elsewhere, which is never opened. Save a whole copy."
    )
