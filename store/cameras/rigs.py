"""Rigs by name, with versions and aliases as models have. A version is a calibration.toml.

rigs/<name>/index.json
rigs/<name>/<n>.toml
"""

from store.formats.anipose import Calibration, read_calibration
from store.models.store import ModelFile, ModelStore


class RigStore(ModelStore):
    _noun, _suffix, _making = "rig", ".toml", "Calibrate"


def calibration_in(file: ModelFile) -> Calibration:
    return read_calibration(file.read(), file.label)
