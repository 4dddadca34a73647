"""Loaded models, the least recently used giving way."""

import threading
from collections import OrderedDict
from typing import NamedTuple

from models.detection import Detector
from store.models.file import decode_model
from store.models.store import ModelFile


class _Identity(NamedTuple):
    """Changes when a file is replaced or overwritten, and is shared by its hard links."""

    inode: int
    modified: int
    size: int

    @classmethod
    def of(cls, file: ModelFile) -> "_Identity":
        status = file.stat()
        return cls(status.st_ino, status.st_mtime_ns, file.size(status))


class ModelCache:
    def __init__(self, capacity: int) -> None:
        """`capacity` counts the bytes of the models' files. The latest model is kept whatever its size."""
        self._capacity = capacity
        self._models: OrderedDict[_Identity, Detector] = OrderedDict()
        self._lock = threading.Lock()
        self._loading = threading.Lock()  # one load at a time, which never holds up a loaded model

    def load(self, file: ModelFile) -> Detector:
        identity = _Identity.of(file)
        if model := self._loaded(identity):
            return model
        with self._loading:
            model = self._loaded(identity) or decode_model(file.read(), file.label)
            with self._lock:
                self._models[identity] = model
                while len(self._models) > 1 and sum(key.size for key in self._models) > self._capacity:
                    self._models.popitem(last=False)
            return model

    def _loaded(self, identity: _Identity) -> Detector | None:
        with self._lock:
            if identity in self._models:
                self._models.move_to_end(identity)
            return self._models.get(identity)
